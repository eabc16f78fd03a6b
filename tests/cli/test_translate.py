"""`xiyi translate`, with made-up models behind a mock server, and with the tiny decoder."""

import csv
import io
import json
import os
import pty
import re
import select
import subprocess
import threading
from xml.etree import ElementTree

import pytest
from conftest import Command, parse_lines
from upstream import TAG, Refusal, Upstream, echo, failing, loop, slow, upper, wreck_tags

DOCUMENTS = {
    "page.HTML": "<!DOCTYPE html>\r\n<title>a shop</title><!-- a note -->\r\n<p class=x>press <b>"
    'the <i>red</i> button</b> &amp; wait.<br><code>rm -r</code>\r\n<p translate="no">xiyi',
    "strings.xml": '<?xml version="1.0"?>\n<r>\n <s id="a">hello, <b>%1$s</b>!</s>\n</r>\n',
    "guide.md": "# a title\n\npress **the [red](http://a.b/c) one**.\n\n```\ncode\n```\n\n"
    "| a | b |\n|---|---|\n| one `x` | two |\n",
    "notes.txt": "\n  first line.\r\n\r\n\tsecond {name} line  \n \n\nlast",
}


def jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


@pytest.fixture
def upstream():
    with Upstream(upper) as server:
        yield server


@pytest.fixture
def remote(upstream):
    return Command("--to", "fr", "--upstream", upstream.url)


@pytest.fixture(scope="module")
def local(tiny):
    return Command("--model", tiny / "hunyuan", XIYI_CACHE_DIR=tiny / "c", HF_HUB_OFFLINE=1)


def read_soon(descriptor):
    assert select.select([descriptor], [], [], 30)[0]
    return os.read(descriptor, 1 << 16).decode()


def test_a_pipe_gets_json_or_on_request_bare_text(remote, upstream):
    text = "the weather is very nice today."
    assert remote.rows("translate", text) == [
        {"text": text, "translation": text.upper(), "source": "en", "target": "fr"}
    ]
    assert (upstream.calls[0].target, upstream.calls[0].body["temperature"]) == ("French", 0)
    assert remote.run("translate", "a\n\nb", "--format", "text") == (b"A\n\nB\n", "")
    remote.run("translate", text, "--sample", "--seed", "7")
    assert upstream.calls[-1].body["temperature"] == pytest.approx(0.7)
    assert upstream.calls[-1].body["seed"] == 7


def test_a_terminal_sees_the_words_as_they_come(remote, upstream):
    seen = threading.Event()

    def hesitant(call):
        yield from ["these ", "words ", "come ", "well ", "before ", "all ", "the "]
        seen.wait(30)
        yield "rest"

    upstream.model = hesitant
    ours, theirs = pty.openpty()
    process = remote.start("translate", "a sentence of about the same length", stdout=theirs)
    shown = read_soon(ours)
    assert shown.startswith("these") and "rest" not in shown
    seen.set()
    assert process.wait(30) == 0
    assert shown + read_soon(ours) == "these words come well before all the rest\r\n"


def test_rows_are_translated_at_once_and_come_out_in_order(remote, upstream):
    upstream.model = lambda call: slow(0.2 if call.source == "row 0" else 0.02, upper)(call)
    given = [{"id": 2**70 + i, "text": f"row {i}"} for i in range(60)]
    rows = remote.rows("translate", "--input", "-", "--max-streams", "6", stdin=jsonl(given))
    assert [(row["id"], row["translation"]) for row in rows] == [
        (row["id"], row["text"].upper()) for row in given
    ]
    assert 4 <= upstream.most_at_once <= 6


def test_a_passing_failure_is_retried_and_a_lasting_one_harms_no_other_row(remote, upstream):
    def model(call):
        if call.source == "bad":
            raise Refusal(400, "too long a prompt")
        return failing(503, times=1, model=upper)(call)

    upstream.model = model
    stdin = jsonl([{"text": "one"}, {"text": "bad"}, {"id": 1}, {"text": "two"}])
    out, err = remote.run("translate", "--input", "-", stdin=stdin, status=1)
    rows = parse_lines(out)
    assert [row.get("translation") for row in rows] == ["ONE", None, None, "TWO"]
    assert "too long a prompt" in rows[1]["error"] and "line 3" in err
    out, _ = remote.run("translate", "--input", "-", "--format", "text", stdin=stdin, status=1)
    assert out == b"ONE\n\n\nTWO\n"


def test_the_key_comes_from_the_option_or_the_environment(upstream, remote):
    upstream.key = "secret"
    assert "401" in remote.run("translate", "a", status=1)[1]
    remote.run("translate", "a", "--upstream-key", "secret")
    Command(*remote.model, XIYI_UPSTREAM_KEY="secret").run("translate", "a")


def test_a_missed_term_is_retried_once_and_then_noted(remote, upstream, tmp_path):
    glossary = tmp_path / "terms.csv"
    glossary.write_text("\ufeffen;fr\r\napple;pomme\r\npear;poire\r\nplum;prune\r\n")
    upstream.model = lambda call: "une pomme" if call.attempt > 1 else "un fruit"
    stdin = "an apple\n😀 a pear".encode()
    apple, pear = remote.rows("translate", "--input", "-", "--glossary", glossary, stdin=stdin)
    assert apple["translation"] == "une pomme" and "notes" not in apple
    (note,) = pear["notes"]
    assert (note["kind"], note["end"]) == ("term_missed", 8) and "poire" in note["message"]
    assert len(upstream.prompts) == 4 and not any("plum" in p for p in upstream.prompts)
    out, err = remote.run("translate", "a plum", "--glossary", glossary, "--format", "text")
    assert b"prune" not in out and "prune" in err


def test_a_loop_is_stopped_and_flagged(remote, upstream):
    upstream.model = loop
    (row,) = remote.rows(
        "translate", "this is a sentence of a fair length, which sets it off.", status=1
    )
    assert [note["kind"] for note in row["notes"]] == ["repetition"]
    assert row["translation"].startswith("THIS IS") and len(row["translation"]) < 200


def test_a_chat_is_its_own_context_also_when_resumed(remote, upstream, tmp_path):
    (tmp_path / "chat.csv").write_text("who,text\nA,alpha\nB,beta\nC,\nA,gamma\nB,=delta\n")
    output = tmp_path / "out.csv"
    call = ("translate", "--input", tmp_path / "chat.csv", "--output", output)
    call += ("--context", "a topic", "--context-sentences", "2")
    remote.run(*call)
    whole = output.read_bytes()
    rows = list(csv.DictReader(io.StringIO(whole.decode("utf-8-sig"))))
    assert list(rows[0]) == ["who", "text", "translation", "notes", "error"]
    assert [row["translation"] for row in rows] == ["ALPHA", "BETA", "", "GAMMA", "'=DELTA"]

    output.write_bytes(whole[:-8])
    upstream.calls.clear()
    remote.run(*call, "--resume")
    (prompt,) = upstream.prompts
    assert "a topic\nbeta\ngamma" in prompt and output.read_bytes() == whole


@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_document_comes_back_byte_for_byte(upstream, tmp_path, name):
    """Into its own language, since an echo for any other is an incomplete translation."""
    upstream.model = echo
    remote = Command("--upstream", upstream.url, "--to", "en")
    path, output = tmp_path / name, tmp_path / f"out.{name}"
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        path.write_text(DOCUMENTS[name], encoding, newline="")
        assert remote.run("translate", "--input", path, "--output", output) == (b"", "")
        assert output.read_bytes() == path.read_bytes()
    assert len(upstream.calls) >= 3


def test_only_a_documents_words_change(remote, tmp_path):
    for name, text in DOCUMENTS.items():
        (tmp_path / name).write_text(text, newline="")

    def translated(name, *options):
        return remote.run("translate", "--input", tmp_path / name, *options)[0].decode()

    page = translated("page.HTML")
    assert "<!-- a note -->\r\n<p class=x>PRESS <b>THE <i>RED</i> BUTTON</b> &amp; WAIT." in page
    assert page.endswith('<code>rm -r</code>\r\n<p translate="no">xiyi')
    assert "PRESS **THE [RED](http://a.b/c) ONE**.\n\n```\ncode\n" in translated("guide.md")
    lines = "\n  FIRST LINE.\r\n\r\n\tSECOND {name} LINE  \n \n\nLAST"
    assert (
        translated("notes.txt", "--whole") == translated("notes.txt", "--format", "text") == lines
    )
    assert len(parse_lines(translated("notes.txt").encode())) == 3
    assert json.loads(translated("page.HTML", "--format", "jsonl"))["translation"] == page

    piped = ("translate", "--input", "-", "--markup", "html")
    assert remote.run(*piped, stdin=DOCUMENTS["page.HTML"].encode())[0].decode() == page
    (row,) = remote.rows(*piped, stdin=jsonl([{"text": "a <b>b</b>"}]))
    assert row["translation"] == "A <b>B</b>"


def test_markup_keeps_its_encoding(remote, upstream, tmp_path):
    upstream.model = lambda call: call.source + "😀"
    (tmp_path / "a.html").write_text("<meta charset=big5><p>你好</p>", "big5")
    out, _ = remote.run("translate", "--input", tmp_path / "a.html", "--encoding", "big5")
    assert out.decode("big5") == "<meta charset=big5><p>你好&#128512;</p>"
    assert "--encoding" in remote.run("translate", "--input", tmp_path / "a.html", status=2)[1]


def test_piped_lines_are_answered_as_they_arrive_and_none_is_lost(remote):
    reading, writing = os.pipe()
    process = remote.start("translate", "--input", "-", "--format", "text", stdin=reading)
    os.write(writing, b"first\n")
    assert read_soon(process.stdout.fileno()) == "FIRST\n"
    os.write(writing, b"\nsecond\n\n")
    os.close(writing)
    assert process.communicate(timeout=30)[0] == b"\nSECOND\n\n"


def test_a_document_that_fails_leaves_the_old_output(remote, upstream, tmp_path):
    path, output = tmp_path / "a.xml", tmp_path / "b.xml"
    path.write_text("<r>\n<p>one</p>\n<p>press <b>this</b> now</p></r>")
    output.write_text("an earlier and longer translation" * 9)
    upstream.model = failing(400)
    assert "400" in remote.run("translate", "--input", path, "--output", output, status=1)[1]
    assert output.read_text().startswith("an earlier")
    upstream.model = wreck_tags
    assert "line 3: note" in remote.run("translate", "--input", path, "--output", output)[1]
    assert ElementTree.parse(output).find("p/b") is not None
    assert "is the input" in remote.run("translate", "--input", path, "--output", path, status=2)[1]
    path.write_text("<r>\n<p></r>")
    assert "line 2" in remote.run("translate", "--input", path, status=2)[1]


def test_real_xml_keeps_its_structure_whatever_the_model_does_to_tags(remote, upstream, shared):
    def shape(element):
        return element.tag, element.attrib, sorted(map(shape, element), key=repr)

    call = ("translate", "--input", shared / "eval/salesforce_xml.jsonl", "--column", "en")
    for model in (wreck_tags, upper):
        upstream.model = model
        rows = remote.rows(*call, "--markup", "xml")
        assert len(rows) == 259
        for row in rows:
            old, new = (ElementTree.fromstring(f"<r>{row[k]}</r>") for k in ("en", "translation"))
            assert shape(new) == shape(old), row
            words = "".join(new.itertext())
            assert len(re.findall("[A-Z]", words)) > len(
                re.findall("[A-Z]", "".join(old.itertext()))
            )
        noted = sum("notes" in row for row in rows)
        assert noted == 0 if model is upper else noted > 200


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("translate a", "--to"),
        ("translate --to en", "--input"),
        ("translate a --to klingon", "klingon"),
        ("translate a --to sw", "sw"),
        ("translate a --to en --from elvish", "elvish"),
        ("translate a --to en --device cuda", "--upstream"),
        ("translate a --to en --glossary missing.csv", "missing.csv"),
        ("translate a --to en --glossary bad.csv", "line 2"),
        ("translate a --to en --seed 1", "--sample"),
        ("translate a --to en --output out.txt --resume", "--resume"),
        ("translate --to en --input missing.html", "missing.html"),
        ("translate --to en --input bad.xml", "line 2"),
        ("pull --translator --device cuda:0", "--upstream"),
        ("pull --translator --adapter a", "--adapter"),
        ("eval bad.csv --to en --labels a,b", "--labels"),
        ("eval bad.csv --to en", "--reference-column"),
        ("eval bad.csv --to en --reference-column x", "with --reference-column"),
        ("eval bad.csv --glossary bad.csv", "--to"),
    ],
)
def test_a_wrong_call_is_refused_before_any_model_is_sought(tmp_path, call, cause):
    (tmp_path / "bad.csv").write_text("cat,猫\ncat,狗\n")
    (tmp_path / "bad.xml").write_text("<r>\n<p></r>")
    offline = Command(HF_HUB_CACHE=tmp_path, HF_HUB_OFFLINE=1)
    assert cause in offline.run(*call.split(), status=2, cwd=tmp_path)[1]


def test_the_languages_are_those_of_the_models_generation(upstream):
    def codes(*options):
        return {row["code"] for row in Command().rows("translate", "--list-languages", *options)}

    assert len(codes()) == 38 and codes() < codes("--generation", "3")
    upstream.names = ("tencent/Hy-MT3-7B",)
    assert codes("--upstream", upstream.url) == codes("--generation", "3")
    upstream.names = ("tencent/Hy-MT2-7B",)
    Command().run("translate", "a", "--to", "sw", "--upstream", upstream.url, status=2)
    assert upstream.calls == []


def test_a_local_model_gives_a_row_the_same_alone_and_among_others(local):
    def translate(*arguments, stdin=b""):
        # Whether a random model's answer is complete is a matter of chance.
        process = local.start("translate", *arguments, stdin=subprocess.PIPE)
        out, err = process.communicate(stdin, timeout=600)
        assert process.returncode == (b"incomplete" in err), err
        return out

    assert "ready" in local.run("pull", "--translator")[1]
    texts = ["你好，今天天气不错。", "hello\n\nworld", "", "商品没收到"]
    stdin = jsonl({"text": text} for text in texts)
    for options in (("--to", "English"), ("--to", "en", "--sample", "--seed", "3")):
        rows = parse_lines(translate("--input", "-", *options, stdin=stdin))
        assert [row["translation"].count("\n") for row in rows] == [0, 2, 0, 0]
        assert rows[0]["translation"] and (rows[0]["source"], rows[0]["target"]) == ("zh", "en")
        assert parse_lines(translate(texts[0], *options, "--threads", "1")) == rows[:1]
        out = translate(texts[0], *options, "--format", "text")
        assert out.decode() == rows[0]["translation"] + "\n"


def test_eval_scores_words_terms_and_tags(upstream, tmp_path):
    rows = [
        {"id": 1, "en": "a cat", "fr": "A CAT", "terms": [{"en": "cat", "fr": "cat"}]},
        {"id": 2, "en": "a dog", "fr": "A DOG", "terms": [{"en": "dog", "fr": "chien"}]},
        {"id": 3, "en": "press <b>this</b> now", "fr": "PRESS <b>THIS</b> NOW"},
    ]
    path = tmp_path / "rows.jsonl"
    path.write_bytes(jsonl(rows))
    command = Command("--upstream", upstream.url)
    (report,) = command.rows("eval", path, "--to", "fr")
    assert (report["rows"], report["chrf"], report["mistakes"]) == (3, 100, [])
    assert (report["terms"]["rate"], report["tags"]["rate"]) == (0.5, 1)
    assert command.rows("eval", "-", "--to", "French", stdin=jsonl(rows)) == [report]
    path.with_suffix(".schema.json").write_text('{"source": "en", "target": "fr"}')
    assert command.rows("eval", path) == [report]

    upstream.model = lambda call: re.sub("<.*?>", "", upper(call))
    (report,) = command.rows("eval", path)
    assert report["tags"]["kept"] == 0 and report["notes"]["tags_mended"] == 1
    assert "Terms hit: 1 of 2" in command.run("eval", path, "--format", "pretty")[0].decode()


def test_eval_reads_a_table_and_counts_a_failed_row_as_empty(remote, upstream, tmp_path):
    path = tmp_path / "pairs.csv"
    path.write_text(
        "Our pairs\r\nSource;Reference\r\nabcdef;ABCDEF\r\nbad;UVWXYZ\r\nno answer;\r\n"
    )
    upstream.model = lambda call: failing(400)(call) if call.source == "bad" else upper(call)
    out, err = remote.run("eval", path, status=1)
    report = json.loads(out)
    # Precision is 1 and recall is a half.
    assert report["chrf"] == pytest.approx(100 * 5 * 0.5 / 4.5, abs=1e-3)
    assert (report["rows"], report["faulty_rows"], report["mistakes"][0]["line"]) == (2, 2, 4)
    assert "line 5: the reference is blank" in err


def test_eval_scores_terms_on_a_public_set(upstream, shared):
    upstream.model = echo
    rows = shared / "eval/wmt23_terms.jsonl"
    # An echo is no translation, so rows fail as incomplete. They are scored all the same.
    (report,) = Command("--upstream", upstream.url).rows("eval", rows, status=1)
    assert report["rows"] == len(rows.read_bytes().splitlines()) and 0 < report["chrf"] < 100
    assert report["terms"]["expected"] >= 300 and report["terms"]["rate"] < 0.1


def test_eval_scores_tags_on_a_public_set(upstream, shared):
    characters = "在中和的是有个人上下大小工作用户名字可以不同时分出入文本"

    def chinese(call):
        """Each word becomes a character of its own, and the tags stay."""
        parts = TAG.split(call.source)
        parts[::2] = [
            re.sub(
                "[A-Za-z]+", lambda word: characters[sum(word[0].encode()) % len(characters)], part
            )
            for part in parts[::2]
        ]
        return "".join(parts)

    upstream.model = chinese
    rows = shared / "eval/salesforce_xml.jsonl"
    (report,) = Command("--upstream", upstream.url).rows("eval", rows)
    assert report["faulty_rows"] == 0 and 0 < report["chrf"] < 100
    assert report["tags"]["kept"] == report["tags"]["expected"] > 200


@pytest.mark.parametrize("name", ["ntrex", "wmt22_enzh", "wmt22_zhen"])
@pytest.mark.parametrize(("source", "target"), [("en", "zh"), ("zh", "en")])
def test_peoples_translations_are_complete(upstream, shared, name, source, target):
    """The model answers with a public set's own translation of each sentence."""
    rows = parse_lines((shared / f"eval/{name}.jsonl").read_bytes())
    answers = {row[source].strip(): row[target] for row in rows}
    upstream.model = lambda call: answers.get(call.source.strip(), "")
    stdin = "".join(json.dumps({"text": text}) + "\n" for text in answers).encode()
    call = ("translate", "--to", target, "--input", "-", "--passage-tokens", "4096")
    process = Command("--upstream", upstream.url).start(*call, stdin=subprocess.PIPE)
    made = parse_lines(process.communicate(stdin, timeout=600)[0])
    # A text with a URL or a placeholder reaches the model with tags, and has no answer here.
    asked = {call.source.strip() for call in upstream.calls}
    judged = [row for row in made if row["text"] in asked]
    assert len(judged) > 0.9 * len(rows)
    assert [row for row in judged if "error" in row] == []
