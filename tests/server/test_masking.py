"""/v1/mask, and the Python methods that answer alike."""

import asyncio
import json

import pytest
from upstream import Upstream, opinion

import xiyi

TEXT = "😀王女士138 1234 5678"
BY_FORM = {"style": "pseudonym", "threshold": 1}
ANSWER = {
    "masked": "😀[姓名1]女士[手机号1]",
    "spans": [{"type": "name", "start": 1, "end": 6}, {"type": "mobile", "start": 8, "end": 14}],
}


@pytest.fixture(scope="module")
def server(module_serve):
    return module_serve()


def test_the_route_answers_without_the_original(server):
    assert server.post("/v1/mask", {"text": TEXT, "id": 7, **BY_FORM}).json() == {"id": 7, **ANSWER}
    for options in (BY_FORM, {"kinds": ["mobile"]}):
        good, bad = server.post("/v1/mask", {"texts": [TEXT, 13812345678], **options}).json()
        assert "5678" not in good["masked"]
        assert bad == {"error": "the text is not a string"}


@pytest.mark.parametrize("wrong", [{"style": "x"}, {"kinds": []}, {"kinds": [1]}, {"task": "x"}])
def test_wrong_options_are_refused(server, wrong):
    assert next(iter(wrong)) in server.post("/v1/mask", {"text": TEXT, **wrong}).error(400)


def test_an_analyzer_and_a_client_answer_alike(server, tiny_settings):
    for masker in (xiyi.Analyzer(**tiny_settings), xiyi.Client(server.url)):
        with masker:
            made = masker.mask(TEXT, **BY_FORM)
            assert (made.to_dict(), str(made)) == (ANSWER, ANSWER["masked"])
            assert asyncio.run(masker.amask_batch([TEXT, TEXT], **BY_FORM)) == [made, made]
            good, bad = masker.mask_iter([TEXT, None], **BY_FORM)
            assert good == made and isinstance(bad, xiyi.InvalidArgumentError)
            with pytest.raises(xiyi.InvalidArgumentError, match="kinds"):
                masker.mask(TEXT, kinds=["phones"])


def test_a_list_of_turns_gives_its_masked_transcript(server, tiny_settings):
    turns = [{"speaker": "John Smith", "text": "打13812345678"}]
    masked = "⟦[姓名1]⟧：打[手机号1]"
    assert server.post("/v1/mask", {"turns": turns, **BY_FORM}).json()["masked"] == masked
    for masker in (xiyi.Analyzer(**tiny_settings), xiyi.Client(server.url)):
        with masker:
            assert masker.mask(turns, **BY_FORM).masked == masked
            assert asyncio.run(masker.amask(turns, **BY_FORM)).masked == masked


def test_a_request_may_turn_masking_on_for_a_named_task_but_not_off(serve, tmp_path):
    plain = {"labels": "物流,发票", "ask_below": 1}
    tasks = {"plain": plain, "masked": {**plain, "mask_upstream": True}}
    (path := tmp_path / "tasks.json").write_text(json.dumps({"tasks": tasks}))
    with Upstream(opinion({"label": "发票"})) as chat:
        server = serve("--tasks", path, "--opinion-upstream", chat.url)
        for task, masks in (("masked", False), ("plain", True), ("plain", False)):
            server.post("/v1/classify", {"text": TEXT, "task": task, "mask_upstream": masks}).json()
    assert ["5678" in call.text for call in chat.calls] == [False, False, True]
