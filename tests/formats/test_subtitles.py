"""Translated subtitles, as pysubs2 and webvtt-py read them."""

import html
import re
from pathlib import Path

import pysubs2
import pytest
import webvtt
from conftest import Command
from upstream import TAG, Upstream, echo, upper, wreck_tags

ROOT = Path(__file__).parents[2]
SEEDS = [ROOT / "tests/fuzz/seeds" / f"subtitles.{kind}" for kind in ("srt", "vtt", "ass")]
CODE = re.compile(r"</?[a-z0-9][^<>]*>|\{\\p1\}[^{]*|\{[^}]*\}|\\[Nnh]")
HOSTILE = " 00:00:01,000 --> 00:00:02,000\n\n7\n<B> &AMP; {\\P1} \\N\n\nNOTE\n\n8"


def rewrite(call):
    return re.sub(r"[^\0-\x7f]", "X ", upper(call))


def wreck(call):
    return re.sub(r"[^\0-\x7f]", "X ", wreck_tags(call))


def hostile(call):
    return rewrite(call) + HOSTILE


def chinese(call):
    return "".join(TAG.findall(call.source)) + "我们明天一起坐船去对岸，不要迟到。"


def translate(path, model, folder, *options):
    """Returns the translation's path, and what the model was asked."""
    output = folder / f"out{path.suffix}"
    target = "zh" if model is chinese else "en"
    with Upstream(model) as upstream:
        command = Command("--to", target, "--upstream", upstream.url)
        # An echo of another language counts as incomplete, which still writes the whole file.
        process = command.start("translate", "--input", path, "--output", output, *options)
        errors = process.communicate(timeout=60)[1]
        assert process.returncode == 0 or model is echo, errors.decode()
    return output, [call.source for call in upstream.calls]


def cues_of(path):
    """Each cue's fields and its text, and what the file holds beside its cues."""
    if path.suffix == ".vtt":
        file = webvtt.read(path)
        cues = [((c.identifier, c.start, c.end, c.comments), c.raw_text) for c in file]
        return cues, [style.text for style in file.styles]
    file = pysubs2.load(path, keep_html_tags=True)
    cues = [
        ({**event.as_dict(), "text": None}, event.text) for event in file if not event.is_comment
    ]
    comments = [event.text for event in file if event.is_comment]
    return cues, (file.info, file.styles, file.fonts_opaque, comments)


def words_of(text):
    return html.unescape(CODE.sub(" ", text))


def fixed_codes(text):
    """Without line ends, and the pairs that may follow their words into another cue."""
    return [code for code in CODE.findall(text) if not re.match(r"</?[ib]>|\{\\i|\\N", code)]


@pytest.mark.parametrize("path", SEEDS, ids=lambda path: path.suffix)
def test_an_echo_gives_the_bytes_back(path, tmp_path):
    output, asked = translate(path, echo, tmp_path, "--bilingual")
    assert output.read_bytes() == path.read_bytes()
    assert not re.search(r"[{}\\&]\S|<[^/s ]|\d:\d|Ann|note|m 0", "\n".join(asked))


@pytest.mark.parametrize(
    "model",
    [hostile, *(pytest.param(m, marks=pytest.mark.slow) for m in (chinese, rewrite, wreck))],
)
@pytest.mark.parametrize("path", SEEDS, ids=lambda path: path.suffix)
@pytest.mark.filterwarnings("ignore:Possible missed subtitle")  # Of the times among the words.
def test_parsers_find_the_same_cues_with_new_words(path, model, tmp_path):
    before, rest = cues_of(path)
    after, rest_after = cues_of(translate(path, model, tmp_path)[0])
    assert [fields for fields, _ in after] == [fields for fields, _ in before]
    assert rest_after == rest
    for (_, source), (_, made) in zip(before, after, strict=True):
        assert fixed_codes(made) == fixed_codes(source)
        assert made.count("<i>") + made.count("<b>") == made.count("</i>") + made.count("</b>")
        assert made.count("{\\i1}") == made.count("{\\i0}")
        assert bool(re.search(r"\w", words_of(made))) == bool(source)
        assert not re.search("[a-z]|码头|港", words_of(made))


@pytest.mark.parametrize("path", SEEDS, ids=lambda path: path.suffix)
def test_bilingual_cues_end_with_their_own_source(path, tmp_path):
    def letters(text):
        return re.sub(r"\s", "", words_of(re.sub("<rt>.*?</rt>", "", text)))

    after = cues_of(translate(path, chinese, tmp_path, "--bilingual")[0])[0]
    for (_, source), (_, made) in zip(cues_of(path)[0], after, strict=True):
        assert letters(made).endswith(letters(source))
        assert len(letters(made)) > len(letters(source)) or not source


def test_the_shared_case_keeps_its_codes(tmp_path):
    path = ROOT.parent / "shared/cases/subtitle-codes/film.srt"
    if not path.exists():
        pytest.skip("needs ../shared/cases/subtitle-codes")
    output, asked = translate(path, upper, tmp_path)
    assert sorted(asked) == ["<s1>Where did you put</s1> the <s2>keys</s2>?", "Over there"]
    assert output.read_text() == re.sub(
        r"Where did you put|the |keys|Over|there", lambda words: words[0].upper(), path.read_text()
    )
