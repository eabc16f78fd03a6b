"""/v1/translate, and what the routes of translation share: options, streams, limits and sites."""

import itertools
import signal
import time
from threading import Event

import pytest
from upstream import Refusal, failing, upper

from . import models
from .serving import PATIENCE, Exited, encode, wait_for

ROUTE = "/v1/translate"
SHORT = {"text": "good morning", "target": "zh"}
STREAMED = {**SHORT, "stream": True}
TWO_LINES = {**STREAMED, "text": "first line\nheld line"}
SITE = "https://shop.example"


@pytest.fixture(scope="module")
def server(module_serve, session_upstream, tmp_path_factory):
    terms = "en,zh,de\nticket,工单,Fahrkarte\nrefund,退款,\n"
    return module_serve(
        *("--upstream", session_upstream.url, "--log-requests", "--allow-origin", SITE + "/"),
        *("--glossary", models.write(tmp_path_factory.mktemp("terms") / "terms.csv", terms)),
        analyzer=None,
    )


@pytest.fixture
def release(upstream):
    """The model answers a passage with "held" in it only once this is set."""
    event = Event()

    def model(call):
        assert "held" not in call.source or event.wait(PATIENCE)
        return upper(call)

    upstream.model = model
    yield event
    event.set()


def begin_stream(server, body=TWO_LINES):
    connection = server.begin(ROUTE, body)
    assert connection.read_head().status == 200
    assert connection.read_chunk().startswith(b'data: {"delta":"FIRS')
    return connection


def test_an_answer_is_the_command_lines(server, upstream, bare):
    text = "😀 今天天气不错。\n请打开 ticket。"
    answer = server.post(ROUTE, {"text": text, "target": "Chinese", "id": 7}).json()
    assert next(iter(answer.items())) == ("id", 7)
    assert answer["translation"] == text.upper()
    (note,) = answer.pop("notes")
    assert (note["kind"], text[note["start"] : note["end"]]) == ("term_missed", "请打开 ticket。")
    (row,) = bare.rows("translate", text, "--to=zh", "--upstream", upstream.url, "--format=jsonl")
    assert answer == {"id": 7, **row}
    assert server.metric("xiyi_translation_notes_total", kind="term_missed") >= 1
    assert "ticket" not in server.log and "route=/v1/translate status=200" in server.log


def test_texts_keep_their_order_and_fail_alone(server, upstream):
    good = [f"<p>line <b>number</b> {n}</p>" for n in range(40)]
    body = {"texts": [*good, "<p>", 5], "target": "de", "markup": "xml"}
    *answers, broken, number = server.post(ROUTE, body).json()
    assert [answer["translation"] for answer in answers] == [
        f"<p>LINE <b>NUMBER</b> {n}</p>" for n in range(40)
    ]
    assert set(broken) == {"text", "error"} and set(number) == {"error"}
    assert server.post(ROUTE, {"texts": [], "target": "de"}).json() == []


@pytest.mark.parametrize(
    ("fields", "wanted", "unwanted"),
    [
        ({}, ["工单", "退款"], ["Fahrkarte"]),
        ({"target": "de", "source": "en"}, ["Fahrkarte"], ["工单", "退款"]),
        ({"target": "fr"}, [], ["工单", "Fahrkarte"]),
        ({"glossary": {"ticket": "车票", "absent": "缺席"}}, ["车票", "退款"], ["工单", "缺席"]),
        ({"glossary": [["ticket", "车票"]]}, ["车票"], ["工单"]),
        ({"glossary": [{"source": "ticket", "target": "车票"}]}, ["车票"], ["工单"]),
        ({"context": "at the station"}, ["at the station"], []),
    ],
)
def test_terms_and_context_reach_the_prompt(server, upstream, fields, wanted, unwanted):
    server.post(ROUTE, {"text": "a refund for the ticket", "target": "zh", **fields}).json()
    assert [word for word in wanted + unwanted if word in upstream.prompts[0]] == wanted


def test_sampling_is_greedy_unless_asked_for(server, upstream):
    server.post(ROUTE, SHORT).json()
    server.post(ROUTE, {**SHORT, "sample": True, "seed": 5}).json()
    assert [call.body["temperature"] for call in upstream.calls] == pytest.approx([0, 0.7])


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"target": "Klingon"}, "Klingon"),
        ({"target": None}, "target"),
        ({"text": None}, "text"),
        ({"markup": "pdf"}, "markup"),
        ({"markup": "xml", "text": "<p>", "stream": True}, "line"),
        ({"glossary": "terms.csv"}, "glossary"),
        ({"glossary": [["a", "b"], ["a", "c"]]}, "two translations"),
        ({"colour": "red"}, "colour"),
    ],
)
def test_a_bad_request_is_told_why(server, fields, cause):
    assert cause in server.post(ROUTE, {**SHORT, **fields}).error(400)


def test_a_failing_upstream_is_a_bad_gateway(server, upstream):
    upstream.model = failing(400)
    assert server.post(ROUTE, SHORT).error(502)
    assert server.post(ROUTE, STREAMED).error(502)


def test_streams_add_up_and_leave_the_connection_usable(server, upstream):
    texts = ["one two\n\nthree 😀 four", "", "five"]
    whole = server.post(ROUTE, {"texts": texts, "target": "de"}).json()
    connection = server.connect()
    body = {"texts": texts, "target": "de", "stream": True}
    *events, last = connection.request("POST", ROUTE, body).events()
    assert last == "[DONE]"
    for index, answer in enumerate(whole):
        *pieces, final = (event for event in events if event["index"] == index)
        assert final == {"index": index, **answer}
        assert "".join(piece["delta"] for piece in pieces) == answer["translation"]
    body = b'{"text":"a b","target":"de","stream":true,"id":[1,\r\n2]}'
    assert connection.request("POST", ROUTE, body).events()[-2]["id"] == [1, 2]


def test_a_stream_to_http_1_0_has_no_chunks(server, upstream):
    request = encode("POST", ROUTE, STREAMED, {"Connection": "keep-alive"})
    connection = server.connect().send(request.replace(b"HTTP/1.1", b"HTTP/1.0"))
    reply = connection.read_head()
    reply.body = connection.file.read()
    assert reply.headers["connection"] == "close" and "transfer-encoding" not in reply.headers
    assert reply.events()[-1] == "[DONE]"


def test_a_deadline_or_a_failure_ends_a_stream_with_its_error(server, upstream, release):
    events = server.post(ROUTE, {**TWO_LINES, "timeout_ms": 500}).events()
    assert "delta" in events[0] and "deadline" in events[-1]["error"]
    assert server.post(ROUTE, {**SHORT, "text": "held", "timeout_ms": 20}).error(504)

    hold = upstream.model

    def model(call):
        if "held" in (answer := hold(call)).lower():
            raise Refusal(400)
        return answer

    upstream.model = model
    connection = begin_stream(server)
    release.set()
    assert b"".join(iter(connection.read_chunk, b"")).split(b"data: ")[-1].startswith(b'{"error"')


def test_work_for_a_client_that_left_is_dropped(server, upstream):
    upstream.model = lambda _: (time.sleep(0.05) or f"{n} " for n in itertools.count())
    connection = server.begin("/v1/chat/completions", CHAT)
    assert connection.read_head().status == 200
    connection.close()
    wait_for(lambda: upstream.abandoned == 1)
    server.wait_for_metric(1, "xiyi_translation_texts_total", kind="chat", outcome="cancelled")
    server.wait_for_metric(0, "xiyi_translation_queue_texts")


CHAT = {"messages": [{"role": "user", "content": "count"}], "stream": True, "max_tokens": 4000}


def test_a_client_that_falls_far_behind_is_dropped(serve, upstream):
    server = serve("--upstream", upstream.url, "--max-body-bytes", 100_000, analyzer=None)
    pieces = 400
    upstream.model = lambda _: itertools.repeat("word " * 8000, pieces)
    connection = server.begin("/v1/chat/completions", CHAT)
    server.wait_for_metric(1, "xiyi_translation_texts_total", kind="chat", outcome="cancelled")
    assert len(connection.file.read()) < pieces * 40_000


def test_a_full_queue_refuses_and_a_drain_finishes_streams(serve, upstream, release):
    server = serve("--upstream", upstream.url, "--max-queue", 1, analyzer=None)
    connection = begin_stream(server)
    refused = server.post(ROUTE, STREAMED)
    assert "--max-queue" in refused.error(429) and "retry-after" in refused.headers
    assert server.post("/v1/chat/completions", CHAT).json(429)["error"]["message"]
    server.process.send_signal(signal.SIGTERM)
    wait_for(lambda: server.post(ROUTE, SHORT).status == 503)
    release.set()
    assert b"".join(iter(connection.read_chunk, b"")).endswith(b"data: [DONE]\n\n")
    server.wait()


@pytest.mark.parametrize("route", [ROUTE, "/translate", "/v1/chat/completions"])
def test_only_an_allowed_site_may_call(server, route):
    asks = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "a, b"}
    allowed = server.request("OPTIONS", route, None, {"Origin": SITE, **asks})
    assert (allowed.status, allowed.headers["access-control-allow-headers"]) == (200, "a, b")
    bad_request = server.post(route, {}, {"Origin": SITE, "Sec-Fetch-Site": "cross-site"})
    assert bad_request.status == 400
    for reply in (allowed, bad_request):
        assert reply.headers["access-control-allow-origin"] == SITE
    for method in ("OPTIONS", "POST"):
        reply = server.request(method, route, None, {"Origin": SITE + ".test", **asks})
        assert reply.status == 403 and b"--allow-origin" in reply.body
        assert "access-control-allow-origin" not in reply.headers


def test_without_a_translator_the_routes_say_how_to_get_one(serve, tmp_path):
    server = serve("--model-repository", tmp_path, "--allow-origin", "*", analyzer=None)
    headers = {"Origin": SITE}
    replies = [server.get(path, headers) for path in ("/v1/languages", "/languages", "/v1/models")]
    for path in (ROUTE, "/translate", "/detect", "/v1/chat/completions"):
        replies.append(server.post(path, b"q=a", headers))
    for reply in replies:
        assert reply.status == 404 and b"--translator" in reply.body
        assert reply.headers["access-control-allow-origin"] == "*"
    assert server.post("/v2/repository/models/m/unload", {}, headers).error(403)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((), "--translator"),
        (("--translator", "--device", "cuda"), "--upstream"),
        (("--translator", "--allow-origin", "shop.example"), "--allow-origin"),
        (("--glossary", __file__), "--translator"),
        (("--translator", "--glossary", __file__), "glossary"),
    ],
)
def test_a_wrong_call_ends_at_once(serve, arguments, cause):
    with pytest.raises(Exited, match=cause) as caught:
        serve(*arguments, analyzer=None, HF_HUB_OFFLINE="1")
    assert caught.value.status == 2
