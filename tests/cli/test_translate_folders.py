"""`xiyi translate` from a folder to a folder."""

import os
import signal
import threading
from pathlib import Path

import pytest
from conftest import Command, parse_lines
from upstream import Refusal, Upstream, failing, loop, upper

LONG = "this is a sentence of a fair length, which sets it off."
STATE = {".xiyi-memory", ".xiyi-record"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def upstream():
    with Upstream(upper) as server:
        yield server


@pytest.fixture
def run(upstream):
    """Gives each file's outcome, and the messages."""

    def translate(*options, source="in", output="out", to="fr", status=0):
        upstream.calls.clear()
        call = ("translate", "--input", source, "--output", output, "--format", "jsonl", *options)
        out, err = Command("--to", to, "--upstream", upstream.url).run(*call, status=status)
        return {row["path"]: row["outcome"] for row in parse_lines(out)}, err

    return translate


def save(files, root="in"):
    for name, text in files.items():
        Path(root, name).parent.mkdir(parents=True, exist_ok=True)
        Path(root, name).write_text(text)


def held(root="out"):
    files = (path for path in Path(root).rglob("*") if path.is_file() and path.name not in STATE)
    return {str(path.relative_to(root)): path.read_text() for path in files}


def sent(upstream):
    return sorted(call.source for call in upstream.calls)


def test_an_excluded_or_absent_file_keeps_its_answers(run, upstream):
    save({"a.md": "one\n", "b.md": "two\n"})
    run()
    run("--exclude", "b.md")
    run()
    assert sent(upstream) == []
    Path("in/b.md").unlink()
    run()
    save({"b.md": "two\n"})
    run()
    assert (sent(upstream), held()) == ([], {"a.md": "ONE\n", "b.md": "TWO\n"})


def test_a_refused_passage_in_many_files_is_named_for_each(run, upstream):
    def model(call):
        if call.source == "footer":
            raise Refusal(400, "not this one")
        return upper(call)

    upstream.model = model
    save({f"{number}.md": "footer\n" for number in range(12)} | {"a.md": "one\n"})
    outcomes, error = run(status=1)
    assert list(outcomes.values()).count("failed") == 12 and held() == {"a.md": "ONE\n"}
    assert "not this one" in error and "keep changing" not in error


def test_a_sites_data_is_copied(run):
    data = '{"menu": "main page"}'
    save(dict.fromkeys(["data/a.json", "x/_data/a.json"], data) | {"content/a.md": "one"})
    assert run()[0]["data/a.json"] == "translated"
    save({"hugo.toml": ""})
    run()
    assert held()["data/a.json"] == held()["x/_data/a.json"] == data


def test_documents_are_translated_and_the_rest_is_copied_or_left_out(run):
    copied = ["mkdocs.yml", "a.png", "CNAME", "package.json", "requirements-dev.txt", "LICENSE.md"]
    copied += [".github/a.md", "x/api/a.md", "top.md", "b.pot"]
    translated = ["index.md", "x/top.md", "license-keys.md", "100%\n.txt"]
    save(dict.fromkeys([*copied, *translated, ".git/a.md", "x/node_modules/a.md"], "one\n"))
    save({"a.pot": 'msgid "one"\nmsgstr ""\n', "b.po": 'msgid "one"\nmsgstr "un"\n'})
    german = 'msgid ""\nmsgstr "Language: de\\n"\n\nmsgid "one"\nmsgstr "eins"\n'
    save({"de.po": german})
    outcomes, error = run("--exclude", "api/", "--exclude", "/top.md")
    made = held()
    assert made.pop("de.po") == german and outcomes["de.po"] == "copied"
    assert 'msgstr "ONE"' in made.pop("a.po") and 'msgstr "un"' in made.pop("b.po")
    assert made == dict.fromkeys(copied, "one\n") | dict.fromkeys(translated, "ONE\n")
    assert (outcomes["a.po"], outcomes["CNAME"]) == ("translated", "copied")
    assert "left out: .git, x/node_modules\n" in error and "not translated: .yml (1)\n" in error

    save(dict.fromkeys(translated, "two\n"))
    run("--exclude", "api/", "--exclude", "/top.md")
    assert {held()[name] for name in translated} == {"TWO\n"}


def test_a_passage_is_sent_once_and_only_changes_are_sent_again(run, upstream):
    save({f"{number}.md": f"same\n\npage {number}\n" for number in range(8)})
    streams = threading.Barrier(4, timeout=30)

    def together(call):
        if call in upstream.calls[:4]:
            streams.wait()
        return upper(call)

    upstream.model = together
    _, error = run("--max-streams", "4")
    assert len(sent(upstream)) == 9 and upstream.most_at_once == 4
    assert error.endswith("8 translated, 0 copied, 0 unchanged; passages: 9 sent, 7 reused\n")

    upstream.model = upper
    before = Path("out/0.md").stat()
    save({"1.md": "same\n\nnew\n"})
    Path("in/2.md").unlink()
    outcomes, error = run()
    assert sent(upstream) == ["new"] and held()["1.md"] == "SAME\n\nNEW\n"
    assert outcomes["0.md"] == "unchanged" and Path("out/0.md").stat().st_ino == before.st_ino
    assert "sources are gone: 2.md\n" in error and "2.md" in held()
    Path("out/2.md").unlink()
    run()
    memory = Path("out/.xiyi-memory").read_text()
    assert "PAGE 3" in memory and "PAGE 1" not in memory and "PAGE 2" not in memory
    assert "into fr" in run(to="de", status=2)[1]


def test_the_sites_menus_and_configuration_keep_its_anchors(run, upstream):
    settings = "site_name: a\nmarkdown_extensions:\n  - attr_list\n"
    save({"mkdocs.yml": settings, "docs/a.md": "## one\n\n## two\n\n## three\n"}, ".")
    save({"b.md": "[a](a.md#one)\n", "menu.yml": "- link: 'a.md#two'\n"}, "docs")
    upstream.model = lambda call: "le " + call.source
    run("--exclude", "b.md", source="docs")
    assert held()["a.md"] == "## le one {#one}\n\n## le two {#two}\n\n## le three\n"


def test_what_a_person_wrote_is_never_overwritten(run):
    save({"a.md": "one", "b.md": "two"})
    save({"b.md": "theirs"}, "out")
    assert run(status=1)[0] == {"a.md": "translated", "b.md": "beside"}
    assert held() == {"a.md": "ONE", "b.md": "theirs", "b.md.xiyi-new": "TWO"}

    save({"a.md": "edited"}, "out")
    Path("out/b.md.xiyi-new").rename("out/b.md")
    save({"b.md": "three"})
    run()
    assert held() == {"a.md": "edited", "b.md": "THREE"}

    save({"a.md": "four"})
    assert "a.md.xiyi-new" in run(status=1)[1]
    Path("out/a.md.xiyi-new").unlink()
    run()
    assert held() == {"a.md": "edited", "b.md": "THREE"}

    save({"a.md": "five"})
    save({"a.md.xiyi-new": "half merged"}, "out")
    assert run(status=1)[0]["a.md"] == "failed"
    assert held() == {"a.md": "edited", "a.md.xiyi-new": "half merged", "b.md": "THREE"}


def test_an_incomplete_file_replaces_no_complete_one_and_is_tried_again(run, upstream):
    save({"a.md": "one"})
    run()
    save({"a.md": LONG, "b.md": LONG})
    upstream.model = loop
    assert run(status=1)[0] == {"a.md": "beside", "b.md": "translated"}
    assert held()["a.md"] == "ONE" and held()["b.md"].startswith("THIS IS")
    upstream.model = upper
    run()
    assert held() == {"a.md": LONG.upper(), "b.md": LONG.upper()}


def test_a_bad_file_harms_no_other_and_keeps_its_answers(run, upstream):
    def model(call):
        if call.source == "bad":
            raise Refusal(400)
        return upper(call)

    upstream.model = model
    save({"a.xml": "<a>kept</a>"})
    run()
    save({"a.xml": "<a>kept</b>", "good.md": "one"} | {f"{n}.md": "bad" for n in range(5)})
    outcomes, error = run(status=1)
    assert held() == {"a.xml": "<a>KEPT</a>", "good.md": "ONE"}
    assert list(outcomes.values()).count("failed") == 6 and "6 failed" in error
    assert "KEPT" in Path("out/.xiyi-memory").read_text()


def test_a_dead_upstream_ends_the_run(run, upstream):
    save({f"{number}.md": f"page {number}" for number in range(200)})
    upstream.model = failing(400)
    assert "400" in run(status=1)[1]
    assert len(upstream.calls) < 100 and held() == {}


def test_an_interrupted_run_goes_on_and_keeps_a_second_out(run, upstream):
    save({"a.md": "one\n\ntwo\n"})
    reached, released = threading.Event(), threading.Event()

    def stalling(call):
        if call.source == "two":
            reached.set()
            released.wait(30)
        return upper(call)

    upstream.model = stalling
    call = ("translate", "--input", "in", "--output", "out", "--max-streams", "1")
    process = Command("--to", "fr", "--upstream", upstream.url).start(*call)
    assert reached.wait(30)
    assert "another run" in run(status=1)[1]
    process.send_signal(signal.SIGINT)
    process.communicate(timeout=30)
    released.set()
    assert held() == {}
    run()
    assert sent(upstream) == ["two"] and held() == {"a.md": "ONE\n\nTWO\n"}


def test_either_folder_may_lie_within_the_other(run):
    save({"a.md": "one"})
    for to in ("fr", "de", "fr"):
        run(output=f"in/{to}/", to=to)
    assert held("in") == {"a.md": "one", "fr/a.md": "ONE", "de/a.md": "ONE"}

    save({"en/a.md": "one", "en/en/a.md": "two"}, "site")
    assert run(source="site/en", output="site", status=1)[0]["en/a.md"] == "failed"
    assert held("site") == {"a.md": "ONE", "en/a.md": "one", "en/en/a.md": "two"}


def test_links_are_followed_only_where_they_do_no_harm(run, tmp_path_factory):
    save(
        {"README.md": "one", "parts/b.md": "two", "in/x/c.md": "three", "out/mine.md": "mine"}, "."
    )
    links = {"in/a.md": "../README.md", "in/parts": "../parts", "in/x/up": "..", "in/self": "self"}
    links |= {"in/made": "../out", "out/x": "../in/x", "out/a.md": "../README.md"}
    links |= {"in/key.txt": "../.git/config", "in/far.txt": tmp_path_factory.mktemp("far")}
    save({"config": "a secret"}, ".git")
    for link, target in links.items():
        Path(link).symlink_to(target)
    os.mkfifo("in/pipe.md")
    outcomes, error = run(status=1)
    assert outcomes == {"a.md": "beside", "parts/b.md": "translated", "x/c.md": "failed"}
    assert all(
        f"{name} (" in error for name in ("x/up", "self", "made", "pipe.md", "key.txt", "far.txt")
    )
    assert Path("README.md").read_text() == "one" and held("in/x")["c.md"] == "three"


def test_permissions_are_no_wider_than_the_sources(run):
    save({"secret.md": "one", "build.sh": "true", "own/a.md": "two"})
    modes = {"secret.md": 0o600, "build.sh": 0o700, "own": 0o700}
    for name, mode in modes.items():
        Path("in", name).chmod(mode)
    run()
    save({"secret.md": "three"})
    run()
    modes[".xiyi-memory"] = 0o600
    assert {name: Path("out", name).stat().st_mode & 0o777 for name in modes} == modes


@pytest.mark.skipif(os.geteuid() == 0, reason="root may read every file")
def test_what_cannot_be_read_fails_alone(run):
    save({"a.md": "one", "b.md": "two", "c.png": "", "d/e.md": "three"})
    for name in ("b.md", "c.png", "d"):
        Path("in", name).chmod(0)
    outcomes, _ = run(status=1)
    Path("in/d").chmod(0o700)
    assert outcomes == {"a.md": "translated", "b.md": "failed", "c.png": "failed", "d": "failed"}


def test_the_encoding_is_for_files_that_are_not_utf8(run, upstream):
    save({"a.txt": "你好"})
    Path("in/b.txt").write_text("再见", "gb18030")
    upstream.model = lambda call: {"你好": "salut", "再见": "adieu"}[call.source]
    run("--encoding", "gb18030")
    assert held() == {"a.txt": "salut", "b.txt": "adieu"}


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("--input in", "--output"),
        ("--input in --output in/x/..", "is the input folder"),
        ("--input in --output /dev/null", "not a folder"),
        ("--input in --output out --markup html", "--markup"),
        ("--input in --output out --encoding elvish", "elvish"),
        ("--input in/x/a.md --exclude a", "--exclude"),
        ("--input in/x/a.md --output in", "folder"),
        ("--input in in/x --output out", "several"),
    ],
)
def test_a_wrong_call_is_refused_before_any_model_is_sought(tmp_path, call, cause):
    save({"x/a.md": "one"})
    offline = Command("--to", "fr", HF_HUB_CACHE=tmp_path, HF_HUB_OFFLINE=1)
    assert cause in offline.run("translate", *call.split(), status=2)[1]
    assert not Path("out").exists()
