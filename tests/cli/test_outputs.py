"""What becomes of an earlier output, which files an output may be, and `--resume`."""

import contextlib
import json
import os
import resource
import shutil
import signal
import stat
import threading
import time

import pytest
from conftest import Command, parse_lines
from upstream import Refusal, Upstream, failing, loop, upper

TEXTS = [f"row {number}" for number in range(6)]
LONG = "this is a sentence of a fair length, which sets it off."
ROW_FILES = ["out.jsonl", "out.csv"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_rows(tmp_path, TEXTS)
    return tmp_path


@pytest.fixture
def upstream():
    with Upstream(upper, names=("Hy-MT2-1.8B",)) as server:
        yield server


@pytest.fixture
def remote(upstream):
    return Command("--upstream", upstream.url)


def save_rows(folder, texts):
    (folder / "in.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))


def translate(output, *more, to="fr", source="in.jsonl"):
    return ("translate", "--to", to, "--input", source, "--output", output, *more)


def refusing(*texts):
    def model(call):
        if call.source in texts:
            raise Refusal(400)
        return upper(call)

    return model


def visible(folder):
    return sorted(path.name for path in folder.glob("out*"))


def asked(upstream):
    sources = sorted({call.source for call in upstream.calls})
    upstream.calls.clear()
    return sources


@contextlib.contextmanager
def stalled(remote, upstream, call, at, file):
    """A run that has written the rows before `at` to `file`, and waits for that one."""
    release = threading.Event()
    usual = upstream.model

    def model(call):
        if call.source == TEXTS[at]:
            release.wait(60)
        return usual(call)

    upstream.model = model
    with remote.start(*call) as process:
        try:
            while not (file.exists() and TEXTS[at - 1].upper().encode() in file.read_bytes()):
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.005)
            yield process
        finally:
            process.kill()
            process.wait()
            release.set()
    upstream.model = usual


@pytest.mark.parametrize("name", [*ROW_FILES, "out.txt"])
def test_only_a_run_that_is_as_complete_replaces_an_output(remote, upstream, folder, name):
    output = folder / name
    upstream.model = refusing(TEXTS[0])
    remote.run(*translate(name), status=1)
    earlier = output.read_bytes()
    for model in (failing(400), refusing(*TEXTS[:2])):
        upstream.model = model
        assert f"{name}.xiyi-new" in remote.run(*translate(name), status=1)[1]
        assert output.read_bytes() == earlier
    assert b"ROW 5" in (folder / f"{name}.xiyi-new").read_bytes()

    upstream.model = refusing(TEXTS[1])
    assert "xiyi-new" not in remote.run(*translate(name), status=1)[1]
    assert b"ROW 0" in output.read_bytes() and visible(folder) == [name]
    save_rows(folder, ["alone"])
    assert remote.run(*translate(name)) == (b"", "")
    assert b"ROW" not in output.read_bytes()
    save_rows(folder, [])
    assert "is kept as it was" in remote.run(*translate(name), status=1)[1]
    assert b"ALONE" in output.read_bytes()


def test_a_forgotten_encoding_leaves_the_output(xiyi, folder):
    (folder / "in.csv").write_text("id,text\n1,商品没收到\n2,申请退款\n", "gb18030")
    call = ("classify", "--labels", "a,b", "--input", "in.csv", "--output", "out.csv")
    xiyi.run(*call, "--encoding", "gb18030")
    whole = (folder / "out.csv").read_bytes()
    xiyi.run(*call, status=1)
    assert (folder / "out.csv").read_bytes() == whole
    xiyi.run(*call, "--encoding", "gb18030", "--resume")
    assert (folder / "out.csv").read_bytes() == whole


@pytest.mark.parametrize("name", ROW_FILES)
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_forgetting_resume_loses_no_row(remote, upstream, folder, name, stop):
    output, beside = folder / name, folder / f"{name}.xiyi-new"
    remote.run(*translate("whole" + name))
    with stalled(remote, upstream, translate(name), 4, output):
        assert "another run" in remote.run(*translate(name), status=1)[1]
    partial = output.read_bytes()
    with stalled(remote, upstream, translate(name), 2, beside) as process:
        assert "another run" in remote.run(*translate(name, "--resume"), status=1)[1]
        process.send_signal(stop)
        assert process.wait() == -stop
        assert (beside.name in process.stderr.read().decode()) == (stop == signal.SIGINT)
    assert output.read_bytes() == partial

    with Upstream(upper, names=("Hy-MT2-1.8B",)) as moved:
        Command("--upstream", moved.url).run(*translate(name, "--resume"))
    assert asked(moved) == TEXTS[4:]
    assert output.read_bytes() == (folder / f"whole{name}").read_bytes()
    assert visible(folder) == [name]


def test_an_interrupted_replacement_resumes_and_outlives_a_worse_one(remote, upstream, folder):
    remote.run(*translate("out.jsonl"))
    earlier = (folder / "out.jsonl").read_bytes()
    german = translate("out.jsonl", to="de")
    with stalled(remote, upstream, german, 4, folder / "out.jsonl.xiyi-new"):
        pass
    upstream.model = failing(400)
    remote.run(*german, status=1)
    assert (folder / "out.jsonl").read_bytes() == earlier

    with Upstream(upper, names=("Hy-MT2-1.8B",)) as moved:
        Command("--upstream", moved.url).run(*german, "--resume")
    assert asked(moved) == TEXTS[4:]
    rows = parse_lines((folder / "out.jsonl").read_bytes())
    assert [(row["translation"], row["target"]) for row in rows] == [
        (text.upper(), "de") for text in TEXTS
    ]


@pytest.mark.parametrize(("source", "name"), [("in.md", "out.md"), ("in.jsonl", "out.jsonl")])
def test_a_failed_write_leaves_the_earlier_output(remote, folder, source, name):
    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))

    (folder / "in.md").write_text("\n\n".join(TEXTS))
    call = translate(name, source=source)
    remote.run(*call, preexec_fn=little_room, status=1)
    assert visible(folder) == []
    remote.run(*call)
    earlier = (folder / name).read_bytes()
    assert "too large" in remote.run(*call, preexec_fn=little_room, status=1)[1]
    assert (folder / name).read_bytes() == earlier and visible(folder) == [name]


def test_links_permissions_pipes_and_descriptors_stay_what_they_are(remote, folder):
    (folder / "kept").mkdir()
    real = folder / "kept/real.jsonl"
    (folder / "out.jsonl").symlink_to("kept/real.jsonl")
    remote.run(*translate("out.jsonl"))
    real.chmod(0o640)
    remote.run(*translate("out.jsonl", to="de"))
    whole = real.read_bytes()
    assert (folder / "out.jsonl").is_symlink() and b'"de"' in whole
    assert stat.S_IMODE(real.stat().st_mode) == 0o640

    os.mkfifo("pipe")
    with remote.start(*translate("pipe", to="de")) as process:
        assert (folder / "pipe").read_bytes() == whole and process.wait() == 0
    remote.run(*translate(os.devnull))
    with real.open("ab") as log:
        remote.run(*translate("/dev/stdout", to="de"), stdout=log)
    assert real.read_bytes() == whole * 2


@pytest.mark.parametrize(
    "name", ["in.jsonl", "task.txt", "c.json", "m/adapter.safetensors", "m/tokenizer.json"]
)
def test_an_output_is_no_file_that_analysis_reads(tiny, folder, name):
    shutil.copytree(tiny / "adapted", "m")
    (folder / "task.txt").write_text("提取人名")
    (folder / "c.json").write_text('{"model":"m","adapter":"m/adapter.safetensors"}')
    before = (folder / name).read_bytes()
    (folder / "soft").symlink_to(name)
    (folder / "hard").hardlink_to(name)
    command = Command("--config", "c.json", XIYI_CACHE_DIR=tiny / "c")
    call = ("extract", "--task-file", "task.txt", "--input", "in.jsonl")
    for output in (name, "soft", "hard"):
        assert "another --output" in command.run(*call, "--output", output, status=2)[1]
    with (folder / name).open("ab") as appended:
        command.run(*call, stdout=appended, status=2)
    assert (folder / name).read_bytes() == before


def test_an_output_is_no_glossary_schema_pack_or_standard_input(xiyi, tiny, remote, folder):
    (folder / "terms.csv").write_text("row,rang\n")
    call = translate("terms.csv", "--glossary", "terms.csv")
    assert "is the glossary" in remote.run(*call, status=2)[1]
    (folder / "s.json").write_text('["a"]')
    call = ("extract", "a", "--schema", "s.json", "--output")
    assert "is the schema" in xiyi.run(*call, "s.json", status=2)[1]
    for pack in (tiny / "c").glob("*-" + "[0-9a-f]" * 32):
        assert "cached model" in xiyi.run(*call, pack, status=2)[1]
    assert pack.stat().st_size > 0
    with (folder / "in.jsonl").open() as rows:
        process = remote.start(*translate("in.jsonl", source="-"), stdin=rows)
        assert b"is the input" in process.communicate()[1] and process.returncode == 2


@pytest.mark.parametrize("name", ROW_FILES)
def test_resume_names_what_differs_in_a_translation(remote, upstream, folder, name):
    upstream.names += ("Hy-MT2-7B",)
    (folder / "terms.csv").write_text("cat,chat\n")
    remote.run(*translate(name))
    part = (folder / name).read_bytes()[:-30]
    (folder / name).write_bytes(part)
    error = remote.run(*translate(name, "--resume", to="de"), status=2)[1]
    assert "(--to) was fr and is now de" in error
    for option, *value in [
        ("--model", "Hy-MT2-7B"),
        ("--from", "en"),
        ("--glossary", "terms.csv"),
        ("--context", "a shop"),
        ("--context-sentences", "1"),
        ("--markup", "html"),
        ("--sample",),
        ("--generation", "1.5"),
        ("--passage-tokens", "64"),
    ]:
        error = remote.run(*translate(name, "--resume", option, *value), status=2)[1]
        assert option.lstrip("-") in error.partition("settings")[2]
    assert (folder / name).read_bytes() == part and visible(folder) == [name]
    same = ("--resume", "--model", "Hy-MT2-1.8B", "--max-streams", "2")
    assert remote.run(*translate(name, *same, to="French")) == (b"", "")


def test_resume_names_what_differs_in_an_analysis(tiny, folder):
    shutil.copytree(tiny / "adapted", "m")
    command = Command("--input", "in.jsonl", "--output", "out.csv", XIYI_CACHE_DIR=tiny / "c")
    model = ("--model", "m", "--adapter", "m/adapter.safetensors")
    call = ("classify", "--labels", "a,b", "--resume")
    command.run(*call, *model)
    whole = (folder / "out.csv").read_bytes()

    def refusal(*arguments):
        return command.run(*arguments, status=2)[1]

    assert "the task was" in refusal("classify", "--labels", "a,b,c", "--resume", *model)
    assert "the model was" in refusal(*call, "--model", tiny / "rex")
    for option in (("--threshold", "0.9"), ("--top", "2"), ("--precision", "fp32")):
        assert f"{option[0]} was" in refusal(*call, *model, *option)
    adapter = folder / "m/adapter.safetensors"
    adapter.write_bytes(adapter.read_bytes()[:-4] + b"\0\1\0\1")
    assert "the adapter was" in refusal(*call, *model)
    moved = ("--model", tiny / "adapted", "--adapter", tiny / "adapted/adapter.safetensors")
    command.run(*call, *moved, "--threads", "1")
    assert (folder / "out.csv").read_bytes() == whole


def test_a_record_is_not_believed_about_another_file(remote, folder):
    remote.run(*translate("out.jsonl"))
    remote.run(*translate("other.jsonl", to="de"))
    shutil.copy("other.jsonl", "out.jsonl")
    assert 'target "de"' in remote.run(*translate("out.jsonl", "--resume"), status=2)[1]
    remote.run(*translate("out.jsonl", "--resume", to="de"))
    (folder / "out.jsonl").unlink()
    assert remote.run(*translate("out.jsonl", "--resume", to="es")) == (b"", "")


def test_an_output_without_a_record_resumes_whole(xiyi, remote, upstream, folder):
    kept = b'{"text":"row 0","translation":"rang 0","source":"en","target":"fr"}\n'
    (folder / "out.jsonl").write_bytes(kept + b'{"text":"row 1","error":"HTTP 503"}\n{"text":"ro')
    assert 'target "fr"' in remote.run(*translate("out.jsonl", "--resume", to="de"), status=2)[1]
    assert "no record" in remote.run(*translate("out.jsonl", "--resume"))[1]
    assert (folder / "out.jsonl").read_bytes().startswith(kept) and asked(upstream) == TEXTS[1:]

    kept = (
        "\ufefftext,other_fields,label,confidence,results,error\r\nrow 0,,,,,busy\r\n",
        'row 1,,物流,0.9,"[{""type"":""物流"",""confidence"":0.9}]",\r\n',
    )
    (folder / "out.csv").write_bytes("".join(kept).encode())
    call = ("classify", "--input", "in.jsonl", "--output", "out.csv", "--resume", "--labels")
    assert 'label "物流"' in xiyi.run(*call, "发票,其他", status=2)[1]
    assert visible(folder) == ["out.csv", "out.jsonl"]
    xiyi.run(*call, "物流,其他")
    lines = (folder / "out.csv").read_bytes().decode().splitlines(keepends=True)
    assert (len(lines), lines[2]) == (7, kept[1]) and "busy" not in lines[1]


@pytest.mark.parametrize("name", ROW_FILES)
def test_resume_retries_failed_rows_in_their_place(remote, upstream, folder, name):
    with (folder / "in.jsonl").open("a") as rows:
        rows.write("{damaged\n")
    remote.run(*translate("whole" + name), status=1)
    upstream.model = refusing(*TEXTS[1::2])
    remote.run(*translate(name), status=1)
    earlier = (folder / name).read_bytes()

    upstream.model = refusing(TEXTS[1])
    call = translate(name, "--resume")
    with stalled(remote, upstream, call, 5, folder / f"{name}.xiyi-new"):
        pass
    assert (folder / name).read_bytes() == earlier
    with Upstream(upper, names=("Hy-MT2-1.8B",)) as moved:
        Command("--upstream", moved.url).run(*call, status=1)
    assert asked(moved) == [TEXTS[1], TEXTS[5]]
    assert (folder / name).read_bytes() == (folder / f"whole{name}").read_bytes()
    assert visible(folder) == [name]


def test_an_incomplete_row_fails_keeps_its_text_and_is_retried(remote, upstream, folder):
    save_rows(folder, [LONG])
    upstream.model = loop
    assert "line 1" in remote.run(*translate("out.jsonl"), status=1)[1]
    incomplete = (folder / "out.jsonl").read_bytes()
    (row,) = parse_lines(incomplete)
    assert row["translation"].startswith("THIS IS") and row["notes"] and row["error"]
    for source in (("--input", "in.jsonl"), (LONG,)):
        out, err = remote.run("translate", "--to", "fr", "--format", "text", *source, status=1)
        assert out.decode() == row["translation"] + "\n" and row["error"] in err
    pair = json.dumps({"text": LONG, "reference": LONG.upper()}).encode()
    (report,) = remote.rows("eval", "-", "--to", "fr", stdin=pair, status=1)
    assert report["faulty_rows"] == 1 and report["chrf"] > 50

    upstream.model = failing(400)
    for more in (("--resume",), ()):
        remote.run(*translate("out.jsonl", *more), status=1)
        assert (folder / "out.jsonl").read_bytes() == incomplete
    upstream.model = upper
    remote.run(*translate("out.jsonl", "--resume"))
    assert parse_lines((folder / "out.jsonl").read_bytes())[0]["translation"] == LONG.upper()


def test_an_incomplete_document_is_written_but_replaces_none(remote, upstream, folder):
    (folder / "in.md").write_text(f"# {LONG}\n")
    call = translate("out.md", source="in.md")
    upstream.model = loop
    remote.run(*call, status=1)
    incomplete = (folder / "out.md").read_text()
    assert incomplete.startswith("# THIS IS")
    upstream.model = upper
    remote.run(*call)
    upstream.model = loop
    assert "out.md.xiyi-new" in remote.run(*call, status=1)[1]
    assert (folder / "out.md").read_text() == f"# {LONG.upper()}\n"
    assert (folder / "out.md.xiyi-new").read_text() == incomplete


def test_a_glossary_from_a_pipe_cannot_be_resumed(remote):
    call = translate("out.jsonl", "--glossary", "/dev/stdin")
    remote.run(*call, stdin=b"row,rang\nline,ligne\n")
    assert "pipe" in remote.run(*call, "--resume", stdin=b"row,file\nline,trait\n", status=2)[1]
