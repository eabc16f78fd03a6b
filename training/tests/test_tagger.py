from random import Random

import pytest
import torch
from conftest import CPU, ROOT, train

from xiyi_training.adapter import Adapter
from xiyi_training.base import Base
from xiyi_training.descriptions import ROLES, Varier, read_description, read_descriptions
from xiyi_training.products import freeze_in_fp32
from xiyi_training.prompts import Prompter
from xiyi_training.rows import DataError
from xiyi_training.tagger import FIRST_INSIDE, TAGS, Tagger, prompt_of

DATA = ROOT / "training/data/descriptions"


@pytest.mark.parametrize("row", ["{z|甲}", "{f|甲", "{f| 甲}", "{f|{c|甲}}", "{f|甲\\n乙}"])
def test_faulty_markup_is_refused(row):
    with pytest.raises(DataError):
        read_description(row)


def test_varied_rows_keep_their_marks():
    rows = read_descriptions(DATA / "train")
    vary, names = Varier(rows, Random(0)), {r.text[m.start : m.end] for r in rows for m in r.marks}
    for row in rows:
        varied = vary(row)
        assert [mark.role for mark in varied.marks] == [mark.role for mark in row.marks]
        assert {varied.text[mark.start : mark.end] for mark in varied.marks} <= names


def test_each_character_and_line_break_has_a_tag(tiny):
    prompt = prompt_of(read_description("的{c|商品}\\n  {c2|甲}"), Prompter(tiny))
    assert prompt.tags[:2] == [0, 1 + ROLES.index("c")]
    assert prompt.tags[2] >= FIRST_INSIDE
    assert prompt.tags[3:] == [0, 1 + ROLES.index("c2")]


def test_the_loss_is_that_of_all_paths_whatever_the_batch(tiny):
    tagger, prompter = Tagger(Base.load(tiny, CPU), freeze_in_fp32, CPU, 0), Prompter(tiny)
    with torch.no_grad():
        for name in ("places", "transitions"):
            tagger.parameters[name].normal_(std=0.1, generator=torch.Generator().manual_seed(1))
    short, long = (prompt_of(read_description(r), prompter) for r in ("{f|甲乙}", "好的{c|甲}丙"))
    (first, second), steps = tagger.scores([short])[0], tagger.transitions()
    paths = (steps[0] + first)[:, None] + steps + second + steps[:, 0]
    assert paths.shape == (TAGS, TAGS)
    expected = paths.logsumexp((0, 1)) - paths[tuple(short.tags)]
    torch.testing.assert_close(tagger.loss([short, long]), expected + tagger.loss([long]))


def test_training_lowers_the_loss_and_can_be_continued(tiny, tmp_path):
    (tmp_path / "rows.txt").write_text("好的{f|甲乙}\n{c|丙}的{c|丁}\n" * 20)
    options = ("--model", tiny, "--precision", "fp32", "--step-tokens", 80, "--rate", 0.01)
    train("tagger", "--data", tmp_path, "--output", tmp_path / "tagger", *options)
    prompts = [prompt_of(row, Prompter(tiny)) for row in read_descriptions(tmp_path)[:2]]
    tagger = Tagger(Base.load(tiny, CPU), freeze_in_fp32, CPU, 0)
    untrained = tagger.loss(prompts)
    tagger.continue_from(Adapter.load(tmp_path / "tagger"))
    assert tagger.loss(prompts) < untrained / 3
