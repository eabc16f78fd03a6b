"""xiyi.Client, against the real server and against one that is scripted."""

import asyncio
import email.utils
import json
import pickle
import socket
import threading
from dataclasses import make_dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from time import time
from typing import Literal

import pandas as pd
import pytest
from upstream import slow

import xiyi

TASK = "提取每个会议的时间"
SEVERAL = "判断紧急程度（高/中/低）和情绪（正面/负面），再提取订单号"
ALL = {"threshold": 0, "top": 2}
TEXTS = [f"第{number}次😀会议" for number in range(150)] + ["", "半个\ud83d"]
NAMED = {"meetings": {"task": TASK}, "kind": {"labels": "甲,乙"}, "triage": {"task": SEVERAL}}
ANSWER = (200, {}, {"text": "文", "results": []})


@pytest.fixture(scope="module")
def server(module_serve, session_upstream, tmp_path_factory):
    folder = tmp_path_factory.mktemp("client")
    (folder / "tasks.json").write_text(json.dumps({"tasks": NAMED}))
    (folder / "config.json").write_text('{"limits": {"max_text_bytes": 1000}}')
    files = ("--tasks", folder / "tasks.json", "--config", folder / "config.json")
    return module_serve("--api-key", "key", "--upstream", session_upstream.url, *files)


@pytest.fixture
def client(server):
    with xiyi.Client(server.url, api_key="key") as connected:
        yield connected


def test_it_answers_as_an_analyzer_does(client, tiny_settings, monkeypatch):
    analyzer = xiyi.Analyzer(**tiny_settings)
    form = make_dataclass("Form", [("time", list[str]), ("kind", Literal["甲", "乙"] | None)])
    for method, task in (("extract", TASK), ("extract", form), ("classify", "甲,乙>丙,其他")):
        expected = getattr(analyzer, method + "_batch")(TEXTS, task, **ALL)
        assert getattr(client, method)(TEXTS[0], task, **ALL) == expected[0]
        assert list(getattr(client, method + "_iter")(iter(TEXTS), task, **ALL)) == expected
        # Each time in another event loop.
        assert asyncio.run(getattr(client, f"a{method}_batch")(TEXTS, task, **ALL)) == expected
    monkeypatch.setenv("XIYI_API_KEY", "key")
    copy = pickle.loads(pickle.dumps(client))
    assert copy.extract(TEXTS[0], "meetings", **ALL) == analyzer.extract(TEXTS[0], TASK, **ALL)


@pytest.mark.parametrize("task", [TASK, SEVERAL])
def test_it_reads_a_description_as_an_analyzer_does(client, tiny_settings, task):
    expected = xiyi.Analyzer(**tiny_settings).extract(TEXTS[0], task, **ALL)
    alone, among = (
        client.extract(TEXTS[0], task, **ALL),
        client.extract_batch(TEXTS[:2], task, **ALL),
    )
    for analysis in (alone, among[0]):
        assert (analysis, analysis.tasks) == (expected, expected.tasks)
        assert analysis.reading == expected.reading is not None
    assert client.extract(TEXTS[0], "meetings").reading is None


def test_it_answers_a_table_as_an_analyzer_does(client, server, tiny_settings, tmp_path):
    (file := tmp_path / "tasks.json").write_text(json.dumps({"tasks": NAMED}))
    analyzer = xiyi.Analyzer(**tiny_settings, tasks=file, limits={"max_text_bytes": 1000})
    table = pd.DataFrame({"text": [TEXTS[0], None, 7, "长" * 400, "长" * 100_000, "", TEXTS[1]]})
    calls = [{"task": task} for task in (TASK, SEVERAL, "kind", "triage", {"地点": None})]
    calls.append({"tasks": {"a": "triage", "b": SEVERAL, "c": "kind"}})
    calls.append({"task": SEVERAL, "examples": pd.DataFrame({"text": ["文"], "情绪": ["负面"]})})
    for call in calls:
        for rows in (table, table[:0]):
            expected = analyzer.extract_table(rows, **call)
            pd.testing.assert_frame_equal(client.extract_table(rows, **call), expected)
    with pytest.raises(xiyi.InvalidArgumentError, match="threshold"):
        client.extract_table(table[:1], ["地点"], threshold=7)
    with pytest.raises(xiyi.AuthenticationError):
        xiyi.Client(server.url, api_key="wrong").extract_table(table, ["地点"])


def test_it_answers_as_a_translator_does(client, upstream):
    translator = xiyi.Translator(upstream=upstream.url)
    call = (["<i>a</i> ticket", "b"], "zh")
    options = {"markup": "html", "glossary": {"ticket": "工单"}, "context": "support"}
    assert client.translate_batch(*call, **options) == translator.translate_batch(*call, **options)
    assert client.languages() == translator.languages()

    async def once():
        async with client:
            return await client.atranslate("b", "zh")

    assert str(asyncio.run(once())) == "B"


def test_failures_have_their_kinds(client, server, upstream):
    with pytest.raises(xiyi.AuthenticationError):
        xiyi.Client(server.url, api_key="wrong").extract("文", TASK)
    with pytest.raises(xiyi.LimitError, match="max_text_bytes"):
        client.extract("长" * 400, TASK)
    for call, texts in ((client.extract, "一"), (client.extract_batch, ["一", "二"])):
        with pytest.raises(xiyi.InvalidArgumentError, match="threshold"):
            call(texts, TASK, threshold=2)
    good, long, none = client.extract_iter(["文", "长" * 400, None], TASK)
    assert good.text == "文" and "max_text_bytes" in str(long) and "NoneType" in str(none)
    upstream.model = slow(1)
    with pytest.raises(xiyi.DeadlineError):
        client.translate("a", "zh", timeout=0.05)


def test_a_crowd_of_coroutines_shares_few_connections(client, server):
    async def crowd():
        answers = await asyncio.gather(*(client.aclassify("", "甲,乙") for _ in range(300)))
        return answers, server.metric("xiyi_http_connections")

    answers, connections = asyncio.run(crowd())
    assert answers == [xiyi.Analysis("", ())] * 300 and connections < 40


def test_a_key_is_trimmed_and_never_shown(server):
    assert xiyi.Client(server.url, api_key="key\n").extract("", TASK).text == ""
    with pytest.raises(xiyi.InvalidArgumentError, match="^the API key must be printable ASCII$"):
        xiyi.Client(server.url, api_key="se\ncret")


@pytest.mark.parametrize(
    ("url", "key"),
    [("http://{}", "secret"), ("http://me:secret@{}", None), ("http://{}/?token=secret", None)],
)
def test_a_pickle_holds_no_credentials(server, monkeypatch, url, key):
    monkeypatch.delenv("XIYI_API_KEY", raising=False)
    data = pickle.dumps(xiyi.Client(url.format(server.url.removeprefix("http://")), api_key=key))
    assert b"secret" not in data
    with pytest.raises(xiyi.AuthenticationError, match="XIYI_API_KEY"):
        pickle.loads(data).extract("文", TASK)


@pytest.mark.parametrize("url", ["me:secret@127.0.0.1", "http://me:secret/x@127.0.0.1"])
def test_a_wrong_url_is_shown_without_its_password(url):
    with pytest.raises(xiyi.InvalidArgumentError, match="127.0.0.1") as raised:
        xiyi.Client(url)
    assert "secret" not in str(raised.value)


def test_it_translates_a_file_as_a_translator_does(client, upstream):
    call = {"content": "# one\n\n二 two\n".encode(), "glossary": {"one": "un"}, "timeout": 60}
    made = client.translate_file("手册.md", "fr", **call)
    assert made == xiyi.Translator(upstream=upstream.url).translate_file("a.md", "fr", **call)
    assert [note.kind for note in made.notes] == ["term_missed"]
    upstream.model = lambda _call: ""
    with pytest.raises(xiyi.IncompleteFileError) as raised:
        asyncio.run(client.atranslate_file("a.txt", "fr", content=b"one", bilingual=False))
    assert raised.value.file.content == b"one"


def test_an_incomplete_translation_keeps_what_there_is(client, upstream):
    text = "这一行原样回来了。"
    with pytest.raises(xiyi.IncompleteError, match="line 1") as raised:
        client.translate(text, "en")
    assert str(raised.value.translation) == text
    whole, incomplete = client.translate_iter(["b", text], "en")
    assert str(whole) == "B" and incomplete.translation == raised.value.translation


def test_queue_time_is_counted(client, server):
    before = server.metric("xiyi_analysis_started_texts_total")
    client.extract_batch(TEXTS[:5], TASK)
    assert server.metric("xiyi_analysis_started_texts_total") == before + 5
    assert server.metric("xiyi_analysis_queue_seconds_total") > 0


@pytest.fixture
def scripted(monkeypatch):
    """Gives `replies` in turn. Its clients' pauses are recorded in `pauses`, and take no time."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["content-length"]))
            status, headers, body = self.server.replies.pop(0)
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

        def log_message(self, *_):
            pass

    async def pause(seconds):
        server.pauses.append(seconds)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.pauses = f"http://127.0.0.1:{server.server_port}", []
        monkeypatch.setattr("xiyi._http.sleep", server.pauses.append)
        monkeypatch.setattr("xiyi._http.async_sleep", pause)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("awaited", [False, True])
def test_retries_wait_as_long_as_the_server_asks(scripted, awaited):
    later = email.utils.formatdate(time() + 60, usegmt=True)
    scripted.replies = [
        (429, {"Retry-After": "7"}, {"error": "busy"}),
        (503, {"Retry-After": later}, {"error": "stopping"}),
        (502, {"Retry-After": "soon"}, b"<html>Bad Gateway"),
        ANSWER,
    ]
    client = xiyi.Client(scripted.url)
    found = asyncio.run(client.aextract("文", TASK)) if awaited else client.extract("文", TASK)
    first, second, third = scripted.pauses
    assert found.text == "文" and 7 <= first < 8 and 30 < second < 61 and 0 < third < 2


@pytest.mark.parametrize(
    ("reply", "error", "tries"),
    [
        ((429, {}, {"error": "busy"}), xiyi.OverloadedError, 3),
        ((429, {"Retry-After": "500"}, {"error": "busy"}), xiyi.OverloadedError, 1),
        ((400, {}, {"error": "wrong"}), xiyi.InvalidArgumentError, 1),
        ((200, {}, b"<html>Sign in"), xiyi.Error, 1),
    ],
)
def test_it_gives_up(scripted, reply, error, tries):
    scripted.replies = [reply] * 5
    with pytest.raises(error):
        xiyi.Client(scripted.url, retries=2).extract("文", TASK)
    assert 5 - len(scripted.replies) == tries


def test_an_incomplete_translation_is_not_asked_for_again(scripted):
    row = {"text": "文", "translation": "Te", "source": "zh", "target": "en", "error": "cut"}
    scripted.replies = [(422, {}, row), (200, {}, [row, {"text": "文", "error": "other"}])]
    client = xiyi.Client(scripted.url)
    with pytest.raises(xiyi.IncompleteError, match="^cut$") as raised:
        client.translate("文", "en")
    incomplete, failed = client.translate_iter(["文", "文"], "en")
    assert str(raised.value.translation) == str(incomplete.translation) == "Te"
    assert type(failed) is xiyi.Error


def test_a_failed_request_loses_no_other(scripted):
    rows = [{"text": "文", "results": []}] * 64
    scripted.replies = [(500, {}, {"error": "broken"}), (200, {}, rows)]
    outcomes = list(xiyi.Client(scripted.url).extract_iter(["文"] * 128, TASK))
    assert list(map(type, outcomes)) == [xiyi.Error] * 64 + [xiyi.Analysis] * 64


def test_a_server_that_is_absent_or_silent():
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        client = xiyi.Client(f"http://127.0.0.1:{own.getsockname()[1]}", retries=0)
        with pytest.raises(ConnectionError, match="cannot reach 127.0.0.1"):
            client.extract("文", TASK)
        own.listen()
        with pytest.raises(TimeoutError):
            client.extract("文", TASK, timeout=0.05)
