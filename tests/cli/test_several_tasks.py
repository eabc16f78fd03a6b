"""Several tasks in one pass, and inputs of several sheets, columns and files."""

import csv
import io
import json

import openpyxl
import pytest
from conftest import parse_lines
from test_command import on_terminal
from upstream import Upstream, opinion

TEXTS = ["张三明天在北京核对库存", "商品没收到，申请退款", ""]
TASKS = {
    "类别": {"labels": "物流>快递,物流>没收到,退款"},
    "人物": {"schema": {"人名": {"时间": None}, "地点": None}, "threshold": 0.1},
    "情绪": {"labels": "正面,负面", "top": 2},
}
ALONE = {
    "类别": ("classify", "--labels", TASKS["类别"]["labels"]),
    "人物": ("extract", "--schema", json.dumps(TASKS["人物"]["schema"]), "--threshold", "0.1"),
    "情绪": ("classify", "--labels", "正面,负面", "--top", "2"),
}
ALL = ("extract", "--tasks", "tasks.json", "--input", "in.jsonl")


def save_tasks(folder, tasks):
    (folder / "tasks.json").write_text(json.dumps({"tasks": tasks}))


def table(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline="")))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_tasks(tmp_path, TASKS)
    (tmp_path / "in.jsonl").write_text("".join(json.dumps({"text": t}) + "\n" for t in TEXTS))
    return tmp_path


def test_each_task_answers_as_it_does_alone(xiyi):
    rows = xiyi.rows(*ALL)
    cells = table(xiyi.run(*ALL, "--format", "csv")[0])
    assert [list(row) for row in rows] == [["text", "tasks"]] * 3
    assert list(rows[0]["tasks"]) == list(TASKS)
    for name, line in ALONE.items():
        alone = [row["results"] for row in xiyi.rows(*line, "--input", "in.jsonl")]
        assert any(alone)
        assert [row["tasks"][name]["results"] for row in rows] == alone
        assert [json.loads(row[f"{name} results"]) for row in cells] == alone
    assert list(cells[0]) == [
        *("text", "other_fields", "类别", "类别 2", "类别 置信度", "类别 原判", "类别 results"),
        *("人物 人名", "人物 地点", "人物 results"),
        *("情绪", "情绪 置信度", "情绪 原判", "情绪 results", "已核对", "error"),
    ]
    assert cells[0]["类别"] == rows[0]["tasks"]["类别"]["results"][0]["type"]
    shown = on_terminal(xiyi, "extract", "--tasks", "tasks.json", TEXTS[0])
    assert [shown.count(f"[{name}]") for name in TASKS] == [1, 1, 1]


def test_a_description_of_several_questions_runs_them_all(xiyi):
    words = "判断紧急程度（高/中/低）和情绪（正面/负面），再提取订单号"
    (row,) = xiyi.rows("extract", TEXTS[1], "--task", words)
    assert list(row["tasks"]) == ["紧急程度", "情绪", "订单号"]
    assert row["tasks"]["情绪"]["results"][0]["type"] in ("正面", "负面")
    assert xiyi.rows("classify", TEXTS[1], "--task", words) == [row]


def test_the_command_line_overrules_the_file(xiyi, folder):
    (row,) = xiyi.rows("extract", "--tasks", "tasks.json", TEXTS[0], "--top", "1")
    assert len(row["tasks"]["情绪"]["results"]) == 1
    save_tasks(folder, {"情绪": TASKS["情绪"]})
    assert list(xiyi.rows(*ALL)[0]["tasks"]) == ["情绪"]


def test_each_classification_learns_from_the_column_of_its_name(xiyi, folder):
    (folder / "known.csv").write_text(
        f"text,情绪,类别\n{TEXTS[0]},正面,\n{TEXTS[1]},负面,物流>没收到\n"
    )
    out, told = xiyi.run(*ALL, "--examples", "known.csv")
    assert "examples of 类别: 1 labelled" in told and "examples of 情绪: 2 labelled" in told
    first, second, _ = (row["tasks"] for row in parse_lines(out))
    assert (first["类别"]["answered_by"], second["类别"]["answered_by"]) == ("model", "example")
    assert [row["情绪"]["results"][0]["type"] for row in (first, second)] == ["正面", "负面"]
    assert "answered_by" not in first["人物"]

    (folder / "sub").mkdir()
    own = {"examples": "../known.csv"}
    save_tasks(
        folder / "sub", {n: task | own if "labels" in task else task for n, task in TASKS.items()}
    )
    assert xiyi.rows("extract", "--tasks", "sub/tasks.json", *ALL[3:]) == parse_lines(out)
    refused = xiyi.run(
        "extract", "--tasks", "sub/tasks.json", *ALL[3:], "--output", "known.csv", status=2
    )
    assert "a file of examples" in refused[1]


def test_only_the_corrections_in_a_table_of_several_tasks_teach(xiyi, folder):
    rows = table(xiyi.run(*ALL, "--top", "1", "--format", "csv")[0])
    rows[0]["情绪"] = "负面" if rows[0]["情绪"] == "正面" else "正面"
    with (folder / "corrected.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    told = xiyi.run(*ALL, "--examples", "corrected.csv")[1]
    assert (
        "examples of 类别: 0 labelled" in told
        and "examples of 情绪: 2 labelled (1 by a model)" in told
    )


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv"])
def test_a_failed_task_keeps_the_others_answers_and_is_tried_again(xiyi, folder, name):
    save_tasks(folder, TASKS | {"人物": TASKS["人物"] | {"threshold": 0}})
    (folder / "few.json").write_text('{"limits":{"max_spans":1}}')
    told = xiyi.run(*ALL, "--output", name, "--config", "few.json", status=1)[1]
    assert "line 1: 人物: " in told
    data = (folder / name).read_bytes()
    if name.endswith("csv"):
        row = table(data)[0]
        assert row["error"].startswith("人物: ") and row["类别"] and not row["人物 results"]
    else:
        tasks = parse_lines(data)[0]["tasks"]
        assert "max_spans" in tasks["人物"]["error"] and tasks["类别"]["results"]

    xiyi.run(*ALL, "--output", name, "--resume")
    xiyi.run(*ALL, "--output", f"whole-{name}")
    assert (folder / name).read_bytes() == (folder / f"whole-{name}").read_bytes()
    save_tasks(folder, TASKS)
    told = xiyi.run(*ALL, "--output", name, "--resume", status=2)[1]
    assert "--threshold of task 2 was 0.0 and is now 0.1" in told


def test_only_the_tasks_that_ask_send_texts_to_the_upstream(xiyi, folder):
    save_tasks(folder, {"类别": TASKS["类别"], "情绪": {"labels": "正面,负面", "ask_below": 1}})
    with Upstream(opinion({"label": "负面"})) as upstream:
        tasks = xiyi.rows(*ALL, "--upstream", upstream.url)[0]["tasks"]
    assert tasks["情绪"]["answered_by"] == "upstream" and "answered_by" not in tasks["类别"]


def test_all_sheets_and_several_columns(xiyi, folder):
    book = openpyxl.Workbook()
    book.active.title = "一月"
    for row in (("标题", "正文"), ("退款", "商品没收到")):
        book.active.append(row)
    second = book.create_sheet("二月")
    for row in (("正文", "渠道", "标题"), ("快递", "电话", "问题")):
        second.append(row)
    book.save("in.xlsx")
    line = (*ALONE["类别"], "--input", "in.xlsx", "--all-sheets")
    rows = xiyi.rows(*line, "--column", "标题", "--column", "正文")
    assert [(row["sheet"], row["text"]) for row in rows] == [
        ("一月", "退款\n商品没收到"),
        ("二月", "问题\n快递"),
    ]
    cells = table(xiyi.run(*line, "--column", "标题,正文", "--format", "csv")[0])
    assert [(row["sheet"], row["渠道"]) for row in cells] == [("一月", ""), ("二月", "电话")]
    assert "== 二月 ==" in on_terminal(xiyi, *line, "--column", "正文")
    kept = ("mask", "--input", "in.xlsx", "--column", "标题,正文", "--keep", "正文")
    assert "--keep cannot name 正文" in xiyi.run(*kept, status=2)[1]


def test_documents_are_a_row_each(xiyi, folder):
    (folder / "notes").mkdir()
    (folder / "notes/a.txt").write_text(f"{TEXTS[0]}\n{TEXTS[1]}")
    (folder / "notes/b.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\n张三：明天在北京\n")
    (folder / "notes/c.docx").write_text("no zip")
    out, told = xiyi.run(*ALONE["人物"], "--input", "notes", status=1)
    first, second, third = parse_lines(out)
    assert (first["file"], first["text"]) == ("a.txt", f"{TEXTS[0]}\n{TEXTS[1]}")
    assert second["results"] == xiyi.rows(*ALONE["人物"], "--input", "notes/b.srt")[0]["results"]
    assert "error" in third and "xiyi: c.docx: " in told
    two = xiyi.rows("tokenize", "--input", "notes/b.srt", "notes/a.txt")
    assert [row["file"] for row in two] == ["notes/b.srt", "notes/a.txt"]
    (folder / "notes").rename(folder / "[2025]")
    assert len(xiyi.rows("tokenize", "--input", "[2025]", status=1)) == 3


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((*ALL, "--format", "rex"), "one task"),
        ((*ALL, "--task", "提取人名"), "--tasks"),
        ((*ALL, "--output", "tasks.json"), "the file of named tasks"),
        ((*ALL, "--nearest", "1"), "--examples"),
        ((*ALL, "--upstream", "http://localhost:1", "--save-examples", "a.jsonl"), "one task"),
        (("extract", "x", "--tasks", "none.json"), "none.json"),
        ((*ALONE["类别"], "--input", ".", "--output", "out.txt"), "of the input folder"),
        (("mask", "--input", "."), "mask reads one file"),
        (("mask", "--input", "a.txt", "b.txt"), "mask reads one file"),
        (("tokenize", "x", "--output", "out.xlsx"), "embed and rerank write"),
    ],
)
def test_wrong_calls(xiyi, arguments, cause):
    assert cause in xiyi.run(*arguments, status=2)[1]
