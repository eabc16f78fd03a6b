"""A translation that stays incomplete fails in each protocol's way, and keeps what there is."""

import pytest
from upstream import loop, upper

from .test_chat import IMMERSIVE, both_ways, chat, client_of

ROUTE = "/v1/translate"
GOOD, BAD = "a fine line", "a fine line\nthe bad line"
BODY = {"text": BAD, "target": "de"}
COUNT = "xiyi_translation_texts_total"
FAULTS = {"loop": loop, "silence": lambda _: ""}


@pytest.fixture(scope="module")
def server(module_serve, session_upstream):
    return module_serve("--upstream", session_upstream.url, analyzer=None)


@pytest.fixture(autouse=True, params=FAULTS)
def fault(request, upstream):
    upstream.model = lambda call: (FAULTS[request.param] if "bad" in call.source else upper)(call)


def test_a_text_a_row_and_a_stream_have_the_same_fields(server):
    before = server.metric(COUNT, kind="text", outcome="incomplete")
    answer = server.post(ROUTE, BODY).json(422)
    assert list(answer) == ["text", "translation", "source", "target", "notes", "error"]
    assert answer["translation"].startswith("A FINE LINE\n") and answer["error"]
    assert [BAD[note["start"] : note["end"]] for note in answer["notes"]] == ["the bad line"]
    assert server.metric(COUNT, kind="text", outcome="incomplete") == before + 1
    assert server.metric("xiyi_translation_notes_total", kind=answer["notes"][0]["kind"])

    *pieces, last = server.post(ROUTE, {**BODY, "stream": True}).events()
    assert last == answer and "".join(piece["delta"] for piece in pieces) == answer["translation"]

    many = {"texts": [BAD, GOOD], "target": "de"}
    bad, good = server.post(ROUTE, many).json()
    assert bad == answer and "error" not in good
    events = server.post(ROUTE, {**many, "stream": True}).events()
    assert {"index": 0, **bad} in events and {"index": 1, **good} in events
    assert events[-1] == "[DONE]"


def test_libretranslate_has_an_error_beside_its_text(server):
    def translate(q):
        body = {"q": q, "source": "auto", "target": "de"}
        return server.post("/translate", body, {"Content-Type": "application/json"}).json(500)

    partial = server.post(ROUTE, BODY).json(422)
    one, many = translate(BAD), translate([GOOD, BAD])
    assert one["translatedText"] == partial["translation"] and partial["error"] in one["error"]
    assert many["translatedText"] == [GOOD.upper(), partial["translation"]]
    assert "q[1]" in many["error"]


@both_ways
def test_immersive_translate_does_not_end_with_stop(server, stream):
    partial = server.post(ROUTE, BODY).json(422)["translation"]
    prompt = f"Translate to German:\n\n{BAD}\n\n%%\n\n{GOOD}"
    with client_of(server) as client:
        text, reason, _ = chat(client, prompt, IMMERSIVE.format("German"), stream)
    assert (text, reason) == (f"{partial}\n\n%%\n\n{GOOD.upper()}", "length")


@both_ways
def test_a_chat_that_loops_ends_at_its_cap_and_is_counted(server, upstream, stream):
    upstream.model = loop
    before = server.metric(COUNT, kind="chat", outcome="incomplete")
    with client_of(server) as client:
        text, reason, _ = chat(client, "go", None, stream)
    assert text.startswith("GO and so on") and reason == "length"
    assert server.metric(COUNT, kind="chat", outcome="incomplete") == before + 1
