import asyncio
import copy
import json
import pickle

import pytest
from upstream import Upstream, failing, upper

import xiyi


@pytest.fixture(scope="module")
def upstream():
    with Upstream(upper) as running:
        yield running


@pytest.fixture
def translator(upstream):
    upstream.model = upper
    return xiyi.Translator(upstream=upstream.url, upstream_key="secret", queue_capacity=2)


def test_a_gguf_folder_with_a_type_outlives_a_change_of_directory(tiny, tmp_path, monkeypatch):
    monkeypatch.chdir(tiny)
    relative = xiyi.Translator("gguf:Q8_0", generation="2", cache_dir=tmp_path)
    monkeypatch.chdir(tmp_path)
    direct = xiyi.Translator(tiny / "gguf/tiny-Q8_0.gguf", generation="2", cache_dir=tmp_path)
    first, second = (
        str(made.translation if isinstance(made, xiyi.IncompleteError) else made)
        for translator in (pickle.loads(pickle.dumps(relative)), direct)
        for made in translator.translate_iter(["你好。"], "en")
    )
    assert first == second


def test_a_local_model_gives_the_commands_words(tiny, request, tmp_path):
    local = xiyi.Translator(tiny / "hunyuan", generation="2", cache_dir=tmp_path)
    command = type(request.getfixturevalue("xiyi"))(
        "--model", tiny / "hunyuan", XIYI_CACHE_DIR=tmp_path
    )
    done = command.start("translate", "你好。", "--to", "en", "--format", "jsonl")
    (made,) = pickle.loads(pickle.dumps(local)).translate_iter(["你好。"], "English")
    # Random weights seldom finish an answer.
    made = made.translation if isinstance(made, xiyi.IncompleteError) else made
    row = json.loads(done.communicate()[0])
    assert (str(made), made.source, made.target) == (row["translation"], "zh", "en")
    assert xiyi.Language("fr", "French", "法语") in local.languages()


def test_an_incomplete_translation_is_raised_with_what_there_is(translator):
    text = "good\n这一行原样回来了。"
    with pytest.raises(xiyi.IncompleteError, match="line 2") as raised:
        translator.translate(text, "fr")
    made = pickle.loads(pickle.dumps(raised.value)).translation
    assert str(made) == text.upper() and [note.kind for note in made.notes] == ["untranslated"]
    with pytest.raises(xiyi.BatchError) as batch:
        asyncio.run(translator.atranslate_batch(["fine", text], "fr"))
    assert [one.translation for one in batch.value.outcomes] == ["FINE", made]


def test_a_long_context_is_cut_for_each_text(translator, upstream):
    made = translator.translate_batch(["a", "b"], "fr", context="前文" * 500_000 + "末尾")
    assert [one.notes[0].kind for one in made] == ["context_cut"] * 2
    assert "前文末尾" in upstream.prompts[-1]


def test_a_pickle_holds_no_key(monkeypatch):
    monkeypatch.delenv("XIYI_UPSTREAM_KEY", raising=False)
    with Upstream(upper, key="secret") as keyed:
        translator = xiyi.Translator(upstream=keyed.url, upstream_key="secret")
        data = pickle.dumps(translator)
        assert b"secret" not in data
        assert str(copy.deepcopy(translator).translate("a", "fr")) == "A"
        with pytest.raises(xiyi.AuthenticationError, match="XIYI_UPSTREAM_KEY"):
            pickle.loads(data).translate("a", "fr")
        monkeypatch.setenv("XIYI_UPSTREAM_KEY", "secret")
        other = pickle.loads(data)
        assert str(other.translate("a", "fr")) == "A" and b"secret" not in pickle.dumps(other)


def test_a_pickle_holds_no_credentials_of_a_url(upstream, monkeypatch):
    monkeypatch.delenv("XIYI_UPSTREAM_KEY", raising=False)
    upstream.model = upper
    url = upstream.url.replace("//", "//me:secret@")
    translator = xiyi.Translator(upstream=url)
    data = pickle.dumps(translator)
    assert b"secret" not in data and "secret" not in repr(translator)
    with pytest.raises(xiyi.AuthenticationError, match="XIYI_UPSTREAM_URL"):
        pickle.loads(data).translate("a", "fr")
    monkeypatch.setenv("XIYI_UPSTREAM_URL", url)
    assert str(pickle.loads(data).translate("a", "fr")) == "A"
    assert upstream.calls[-1].headers["authorization"].startswith("Basic ")


def test_batches_markup_and_awaiting(translator):
    texts = [f"<p>line <b>{number}</b></p>" for number in range(12)]
    made = translator.translate_batch(texts, "zh", markup="html")
    assert [one.translation for one in made] == [text.replace("line", "LINE") for text in texts]
    assert asyncio.run(translator.atranslate_batch(texts, "zh", markup="html")) == made
    assert "secret" not in repr(translator)


def test_a_glossary_is_a_dict_or_a_file_as_it_now_is(translator, tmp_path):
    text = "😀 ok\nopen a ticket"
    (note,) = translator.translate(text, "zh", glossary={"ticket": "工单"}).notes
    assert (note.kind, text[note.start : note.end]) == ("term_missed", "open a ticket")
    pairs = [{"en": "ticket", "zh": "工单"}]
    assert translator.translate(text, "zh", glossary=pairs).notes == (note,)
    file = tmp_path / "terms.csv"
    file.write_text("ticket,工单\n")
    assert translator.translate(text, "zh", glossary=file).notes == (note,)
    file.write_text("ticket,TICKET\nlead,线索\n")
    assert translator.translate(text, "zh", glossary=file).notes == ()
    with pytest.raises(OSError, match="absent.csv"):
        translator.translate(text, "zh", glossary=tmp_path / "absent.csv")


def test_failures(translator, upstream):
    with pytest.raises(xiyi.InvalidArgumentError, match="Klingon"):
        translator.translate_iter([], "Klingon")
    broken, whole = translator.translate_iter(["a\ud800", "b"], "zh")
    assert "surrogate at 1" in str(broken) and whole.translation == "B"
    upstream.model = failing(400)
    with pytest.raises(xiyi.Error, match="out of order"):
        translator.translate("c", "zh")


def test_a_folder_named_like_a_hub_is_not_taken_for_the_model(tmp_path, monkeypatch):
    (tmp_path / "modelscope").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    with pytest.raises(xiyi.Error, match="forbids downloads"):
        xiyi.Translator("modelscope:owner/Hy-MT2-absent")


SUBTITLES = b"1\r\n00:00:01,000 --> 00:00:02,000\r\n<i>yes.</i>\r\n\r\n"


def test_a_file_is_read_from_its_path_or_given(translator, tmp_path):
    (tmp_path / "a.srt").write_bytes(SUBTITLES)
    made = translator.translate_file(tmp_path / "a.srt", "fr")
    assert made.content == SUBTITLES.replace(b"yes", b"YES")
    assert (made.format, made.target, made.passages, made.notes) == ("srt", "fr", 1, ())
    assert asyncio.run(translator.atranslate_file("b", "fr", content=SUBTITLES)) == made
    both = translator.translate_file("b", "fr", content=SUBTITLES, format="srt", bilingual=True)
    assert b"YES" in both.content
    assert b"yes" in both.content
    with pytest.raises(xiyi.FileError, match="absent"):
        translator.translate_file(tmp_path / "absent.md", "fr")
    with pytest.raises(xiyi.InvalidArgumentError, match="YAML"):
        translator.translate_file("a.yml", "fr", content=b"a: b")


def test_an_incomplete_file_is_raised_with_its_bytes(translator, upstream):
    upstream.model = lambda call: "" if "two" in call.source else upper(call)
    with pytest.raises(xiyi.IncompleteFileError, match="line 3") as raised:
        translator.translate_file("a.md", "fr", content=b"one\r\n\rtwo\n")
    made = pickle.loads(pickle.dumps(raised.value)).file
    assert made.content == b"ONE\r\n\rtwo\n"
    assert [(note.kind, note.place) for note in made.notes] == [("untranslated", "line 3")]


def test_xml_as_a_text_keeps_its_dialects_rules(translator, upstream):
    upstream.model = lambda _call: "l'eau"
    resources = '<resources><bool name="a">true</bool><string name="b">water</string></resources>'
    made = translator.translate(resources, "fr", markup="xml")
    assert made.translation == resources.replace("water", "l\\'eau")


def test_a_folder_sends_only_what_has_changed(translator, tmp_path):
    source, output = tmp_path / "docs", tmp_path / "fr"
    source.mkdir()
    for name in ("a.md", "b.md", "notes.md"):
        (source / name).write_text("one\n\ntwo\n")

    def run():
        return translator.translate_folder(source, output, "fr", exclude=["notes.*"])

    assert sum(entry.passages_sent for entry in run()) == 2
    (source / "b.md").write_text("one\n\nthree\n")
    assert [(entry.outcome, entry.passages_sent) for entry in run()] == [
        ("unchanged", 0),
        ("translated", 1),
        ("unchanged", 0),
    ]
    (source / "c.xml").write_text("<a>")
    with pytest.raises(xiyi.BatchError, match=r"1 of 4 files failed; c\.xml"):
        run()
    assert [(output / name).read_text() for name in ("b.md", "notes.md")] == [
        "ONE\n\nTHREE\n",
        "one\n\ntwo\n",
    ]
