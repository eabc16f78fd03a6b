"""pandas frames and Arrow tables. The server's tests hold a Client to the same answers."""

import asyncio
import json
import subprocess
import sys
from dataclasses import make_dataclass
from typing import Literal

import pandas as pd
import pyarrow as pa
import pytest

import xiyi

TEXTS = ["周三在三楼开会，订单A123456退三十元", "明天线上复盘", "快递三天还没揽收"]
SEVERAL = "判断紧急程度（高/中/低）和情绪（正面/负面），再提取订单号"
KINDS = xiyi.Task.from_classes("物流>丢件,物流>延误,售后>退货,售后>换货")
MEETINGS = {"会议": {"日期": None}, "金额": None}
ALL = {"threshold": 0, "top": 2}


def cells(table):
    """By column, with None for what is missing."""
    if isinstance(table, pd.DataFrame):
        return table.astype(object).where(table.notna(), None).to_dict("list")
    return table.to_pydict()


@pytest.fixture(params=[pd.DataFrame, pa.table], ids=["pandas", "arrow"])
def make(request):
    return request.param


@pytest.fixture(scope="module")
def named(tiny_settings, tmp_path_factory):
    tasks = {"kind": {"schema": KINDS.to_dict()}, "triage": {"task": SEVERAL}}
    (file := tmp_path_factory.mktemp("named") / "tasks.json").write_text(
        json.dumps({"tasks": tasks})
    )
    return xiyi.Analyzer(**tiny_settings, tasks=file, limits={"max_text_bytes": 200})


def test_a_classification_adds_its_levels_and_its_confidence(analyzer, make):
    table = make({"Text": TEXTS})
    out = analyzer.extract_table(table, KINDS)
    best = [one[0] for one in analyzer.extract_batch(TEXTS, KINDS)]
    assert type(out) is type(table) and list(cells(table)) == ["Text"]
    assert list(cells(out).items()) == [
        ("Text", TEXTS),
        ("label", [one.type for one in best]),
        ("label 2", [one.children[0].type for one in best]),
        ("label confidence", [round(o.confidence * o.children[0].confidence, 4) for o in best]),
        ("error", [None] * 3),
    ]


def test_several_classes_stay_in_step(analyzer, make):
    task = xiyi.Task.from_classes("甲,乙>丙", multi=True)
    out = cells(analyzer.extract_table(make({"text": TEXTS[:1]}), task, threshold=0))
    assert set(zip(out["label"][0], out["label 2"][0], strict=True)) == {("甲", None), ("乙", "丙")}
    assert len(out["label confidence"][0]) == 2


def test_spans_and_their_children_explode_together(analyzer):
    options = {**ALL, "today": "2025-10-14"}
    out = analyzer.extract_table(pd.DataFrame({"text": TEXTS}), MEETINGS, **options)
    nested = ["会议", "会议.日期", "会议.日期_value"]
    assert list(out) == ["text", *nested, "金额", "金额_value", "金额_currency", "error"]
    expected = [
        [row, span.text, [day.text for day in span.children], [day.value for day in span.children]]
        for row, analysis in enumerate(analyzer.extract_batch(TEXTS, MEETINGS, **options))
        for span in analysis
        if span.type == "会议"
    ]
    exploded = out.explode(nested).dropna(subset="会议")[nested]
    assert exploded.reset_index().to_numpy().tolist() == expected
    assert any(values for *_, values in expected)


def test_a_value_counts_from_its_rows_day(analyzer, make):
    texts, days = ["明天"] * 3 + ["三十元"], ["2024-09-18 10:00", None, "某天", None]
    table = make({"text": texts, "sent": days})
    task = {"日期": None, "金额": None}
    out = cells(analyzer.extract_table(table, task, today_column="sent", threshold=0))
    assert [days and days[0] for days in out["日期_value"][:3]] == ["2024-09-19", None, None]
    assert (out["金额_value"][3][0], out["金额_currency"][3][0]) == ("30", "CNY")
    assert out["error"][:2] == [None, None] and "today" in out["error"][2]


def test_a_list_of_turns_gives_speakers(analyzer, make):
    table = make({"turns": [[{"speaker": "客户", "text": "退三十元", "time": "10:02"}]]})
    out = cells(analyzer.extract_table(table, {"金额": None}, conversation=True, threshold=0))
    assert (out["金额_speaker"], out["金额_time"]) == ([["客户"]], [["10:02"]])


FORM = make_dataclass("Form", [("mood", Literal["好", "坏"]), ("place", str | None)])
GRADES = ["紧急程度", "紧急程度 置信度", "情绪", "情绪 置信度"]


@pytest.mark.parametrize(
    ("asked", "added"),
    [
        ({"task": "判断紧急程度（高/中/低）"}, ["label", "label confidence"]),
        ({"task": SEVERAL}, [*GRADES, "订单号", "订单号_value"]),
        ({"task": "kind"}, ["kind", "kind 2", "kind confidence"]),
        ({"task": "triage"}, [*(f"triage/{name}" for name in GRADES), "订单号", "订单号_value"]),
        ({"task": FORM}, ["mood", "mood confidence", "place"]),
        ({"task": {"类型": KINDS}}, ["类型", "类型 2", "类型 置信度"]),
        (
            {"tasks": {"t": "triage", "k": "kind", "a": ["地点"], "b": "提取地点"}},
            [*(f"t/{name}" for name in GRADES), "订单号", "订单号_value"]
            + ["k", "k 2", "k confidence", "地点", "地点_2"],
        ),
    ],
)
def test_each_form_of_task_has_its_columns_with_or_without_rows(named, asked, added):
    table = pa.table({"text": TEXTS})
    out = named.extract_table(table, **asked)
    assert out.column_names == ["text", *added, "error"] and out["error"].null_count == 3
    assert named.extract_table(table[:0], **asked).schema == out.schema
    frame = named.extract_table(table.to_pandas(), **asked)
    assert cells(frame) == cells(out)
    assert named.extract_table(table.to_pandas()[:0], **asked).dtypes.equals(frame.dtypes)


def test_each_question_gets_its_own_answers(named):
    answers = named.extract_batch(TEXTS, SEVERAL)
    for task, prefix in ((SEVERAL, ""), ("triage", "triage/")):
        out = named.extract_table(pd.DataFrame({"text": TEXTS}), task)
        for name in ("紧急程度", "情绪"):
            assert list(out[prefix + name]) == [one.tasks[name].label for one in answers]


def test_a_frame_keeps_all_that_it_had(analyzer):
    frame = pd.DataFrame(
        {
            "id": pd.array([1, None, 3], "Int64"),
            "text": pd.Categorical(TEXTS),
            "Label": ["a", "b", "c"],
            "error": [1.5, None, 0],
            7: pd.to_datetime(["2025-01-01"] * 3),
        }
    ).set_axis(pd.MultiIndex.from_tuples([("z", 1), ("a", 2), ("z", 1)], names=["k", "n"]))
    frame.insert(0, 7, "twice", allow_duplicates=True)
    frame.attrs["source"] = "tickets"
    before = frame.copy()
    out = analyzer.extract_table(frame, KINDS)
    pd.testing.assert_frame_equal(frame, before)
    pd.testing.assert_frame_equal(out.iloc[:, :6], before)
    assert list(out)[6:] == ["label_2", "label_2 2", "label_2 confidence", "error_2"]
    assert list(out["label_2"]) == [one.label for one in analyzer.extract_batch(TEXTS, KINDS)]
    assert out.attrs == frame.attrs

    headed = pd.DataFrame({("ticket", "body"): TEXTS, ("label", "old"): TEXTS})
    assert "label_2" in analyzer.extract_table(headed, KINDS, column=("ticket", "body"))


def test_an_arrow_table_keeps_its_schema(analyzer):
    part = pa.table({"text": pa.array(TEXTS).dictionary_encode()}, metadata={"source": "tickets"})
    table = pa.concat_tables([part, part])
    out = analyzer.extract_table(table, KINDS)
    assert out.select(["text"]).equals(table, check_metadata=True)
    batch = analyzer.extract_table(part.to_batches()[0], KINDS)
    assert isinstance(batch, pa.RecordBatch) and cells(batch) == cells(out[3:])


def test_columns_are_joined_without_their_empty_cells(analyzer, make):
    table = make({"标题": ["退款", None, " ", None], "正文": [*TEXTS, None]})
    out = cells(analyzer.extract_table(table, KINDS, column=["标题", "正文"]))
    joined = make({"text": ["退款\n" + TEXTS[0], *TEXTS[1:], None]})
    assert (
        out["label confidence"] == cells(analyzer.extract_table(joined, KINDS))["label confidence"]
    )
    assert out["error"] == [None, None, None, "there is no text in 标题, 正文"]


def test_a_bad_row_harms_no_other(named):
    bad = [None, float("nan"), pd.NA, pd.NaT, 12, b"bytes", [1, 2], "长" * 100]
    out = named.extract_table(pd.DataFrame({"text": [TEXTS[0], *bad, "", TEXTS[1]]}), SEVERAL)
    alone = named.extract_table(pd.DataFrame({"text": TEXTS[:2]}), SEVERAL)
    assert cells(out.iloc[[0, -1]]) == cells(alone)
    assert list(out["error"].notna()) == [False, *[True] * len(bad), False, False]
    assert out.iloc[1:-2, 1:-1].isna().all(axis=None)
    assert "not int" in out["error"][5] and "200" in out["error"][8]
    assert out["订单号"].iloc[-2] == [] and pd.isna(out["情绪"].iloc[-2])


@pytest.mark.filterwarnings("ignore:examples left out for having over 200 bytes")
def test_a_corrected_output_is_a_table_of_examples(named, make):
    texts = [*TEXTS, None, "长" * 100]
    table = make({"标题": ["工单"] * 3 + [None] * 2, "正文": texts, "类型": ["旧"] * 5})
    asked = {"tasks": {"类型": KINDS, "t": SEVERAL}, "column": ["标题", "正文"]}
    corrected = cells(named.extract_table(table, **asked))
    corrected["类型_2"][:3] = ["售后", "物流", "售后"]
    corrected["类型_2 2"][:3] = ["换货", "丢件", "退货"]
    corrected["t/情绪"][:3] = ["正面", "负面", "正面"]
    del corrected["t/紧急程度"]
    out = cells(named.extract_table(table, **asked, examples=make(corrected), nearest=1))
    for name in ("类型_2", "类型_2 2", "t/情绪"):
        assert out[name] == corrected[name]
    assert out["t/情绪 answered_by"] == ["example"] * 3 + [None] * 2
    assert json.loads(out["t/情绪 nearest"][0])[0]["labels"] == ["正面"]
    assert "t/紧急程度 answered_by" not in out


def test_examples_may_have_the_usual_columns_or_a_workbooks_cells(analyzer, make):
    table, examples = make({"正文": TEXTS}), make({"内容": TEXTS[:2], "类别": ["售后>换货", None]})
    out = cells(analyzer.extract_table(table, KINDS, column="正文", examples=examples))
    assert (out["label 2"][0], out["answered_by"]) == ("换货", ["example", "model", "model"])
    assert analyzer.extract(TEXTS[0], KINDS, examples=examples).answered_by == "example"
    assert analyzer.extract(TEXTS[0], KINDS, examples=examples["内容"]).answered_by == "model"

    task = xiyi.Task.from_classes("甲,乙>丙,乙>丁", multi=True)
    examples = make({"正文": TEXTS[:1], "label": ["甲；乙"], "label 2": ["；丁"]})
    out = cells(analyzer.extract_table(table, task, column="正文", examples=examples))
    assert set(zip(out["label"][0], out["label 2"][0], strict=True)) == {("甲", None), ("乙", "丁")}


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({}, "either a task"),
        ({"task": KINDS, "tasks": {"a": KINDS}}, "either a task"),
        ({"tasks": ["kind"]}, "map names"),
        ({"task": "absent"}, "absent"),
        ({"task": KINDS, "column": "body"}, 'no column "body"'),
        ({"task": KINDS, "column": []}, "empty list"),
        ({"task": KINDS, "threshold": 7}, "threshold"),
        ({"task": KINDS, "today": "now", "today_column": "text"}, "not both"),
        ({"task": SEVERAL, "examples": [("文", "高")]}, "a column for each"),
        ({"task": SEVERAL, "examples": pa.table({"text": ["文"], "label": ["高"]})}, "named after"),
    ],
)
def test_a_wrong_call_is_raised_even_without_rows(named, asked, cause):
    with pytest.raises(xiyi.InvalidArgumentError, match=cause):
        named.extract_table(pd.DataFrame({"text": []}), **asked)


def test_only_a_table_is_taken(analyzer):
    with pytest.raises(xiyi.InvalidArgumentError, match="not Series"):
        analyzer.extract_table(pd.Series(TEXTS), KINDS)


def test_a_timeout_is_for_the_whole_table(analyzer):
    table = pa.table({"text": TEXTS * 1000})
    out = cells(analyzer.extract_table(table, tasks={"a": KINDS, "b": KINDS}, timeout=0.05))
    assert "deadline" in out["error"][-1] and out["b"][100:] == [None] * 2900


def test_an_await_gives_the_same_and_can_be_cancelled(analyzer, monkeypatch):
    table = pa.table({"text": TEXTS})
    expected = analyzer.extract_table(table, SEVERAL)
    assert asyncio.run(analyzer.aextract_table(table, SEVERAL)).equals(expected)

    answers, read = [], xiyi.Analysis._from_outcome
    monkeypatch.setattr(
        xiyi.Analysis, "_from_outcome", lambda *one: answers.append(1) or read(*one)
    )

    async def leave():
        work = asyncio.ensure_future(analyzer.aextract_table(pa.table({"text": many}), KINDS))
        while not answers and not work.done():
            await asyncio.sleep(0.001)
        work.cancel()

    many = TEXTS * 10_000
    asyncio.run(leave())  # It waits for the thread.
    assert 0 < len(answers) < len(many)


def test_neither_library_is_imported_for_the_other(tiny_settings):
    program = f"""
import sys, xiyi
analyzer = xiyi.Analyzer(**{ {key: str(value) for key, value in tiny_settings.items()} })
analyzer.classify("文", "甲,乙", examples=[("字", "甲")])
assert not {{"pandas", "pyarrow", "numpy"}} & set(sys.modules)
sys.modules["pyarrow"] = None
import pandas
assert len(analyzer.extract_table(pandas.DataFrame({{"text": ["文"]}}), ["地点"]).columns) == 3
"""
    subprocess.run([sys.executable, "-c", program], check=True, timeout=120)
