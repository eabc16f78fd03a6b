"""The routes that translate files: xiyi's own, and LibreTranslate's."""

import base64
import json
import random
import re
from email.message import EmailMessage
from threading import Event
from urllib.request import urlopen

import pytest
from upstream import failing, loop, upper

from .serving import PATIENCE, encode, multipart, wait_for
from .workbooks import read_workbook, write_workbook

KEY = "open-sesame"
OTHER_KEY = "another"
MAX_BODY = 100_000
GUIDE = "# A title\n\nRun `make` first.\n\nA title\n"
TRANSLATED = b"# A TITLE\n\nRUN `make` FIRST.\n\nA TITLE\n"
FORM = {"file": ("指南.md", GUIDE), "source": "en", "target": "de"}


@pytest.fixture(scope="module")
def server(module_serve, session_upstream):
    return module_serve(
        *("--upstream", session_upstream.url, "--max-body-bytes", MAX_BODY, "--log-requests"),
        *("--api-key", KEY, "--api-key", OTHER_KEY),
        analyzer=None,
    )


def form(headers=None, **fields):
    body, kind = multipart({k: v for k, v in {**FORM, **fields}.items() if v is not None})
    return body, {**kind, "X-API-Key": KEY, **(headers or {})}


def own(server, **fields):
    return server.post("/v1/translate/file", *form(**fields))


def libre(server, headers=None, **fields):
    headers = {"Host": server.address, "X-API-Key": None, **(headers or {})}
    return server.post("/translate_file", *form(headers, **{"api_key": KEY, **fields}))


def download(server, reply, status=200):
    return server.get(reply.json(status)["translatedFileUrl"].removeprefix(server.url))


def content(answer):
    return base64.b64decode(answer["content"], validate=True)


def test_a_file_comes_back_with_its_report(server, upstream):
    answer = own(server).json()
    assert answer == {
        **{"name": "指南.md", "format": "markdown", "source": "en", "target": "de"},
        **{"passages": 3, "passages_sent": 2, "notes": [], "warnings": []},
        "content": base64.b64encode(TRANSLATED).decode(),
    }
    progress = [{"done": 1, "total": 2}, {"done": 2, "total": 2}]
    assert own(server, stream="true").events() == [*progress, answer]
    assert "指南" not in server.log and "route=/v1/translate/file status=200" in server.log


@pytest.mark.parametrize("size", [0, 1, 2, 3, 90_000])
def test_a_file_without_passages_streams_too_and_keeps_its_connection(server, size):
    data = (b"1234\r\n--" * size)[:size]
    request = encode("POST", "/v1/translate/file", *form(file=("a.txt", data), stream="True"))
    connection = server.connect()
    for _ in range(2):
        [answer] = connection.send(request).read().events()
        assert content(answer) == data


def test_the_fields_reach_the_model_and_the_reader(server, upstream):
    upstream.model = lambda _: "The work order has been closed."
    answer = own(
        server,
        file="工单已经关闭了。".encode("gb18030"),
        format="text",
        encoding="gb18030",
        source="",
        target="English",
        glossary=json.dumps({"工单": "ticket"}),
        context="客服",
        sample="true",
        seed="7",
        priority="-1",
    ).json()
    assert (answer["name"], answer["source"], answer["target"]) == ("file", "zh", "en")
    assert [(note["kind"], note["place"]) for note in answer["notes"]] == [
        ("term_missed", "line 1")
    ]
    first = upstream.calls[0]
    assert first.source == "工单已经关闭了。" and first.body["temperature"] > 0
    assert "ticket" in first.prompt and "客服" in first.prompt


@pytest.mark.parametrize(
    ("fields", "status", "cause"),
    [
        ({"file": None}, 400, "give file"),
        ({"file": GUIDE}, 400, "no filename"),
        ({"target": None}, 400, "give target"),
        ({"target": "Klingon"}, 400, "Klingon"),
        ({"markup": "html"}, 400, "unknown field"),
        ({"format": "pdf"}, 400, "not a format"),
        ({"name": "a.yaml"}, 400, "YAML"),
        ({"file": ("a.txt", "工单已经关闭了。".encode("gbk"))}, 400, "encoding"),
        ({"bilingual": "perhaps"}, 400, "true or false"),
        ({"priority": "101"}, 400, "priority"),
        ({"glossary": "{"}, 400, "glossary"),
        ({"context": b"\xff"}, 400, "UTF-8"),
        ({"name": "a" * 5000}, 413, "name"),
        ({"file": ("a.txt", "a" * MAX_BODY)}, 413, "--max-body-bytes"),
        ({"timeout_ms": "0"}, 504, "deadline"),
        ({"headers": {"X-API-Key": "wrong"}}, 401, "key"),
        ({"headers": {"Content-Type": "application/json"}}, 400, "multipart"),
        ({"headers": {"Origin": "https://other.example"}}, 403, "another site"),
    ],
)
def test_a_bad_request_is_refused_before_any_event(server, upstream, fields, status, cause):
    assert cause in own(server, stream="true", **fields).error(status)
    assert not upstream.calls


def test_subtitles_may_be_bilingual(server, upstream):
    times = b"1\n00:00:01,000 --> 00:00:03,000\n"
    file = ("a.srt", times + b"A cat.\n")
    assert content(own(server, file=file).json()) == times + b"A CAT.\n"
    assert content(own(server, file=file, bilingual="true").json()) == times + b"A CAT.\nA cat.\n"


def test_a_workbook_comes_back_as_one(server, upstream, tmp_path):
    file = ("a.xlsx", write_workbook(tmp_path / "a.xlsx", one=[["a cat", 7]]).read_bytes())
    for made in (
        content(own(server, file=file).json()),
        download(server, libre(server, file=file)).body,
    ):
        assert read_workbook(made) == {"one": [["A CAT", 7]]}
    assert own(server, file=("a.xlsx", file[1][:-99])).error(400).startswith("a.xlsx")


def test_a_second_file_is_not_dropped_in_silence(server):
    body, headers = form(other=("b.txt", "more"))
    body = body.replace(b'name="other"', b'name="file"')
    assert "only once" in server.post("/v1/translate/file", body, headers).error(400)
    assert "one file" in server.post("/translate_file", body, headers).error(400)


def test_an_incomplete_file_comes_with_its_error(server, upstream):
    upstream.model = lambda call: "" if "first" in call.source else upper(call)
    answer = own(server).json(422)
    assert content(answer) == b"# A TITLE\n\nRun `make` first.\n\nA TITLE\n"
    assert "line 3" in answer["error"] and answer["notes"][0]["place"] == "line 3"
    assert own(server, stream="true").events()[-1] == answer
    reply = libre(server)
    assert "line 3" in reply.json(500)["error"]
    assert download(server, reply, 500).body == content(answer)
    upstream.model = failing(400)
    assert "upstream" in own(server).error(502) and "upstream" in libre(server).error(500)


def test_warnings_are_passed_on(server, upstream):
    file = ("a.txt", b"one stray \xff byte")
    [warning] = own(server, file=file).json()["warnings"]
    assert "UTF-8" in warning and libre(server, file=file).json()["warnings"] == [warning]


@pytest.mark.parametrize("path", ["/v1/translate/file", "/translate_file"])
def test_a_client_that_leaves_cancels_its_job(server, upstream, path):
    left = Event()
    upstream.model = lambda call: left.wait(PATIENCE) and loop(call)
    labels = {"kind": "file", "outcome": "cancelled"}
    cancelled = server.metric("xiyi_translation_texts_total", **labels)
    kept = server.metric("xiyi_translation_kept_bytes")
    connection = server.begin(path, *form())
    wait_for(lambda: upstream.active)
    connection.close()
    server.wait_for_metric(cancelled + 1, "xiyi_translation_texts_total", **labels)
    server.wait_for_metric(kept, "xiyi_translation_kept_bytes")
    left.set()


def test_both_protocols_list_the_same_formats(server):
    formats = server.get("/v1/formats", {"X-API-Key": KEY}).json()["formats"]
    assert {"name": "vtt", "extensions": [".vtt"], "media_type": "text/vtt"} in formats
    settings = server.get("/frontend/settings").json()
    assert settings["filesTranslation"]
    assert settings["supportedFilesFormat"] == [e for one in formats for e in one["extensions"]]


def test_libretranslates_link_needs_no_key_and_cannot_be_guessed(server, upstream):
    [(key, url)] = libre(server).json().items()
    token = re.fullmatch(rf"{server.url}/download_file/([0-9a-f]{{32}})\.\S+_de\.md", url)[1]
    assert key == "translatedFileUrl" and token not in libre(server).json()[key]
    for _ in range(2):
        with urlopen(url) as reply:
            assert reply.read() == TRANSLATED
    for name in (token[:-1], f"{token}0.md", "..%2Fopenapi.json"):
        assert "1800 seconds" in server.get(f"/download_file/{name}").error(404)
    assert token not in server.log


@pytest.mark.parametrize(
    ("sent", "saved"),
    [
        ("使用 指南.v2.HTML", "使用 指南.v2_de.HTML"),
        ("../../.hidden.html", "_hidden_de.html"),
        ("C:\\\\pages\\\\a;b%41.html", "a;b%41_de.html"),
        ('a\\"<b>\t\u202e\udcff.html', "a__b_____de.html"),
        ("长" * 1000 + ".html", "长" * 67 + "_de.html"),
        ("a.html\"; filename*=utf-8''%E9%A1%B5%0D%0AX.html; x=\"", "页__X_de.html"),
    ],
)
def test_a_download_is_an_attachment_with_a_safe_name(server, upstream, sent, saved):
    reply = download(server, libre(server, file=(sent, "<script>go()</script><p>a cat</p>")))
    assert reply.body == b"<script>go()</script><p>A CAT</p>"
    assert reply.headers["content-type"] == "application/octet-stream"
    assert reply.headers["x-content-type-options"] == "nosniff"
    assert "sandbox" in reply.headers["content-security-policy"]
    plain = re.fullmatch(
        r'attachment; filename="[\w.~-]+"; (filename\*=[!-~]+)',
        reply.headers["content-disposition"],
        re.ASCII,
    )
    parsed = EmailMessage()
    parsed["Content-Disposition"] = f"attachment; {plain[1]}"
    assert parsed.get_filename() == saved


@pytest.mark.parametrize(
    ("fields", "status", "message"),
    [
        ({"file": None}, 400, "Invalid request: missing file parameter"),
        ({"file": ("", "")}, 400, "Invalid request: missing file parameter"),
        ({"source": None}, 400, "Invalid request: missing source parameter"),
        ({"target": ""}, 400, "Invalid request: missing target parameter"),
        ({"file": ("a.pdf", "%PDF-")}, 400, "Invalid request: file format not supported"),
        ({"target": "xx"}, 400, "xx is not supported"),
        ({"api_key": "wrong"}, 403, "Invalid API key"),
        ({"api_key": None}, 403, "Please contact the server operator to obtain an API key"),
    ],
)
def test_libretranslates_errors_have_its_words(server, fields, status, message):
    assert libre(server, **fields).error(status) == message


def test_no_header_sends_the_link_to_another_host(server, upstream):
    proxied = {"Host": "xiyi.example", "X-Forwarded-Proto": "https", "X-Forwarded-Prefix": "/x"}
    proxied |= {"X-Forwarded-Host": "other.example", "Forwarded": "host=other.example"}
    url = libre(server, proxied).json()["translatedFileUrl"]
    assert url.startswith("https://xiyi.example/download_file/")
    for host in (None, "xiyi.example@other.example", "xiyi.example/a"):
        assert "--public-url" in libre(server, {"Host": host}).error(400)


def fill(server, key, size):
    """Uploads until it is refused, and gives the replies before that."""
    replies = []
    while (reply := libre(server, api_key=key, file=("a.txt", "1" * size))).status == 200:
        replies.append(reply)
    assert "/v1/translate/file" in reply.error(429)
    return replies


def test_one_client_leaves_room_for_others_and_loses_nothing(serve, upstream):
    arguments = ("--api-key", KEY, "--api-key", OTHER_KEY, "--max-body-bytes", 2000)
    server = serve("--upstream", upstream.url, *arguments, analyzer=None)
    first = fill(server, KEY, 1000)
    assert (len(first), len(fill(server, OTHER_KEY, 1000))) == (8, 4)
    assert libre(server).status == 429 and not upstream.calls
    assert {download(server, reply).body for reply in first} == {b"1" * 1000}
    assert own(server).status == 200


@pytest.mark.slow
def test_empty_files_are_bounded_too(serve, upstream):
    server = serve("--upstream", upstream.url, analyzer=None)
    assert len(fill(server, KEY, 0)) == 4096


@pytest.mark.slow
def test_a_large_file_arrives_whole_by_each_route(serve, upstream):
    server = serve("--upstream", upstream.url, analyzer=None)
    script = b"<script>%s</script>" % base64.b64encode(random.Random(1).randbytes(3 << 20))
    file, wanted = ("a.html", script + b"<p>a cat</p>"), script + b"<p>A CAT</p>"
    assert content(own(server, file=file).json()) == wanted
    assert content(own(server, file=file, stream="true").events()[-1]) == wanted
    assert download(server, libre(server, file=file)).body == wanted


def test_a_result_goes_after_its_time_and_a_draining_server_ends_its_job(serve, upstream):
    public = "https://xiyi.example/mt"
    arguments = ("--keep-files", 0.1, "--public-url", f"{public}/")
    server = serve("--upstream", upstream.url, *arguments, analyzer=None)
    url = libre(server).json()["translatedFileUrl"]
    assert url.startswith(f"{public}/download_file/")
    server.wait_for_metric(0, "xiyi_translation_kept_bytes")
    assert "0.1 seconds" in server.get(url.removeprefix(public)).error(404)

    draining = Event()
    upstream.model = lambda call: draining.wait(PATIENCE) and upper(call)
    connection = server.begin("/v1/translate/file", *form())
    wait_for(lambda: upstream.active)
    server.process.terminate()
    wait_for(lambda: own(server, file=None).status == 503)
    assert libre(server).error(429)
    draining.set()
    assert content(connection.read().json()) == TRANSLATED
    server.wait()
