"""What `xiyi translate` takes its input for, and the memory beside an output."""

import json
import os
import pty
import signal
import threading
from pathlib import Path

import pytest
from conftest import Command, parse_lines
from upstream import Refusal, Upstream, upper

SRT = "1\n00:00:01,000 --> 00:00:02,000\nhello.\n"
PO = '# A comment.\nmsgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\n"\n\n'
PO += 'msgid "hello"\nmsgstr ""\n'
NESTED = '{\n  "menu": {"text": "hello"},\n  "size": 3\n}\n'


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def server():
    with Upstream() as upstream:
        yield upstream


@pytest.fixture
def upstream(server):
    server.model = upper
    server.calls.clear()
    return server


@pytest.fixture
def remote(upstream):
    return Command("--to", "fr", "--upstream", upstream.url)


def translate(remote, name, text, *options):
    if name != "-":
        Path(name).write_text(text)
    stdin = text.encode() if name == "-" else b""
    return remote.run("translate", "--input", name, *options, stdin=stdin)[0].decode()


def listed():
    return sorted(path.name for path in Path().iterdir())


def sent(upstream):
    sources = sorted(call.source for call in upstream.calls)
    upstream.calls.clear()
    return sources


@pytest.mark.parametrize(
    ("name", "text", "options", "wanted"),
    [
        ("a.srt", SRT, "", SRT.upper()),
        ("a.subs", SRT, "", SRT.upper()),
        ("-", "\ufeff" + SRT, "--format text", "\ufeff" + SRT.upper()),
        ("a.txt", SRT, "--markup srt --bilingual", SRT.upper() + "hello.\n"),
        ("-", PO, "", 'msgid "hello"\nmsgstr "HELLO"\n'),
        ("a.json", NESTED, "", NESTED.replace("hello", "HELLO")),
        ("-", NESTED, "", NESTED.replace("hello", "HELLO")),
        ("a.json", '{"a":"hello"}', "", '{"a":"HELLO"}'),
        ("a.json", '[{"a":"hello"}]', "", '[{"a":"HELLO"}]'),
        ("-", '{"text":"hello"}', "--markup json", '{"text":"HELLO"}'),
        ("a.mdx", "import a from 'b'\n\nhello\n", "--markup markdown", "a from 'b'\n\nHELLO\n"),
        ("a.yaml", "a: hello\n", "--markup text", "A: HELLO\n"),
        ("a.yaml", "a: hello\n", "--input-format text --format text", "A: HELLO\n"),
        ("-", "# 1\n2\nnul\0\n", "--format text", "# 1\n2\nNUL\0\n"),
    ],
)
def test_a_file_comes_back_in_its_format(remote, name, text, options, wanted):
    assert translate(remote, name, text, *options.split()).endswith(wanted)


@pytest.mark.parametrize(
    ("name", "text", "options"),
    [
        ("a.json", '{"id":1,"Text":"hello"}\n', ""),
        ("a.json", '[\n {"text": "hello"}\n]', ""),
        ("a.json", '{\n "body": "hello"\n}', "--column body"),
        ("a.json", '{\n "text": "hello"\n}', "--format jsonl"),
        ("-", '{\n "text": "hello"\n}', ""),
        ("a.srt", SRT.replace(".", ""), "--format jsonl"),
        ("a.srt", SRT.replace(".", ""), "--input-format text"),
    ],
)
def test_rows_stay_rows(remote, name, text, options):
    rows = parse_lines(translate(remote, name, text, *options.split()).encode())
    assert rows[-1]["translation"] == "HELLO"


@pytest.mark.parametrize("first", ['{"id":1}', '{"id":1,', '{"id":"a', "stray"])
def test_a_damaged_first_row_does_not_make_a_document(remote, first):
    Path("a.json").write_text(first + '\n{"text":"hello"}\n')
    bad, good = remote.rows("translate", "--input", "a.json", status=1)
    assert "error" in bad and good["translation"] == "HELLO"


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("--input a.yaml", "YAML"),
        ("--input a.yaml --whole --output b.jsonl", "--markup text"),
        ("--input both.json", "--input-format jsonl"),
        ("--input cut.json", "cut.json"),
        ("--input a.srt --output b.vtt", "does not convert"),
        ("--input a.srt --markup srt --format jsonl", "whole file"),
        ("hello --markup po", "whole file"),
        ("--input a.yaml --markup text --bilingual", "subtitles"),
        ("--input a.docx", "--markup docx"),
        ("--input a.docx --output b.docx", "a.docx"),
        ("--input a.xlsx --output b.xlsx --column a", ".csv --output"),
        ("--input a.xlsx --output b.xlsm", "same extension"),
    ],
)
def test_a_wrong_call_is_refused_before_any_model_is_sought(tmp_path, call, cause):
    files = {"a.yaml": "a: b", "a.srt": SRT, "a.docx": "PK\3\4", "a.xlsx": "PK\3\4"}
    files |= {"both.json": '{\n"text": "a",\n"title": "b"\n}', "cut.json": NESTED[:-4]}
    for name, text in files.items():
        Path(name).write_text(text)
    offline = Command("--to", "fr", HF_HUB_CACHE=tmp_path, HF_HUB_OFFLINE=1)
    assert cause in offline.run("translate", *call.split(), status=2)[1]
    assert listed() == sorted(files)


def test_a_terminal_gets_no_zip(remote):
    Path("a.docx").write_text("PK\3\4")
    ours, theirs = pty.openpty()
    call = ("translate", "--input", "a.docx", "--markup", "docx")
    for more in ((), ("--output", os.ttyname(theirs))):
        assert "terminal" in remote.run(*call, *more, stdout=theirs, status=2)[1]
    os.close(ours)
    os.close(theirs)


def test_subtitles_that_arrive_slowly_are_refused_once_they_show(remote, upstream):
    reading, writing = os.pipe()
    process = remote.start("translate", "--input", "-", "--format", "text", stdin=reading)
    os.write(writing, b"1\n")
    assert process.stdout.readline() == b"1\n"
    os.write(writing, SRT[2:].encode())
    assert b"--markup srt" in process.communicate(timeout=30)[1]
    assert process.returncode == 2 and sent(upstream) == []
    os.close(reading)
    os.close(writing)


def test_resume_sends_only_what_an_interrupted_run_or_an_edit_left(remote, upstream):
    Path("a.md").write_text("one\n\ntwo\n\none\n\nthree\n")
    call = ("translate", "--input", "a.md", "--output", "b.md", "--max-streams", "1")
    reached, released = threading.Event(), threading.Event()

    def stalling(call):
        if call.source == "three":
            reached.set()
            released.wait(30)
        return upper(call)

    upstream.model = stalling
    process = remote.start(*call)
    assert reached.wait(30)
    process.send_signal(signal.SIGINT)
    assert b"--resume" in process.communicate(timeout=30)[1]
    released.set()
    assert sent(upstream) == ["one", "three", "two"]
    assert remote.run(*call, "--resume") == (b"", "") and sent(upstream) == ["three"]
    assert Path("b.md").read_text() == "ONE\n\nTWO\n\nONE\n\nTHREE\n"

    Path("a.md").write_text("one\n\nfour\n\nthree\n")
    Path("b.md").chmod(0o600)
    remote.run(*call, "--resume")
    memory = Path(".b.md.xiyi-memory")
    assert sent(upstream) == ["four"] and memory.stat().st_mode & 0o077 == 0
    answers = [json.loads(line)[1] for line in memory.read_text().splitlines()[1:]]
    assert sorted(answers) == ["FOUR", "ONE", "THREE"]
    remote.run(*call, "--resume", "--context", "a shop")
    assert len(sent(upstream)) == 3
    remote.run(*call, "--context", "a shop")
    assert len(sent(upstream)) == 3 and listed() == ["a.md", "b.md"]


def test_a_run_that_gets_no_answer_leaves_nothing(remote, upstream):
    def refusing(call):
        raise Refusal(400)

    upstream.model = refusing
    Path("a.md").write_text("one\n")
    error = remote.run("translate", "--input", "a.md", "--output", "b.md", status=1)[1]
    assert "--resume" not in error and listed() == ["a.md"]
