"""A second opinion in the server, from a mock of a chat model."""

import json
import signal
import time
from threading import Event

import pytest
from upstream import Upstream, opinion

from .serving import PATIENCE, wait_for

INVOICE = {"label": "发票"}
ASK = {"labels": "物流,发票", "ask_below": 1}


@pytest.fixture
def chat():
    with Upstream(opinion(INVOICE), names=("chat",)) as running:
        yield running


@pytest.fixture
def gate(chat):
    """The mock answers only once this is set."""
    event = Event()
    chat.model = lambda call: event.wait(PATIENCE) and json.dumps(INVOICE)
    yield event
    event.set()


def classify(server, **request):
    return server.post("/v1/classify", {**ASK, **request})


def test_a_translators_upstream_gets_no_text_to_analyse(serve, upstream):
    server = serve("--upstream", upstream.url)
    assert "--opinion-upstream" in classify(server, text="甲").error(400)
    assert upstream.calls == []


def test_each_upstream_gets_its_own_texts_and_key(serve, upstream, chat):
    keys = {"XIYI_UPSTREAM_KEY": "for-translation", "XIYI_OPINION_KEY": "for-opinions"}
    server = serve("--upstream", upstream.url, "--opinion-upstream", chat.url, **keys)
    assert classify(server, text="甲").json()["answered_by"] == "upstream"
    assert "answered_by" not in classify(server, text="乙", ask_below=None).json()
    server.post("/v1/translate", {"text": "hello", "target": "fr"}).json()
    assert [(c.text, c.headers["authorization"]) for c in chat.calls] == [
        ("甲", "Bearer for-opinions")
    ]
    assert {(c.source, c.headers["authorization"]) for c in upstream.calls} == {
        ("hello", "Bearer for-translation")
    }
    assert "save_examples" in classify(server, text="甲", save_examples="a.jsonl").error(400)


def test_waiting_texts_hold_up_no_other_request(serve, chat, gate):
    server = serve("--opinion-upstream", chat.url, "--max-queue", 4, "--threads", 1)
    waiting = []
    for i in range(4):
        waiting.append(server.begin("/v1/classify", {**ASK, "text": f"第{i}单"}))
        wait_for(lambda: chat.active == len(waiting))
    assert classify(server, text="甲", ask_below=0).json()["answered_by"] == "model"
    # Past the limit of those that may wait, the analyzer's own answer stands.
    assert "too many texts" in classify(server, text="乙").json()["unconfirmed"]
    gate.set()
    assert {each.read().json()["answered_by"] for each in waiting} == {"upstream"}


def test_a_batch_larger_than_the_queue_is_confirmed_whole(serve, chat):
    server = serve("--opinion-upstream", chat.url, "--max-queue", 8)
    rows = classify(server, texts=[*map(str, range(50)), None]).json()
    assert [row.get("answered_by") for row in rows] == ["upstream"] * 50 + [None]


def test_a_deadline_gives_the_analyzers_own_answers(serve, chat, gate):
    server = serve("--opinion-upstream", chat.url)
    texts = [f"第{i}单" for i in range(20)]
    own = classify(server, texts=texts, ask_below=None).json()
    rows = classify(server, texts=texts, timeout_ms=1500).json()
    assert [row["results"] for row in rows] == [row["results"] for row in own]
    assert all("deadline" in row["unconfirmed"] for row in rows)


def test_a_client_that_leaves_stops_the_upstream(serve, chat):
    chat.model = lambda call: iter(lambda: time.sleep(0.02) or " ", None)
    server = serve("--opinion-upstream", chat.url)
    connection = server.begin("/v1/classify", {**ASK, "text": "甲"})
    wait_for(lambda: chat.active == 1)
    connection.close()
    wait_for(lambda: chat.abandoned == 1)


def test_stopping_waits_for_the_upstream(serve, chat, gate):
    server = serve("--opinion-upstream", chat.url)
    connection = server.begin("/v1/classify", {**ASK, "text": "甲"})
    wait_for(lambda: chat.active == 1)
    server.process.terminate()
    wait_for(lambda: "stopping" in server.log)
    gate.set()
    assert connection.read().json()["answered_by"] == "upstream"
    server.wait()


def test_an_upstream_that_starts_later_is_found(serve):
    with Upstream() as gone:
        port = int(gone.url.split(":")[2].removesuffix("/v1"))
    server = serve("--opinion-upstream", gone.url)
    assert "connect" in classify(server, text="甲").json()["unconfirmed"]
    with Upstream(opinion(INVOICE), port=port):
        wait_for(lambda: classify(server, text="甲").json()["answered_by"] == "upstream")
        assert classify(server, text="乙").json()["answered_by"] == "upstream"


@pytest.mark.parametrize("told", [True, pytest.param(False, marks=pytest.mark.slow)])
def test_a_named_task_learns_from_its_saved_answers_but_not_after_each(serve, chat, tmp_path, told):
    task = {**ASK, "examples": "saved.jsonl", "save_examples": "saved.jsonl"}
    (tasks := tmp_path / "tasks.json").write_text(json.dumps({"tasks": {"tickets": task}}))
    server = serve("--opinion-upstream", chat.url, "--tasks", tasks)

    def answerer(text):
        return server.post("/v1/classify", {"task": "tickets", "text": text}).json()["answered_by"]

    began = time.monotonic()
    for i in range(10):
        assert answerer(f"第{i}单") == "upstream"
        time.sleep(0.15)
    assert server.log.count("reloaded") <= 1 + (time.monotonic() - began) // 10
    if told:
        server.process.send_signal(signal.SIGHUP)
    wait_for(lambda: answerer("第9单") == "example")
    assert (tmp_path / "saved.jsonl").read_text().count("\n") == 10
