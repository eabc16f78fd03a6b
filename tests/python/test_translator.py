import asyncio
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


def test_a_local_model_gives_the_commands_words(tiny, request, tmp_path):
    local = xiyi.Translator(tiny / "hunyuan", cache_dir=tmp_path)
    command = type(request.getfixturevalue("xiyi"))(
        "--model", tiny / "hunyuan", XIYI_CACHE_DIR=tmp_path
    )
    (row,) = command.rows("translate", "你好。", "--to", "en")
    made = pickle.loads(pickle.dumps(local)).translate("你好。", "English")
    assert (str(made), made.source, made.target) == (row["translation"], "zh", "en")
    assert xiyi.Language("fr", "French", "法语") in local.languages()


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
