import json
from collections import Counter
from random import Random

import pytest
from conftest import ROOT

from xiyi_training.export import labelled_rows
from xiyi_training.mixture import Varier, draw, read_folders
from xiyi_training.prompts import Edge, Prompter
from xiyi_training.rows import DataError
from xiyi_training.tables import read_table
from xiyi_training.written import read_written, strip_marks

DATA = ROOT / "training/data"


@pytest.fixture
def example(tmp_path):
    """The one in the format's documentation, as Notepad saves it."""
    text = (DATA / "README.md").read_text().split("```toml")[1].split("```")[0]
    path = tmp_path / "example.toml"
    path.write_text("\ufeff" + text, newline="\r\n")
    return path


def words(row):
    return {k.names[0]: [row.text[s:e] for s, e in spans] for k, spans in row.spans.items()}


def test_the_documented_format(example):
    source = read_written(example)
    (rows,) = source.span_tasks
    assert [words(row) for row in rows] == [
        {"故障现象": ["门禁刷不开"], "任务": ["请老韩今天下午去换读卡器"]},
        {"执行人": ["老韩"], "期限": ["今天下午"]},
        {"任务": ["水箱要再清洗一次"]},
        {"执行人": ["小葛"]},
        {},
    ]
    assert rows[3].ancestors[-1].text == "水箱要再清洗一次"
    loan, other = source.class_tasks[0]
    assert (loan.true[0].examples, other.true) == (("续借", "逾期", "预约"), ())


def test_export_keeps_parents_and_adds_a_catch_all(example):
    _, other, nested, *_ = labelled_rows(example)
    assert other["label"] == other["schema"]["labels"][-1]["name"]
    assert [span["parent"] for span in nested["spans"]] == [None, None, 1, 1]


def test_every_faulty_row_is_named(example):
    text = example.read_text().replace("{故障现象|", "{故障|").replace("- |", "餐饮 |")
    example.write_text(text)
    with pytest.raises(DataError, match="(?s)故障 is not a label.*餐饮"):
        read_written(example)


def test_any_markup_is_read_or_refused():
    random, read = Random(1), 0
    for _ in range(10_000):
        row = "".join(random.choices(["{a|", "{b#1|", "}", "{", "|", "字", "字", " "], k=5))
        try:
            text, marks = strip_marks(row)
        except DataError:
            continue
        read += len(marks)
        assert not set(text) & set("{}")
        assert all(0 <= mark.start < mark.end <= len(text) for mark in marks)
    assert read > 50


def test_a_faulty_line_of_json_is_named(tmp_path):
    rows = [{"text": "甲乙", "labels": {"a": [[0, end]]}} for end in (2, 3)]
    (tmp_path / "x.jsonl").write_text("\n".join(map(json.dumps, rows)))
    with pytest.raises(DataError, match="line 2: a span lies outside"):
        read_table(tmp_path / "x.jsonl")


def test_the_projects_rows_are_sound_and_no_long_text_is_in_two_splits():
    splits = Counter()
    for split in ("train", "dev", "unseen"):
        tasks = [t for s in read_folders([DATA / split]) for t in s.span_tasks + s.class_tasks]
        splits.update({row.text for task in tasks for row in task if len(row.text) > 12})
    assert set(splits.values()) == {1}


def test_no_row_comes_twice_before_all_have_come():
    drawn = Counter(row for row, _ in draw([[1, 2], [3, 4]], 1.5, Random(0)))
    assert sorted(drawn.values()) == [1, 1, 2, 2]


def test_an_edge_inside_a_token_becomes_a_trim(tiny):
    prompt = Prompter(tiny).for_spans("商品的退款", [("a", [(1, 4)])])
    first, _, last = prompt.edge_tokens
    assert prompt.answers == [[(Edge(first, 1), Edge(last, 1))]]


def test_joined_rows_keep_their_spans(example, tiny):
    (task,) = read_written(example).span_tasks
    joined = Varier(Prompter(tiny), Random(2), False).fill_window(task[4], task * 3)
    assert joined.spans
    for name, found in words(joined).items():
        assert set(found) <= {span for row in task for span in words(row).get(name, [])}
