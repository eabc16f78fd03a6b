"""--output FILE.xlsx with the tiny model, read back with openpyxl."""

import json
import signal
import stat
import threading
import time
import zipfile
from collections import Counter
from datetime import datetime

import openpyxl
import pytest
from upstream import Upstream, opinion

TASKS = {
    "类别": {"labels": "物流>快递,物流>没收到,退款"},
    "人物": {"schema": {"人名": {"时间": None}, "地点": None}, "threshold": 0.1},
}
ID = "110101199003074518"
HEADER = ["编号", "日期", "内容", "金额", "加急"]
SHEETS = {
    "一月": [
        ["工单导出"],
        [],
        HEADER,
        [ID, datetime(2025, 1, 2), "张三明天在北京核对库存", 0.1 + 0.2, True],
        ["007", datetime(2025, 1, 3, 9, 30), "商品没收到，申请退款", 12, False],
    ],
    "汇总": [["自己的表"], [5]],
    "二月": [HEADER, ["http://a.example", None, "请李四负责上海的会议", None, None]],
}
READ = ("--tasks", "tasks.json", "--column", "内容", "--all-sheets")
RUN = ("extract", *READ, "--input", "in.xlsx", "--output", "out.xlsx")
CLASSIFY = ("classify", "--labels", "物流,退款")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tasks.json").write_text(json.dumps({"tasks": TASKS}))
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in SHEETS.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book["一月"].merge_cells("A1:E1")
    book["一月"]["D5"].number_format = "#,##0.00"
    book["一月"].column_dimensions["A"].width = 25
    book.save("in.xlsx")
    return tmp_path


def records(sheet, header_row=1):
    """Each row's cells, by their columns' names."""
    header, *rows = sheet.iter_rows(min_row=header_row)
    return [{name.value: cell for name, cell in zip(header, row, strict=True)} for row in rows]


def data_rows(book):
    return records(book["一月"], 3) + records(book["二月"])


def values(path):
    return {sheet.title: list(sheet.values) for sheet in openpyxl.load_workbook(path)}


def visible(folder):
    return sorted(path.name for path in folder.glob("out*"))


def test_the_input_is_kept_with_the_kinds_of_its_cells(xiyi, folder):
    xiyi.run(*RUN)
    assert visible(folder) == ["out.xlsx"]
    book = openpyxl.load_workbook("out.xlsx")
    assert book.sheetnames == [*SHEETS, "人名", "汇总 (2)"]
    for original in openpyxl.load_workbook("in.xlsx"):
        for cell in (
            cell for row in original.iter_rows() for cell in row if cell.value is not None
        ):
            copy = book[original.title][cell.coordinate]
            assert (copy.value, copy.data_type) == (cell.value, cell.data_type)
    sheet = book["一月"]
    assert sheet["D5"].number_format == "#,##0.00" and sheet["A4"].number_format == "@"
    assert sheet.column_dimensions["A"].width == 25 and str(sheet.merged_cells) == "A1:E1"
    assert sheet.freeze_panes == "A4"
    assert sheet.auto_filter.ref == f"A3:{sheet.cell(5, sheet.max_column).coordinate}"


def test_the_cells_are_the_answers(xiyi):
    xiyi.run(*RUN)
    answers = [row["tasks"] for row in xiyi.rows(*RUN[:-2])]
    book = openpyxl.load_workbook("out.xlsx")
    people = []
    for row, answer in zip(data_rows(book), answers, strict=True):
        (top,) = answer["类别"]["results"]
        (sub,) = top.get("children", [{"type": None, "confidence": 1}])
        confidence = top["confidence"] * sub["confidence"]
        assert (row["类别"].value, row["类别 2"].value) == (top["type"], sub["type"])
        assert row["类别 置信度"].value == pytest.approx(confidence, abs=1e-4)
        assert (row["类别 置信度"].fill.fill_type == "solid") == (confidence < 0.7)
        own = [span for span in answer["人物"]["results"] if span["type"] == "人名"]
        assert (row["人名"].value or "") == "；".join(span["text"] for span in own)
        source = row["人名"].parent.title, row["人名"].row, row["编号"].value
        people += [(span["text"], *source) for span in own]
    names = ("人名", "来源工作表", "来源行", "编号")
    assert people and [tuple(r[n].value for n in names) for r in records(book["人名"])] == people

    sheet = book["一月"]
    assert sheet.column_dimensions[data_rows(book)[0]["类别 原判"].column_letter].hidden
    lists = {str(rule.sqref): rule.formula1 for rule in sheet.data_validations.dataValidation}
    assert (lists["F4:F5"], lists["G4:G5"]) == ('"物流,退款"', '"快递,没收到"')
    lines = [row[:3] for row in book["汇总 (2)"].values]
    for name, count in Counter(row["类别"].value for row in data_rows(book)).items():
        assert (name, count, pytest.approx(count / 3)) in lines
    assert any("charts/chart" in name for name in zipfile.ZipFile("out.xlsx").namelist())


def test_nothing_becomes_a_formula_or_a_link(xiyi, folder):
    texts = ["=1+1", "+A1", "@SUM(1)", "{=1}", "http://a.example", '=HYPERLINK("x")']
    (folder / "in.txt").write_text("\n".join(texts))
    (folder / "tasks.json").write_text(json.dumps({"tasks": {"=A1": {"labels": ["=B1", "=B2"]}}}))
    xiyi.run("extract", "--tasks", "tasks.json", "--input", "in.txt", "--output", "out.xlsx")
    book = openpyxl.load_workbook("out.xlsx")
    assert book.sheetnames == ["Results", "Summary"]
    assert [row["text"].value for row in records(book["Results"])] == texts
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert not any(cell.data_type == "f" or cell.hyperlink for cell in cells)


def test_many_classes_are_listed_in_a_hidden_column(xiyi):
    classes = [f"第{number}类问题" for number in range(60)]
    xiyi.run("classify", "商品", "--labels", ",".join(classes), "--output", "out.xlsx")
    book = openpyxl.load_workbook("out.xlsx")
    sheet, cells = book["结果"].data_validations.dataValidation[0].formula1.split("!")
    assert [cell.value for (cell,) in book[sheet.strip("'")][cells.replace("$", "")]] == classes


@pytest.mark.parametrize(
    ("data", "options", "expected"),
    [
        (f"id,n,text\n{ID},1.50,退款\n", ("--column", "text"), {"id": ID, "n": 1.5}),
        ('{"text":"退款"}\n{"text":"退款","n":7,"id":"7"}\n', (), {"id": "7", "n": 7}),
        ("商品\n退款\n", (), {}),
    ],
)
def test_any_input_goes_to_a_workbook_even_from_a_pipe(xiyi, data, options, expected):
    xiyi.run(*CLASSIFY, "--input", "-", *options, "--output", "out.xlsx", stdin=data.encode())
    last = records(openpyxl.load_workbook("out.xlsx")["结果"])[-1]
    assert {name: last[name].value for name in ("text", *expected)} == {"text": "退款", **expected}
    assert last["类别"].value in ("物流", "退款")


def test_a_long_document_is_kept_whole(xiyi, folder):
    text = "商品没收到" + " " * 70_000 + "退款"
    (folder / "notes").mkdir()
    (folder / "notes/a.md").write_text(text)
    told = xiyi.run(*CLASSIFY, "--input", "notes", "--output", "out.xlsx")[1]
    assert "too long for Excel" in told
    sheets = values("out.xlsx")
    name, start = sheets["结果"][1][:2]
    rest = "".join(row[2] for row in sheets["长文本"][1:])
    assert name == "a.md" and start.removesuffix("…[长文本!C2]") + rest == text


def correct(path):
    """Changes the first row's class, and marks the second as checked."""
    book = openpyxl.load_workbook(path)
    first, second, _ = data_rows(book)
    chosen = ("物流", "快递") if first["类别"].value == "退款" else ("退款", None)
    first["类别"].value, first["类别 2"].value = chosen
    second["已核对"].value = "✓"
    book.save(path)
    return chosen


def test_a_corrected_output_runs_again_and_does_not_grow(xiyi):
    xiyi.run(*RUN)
    chosen = correct("out.xlsx")
    before = values("out.xlsx")
    for source, output in (("out.xlsx", "second.xlsx"), ("second.xlsx", "third.xlsx")):
        line = ("extract", *READ, "--input", source, "--examples", source, "--output", output)
        assert "examples of 类别: 3 labelled (1 by a model)" in xiyi.run(*line)[1]
        after = values(output)
        assert list(after) == list(before)
        assert (after["一月"][2], after["人名"]) == (before["一月"][2], before["人名"])
        first, second, third = data_rows(openpyxl.load_workbook(output))
        assert (first["类别"].value, first["类别 2"].value) == chosen
        assert [row["已核对"].value for row in (first, second, third)] == [None, "✓", None]

    # Without the examples the answers are the model's again, which nobody has checked.
    xiyi.run("extract", *READ, "--input", "out.xlsx", "--output", "plain.xlsx")
    assert data_rows(openpyxl.load_workbook("plain.xlsx"))[1]["已核对"].value is None


def test_corrections_are_never_written_over(xiyi, folder):
    xiyi.run(*RUN)
    (folder / "out.xlsx").chmod(0o600)
    assert "previous" not in xiyi.run(*RUN)[1] and visible(folder) == ["out.xlsx"]
    assert stat.S_IMODE((folder / "out.xlsx").stat().st_mode) == 0o600
    for name in ("out.previous.xlsx", "out.previous-2.xlsx"):
        correct("out.xlsx")
        corrected = (folder / "out.xlsx").read_bytes()
        assert "all the rows already" in xiyi.run(*RUN, "--resume")[1]
        assert (folder / "out.xlsx").read_bytes() == corrected
        assert name in xiyi.run(*RUN)[1]
        assert (folder / name).read_bytes() == corrected
    assert "--top of task 1" in xiyi.run(*RUN, "--resume", "--top", "1", status=2)[1]


def test_failed_rows_are_shown_and_tried_again(xiyi, folder):
    xiyi.run(*RUN[:-1], "whole.xlsx")
    (folder / "short.json").write_text('{"limits":{"max_text_bytes":30}}')
    limited = (*RUN, "--config", "short.json")
    assert "一月, line 4: " in xiyi.run(*limited, status=1)[1]
    assert visible(folder) == ["out.xlsx", "out.xlsx.xiyi-answers"]
    book = openpyxl.load_workbook("out.xlsx")
    assert "max_text_bytes" in data_rows(book)[0]["分析错误"].value
    assert ("一月", "4") in [row[:2] for row in book["汇总 (2)"].values]

    correct("out.xlsx")
    corrected = (folder / "out.xlsx").read_bytes()
    assert "left as it is" in xiyi.run(*limited, "--resume", status=1)[1]
    xiyi.run(*RUN, "--resume")
    assert visible(folder) == ["out.previous.xlsx", "out.xlsx"]
    assert (folder / "out.previous.xlsx").read_bytes() == corrected
    assert values("out.xlsx") == values("whole.xlsx")

    assert "kept as it was" in xiyi.run(*limited, status=1)[1]
    assert values("out.xlsx") == values("whole.xlsx")


def test_an_interrupted_run_goes_on_from_its_journal(xiyi, folder):
    texts = [f"商品{number}" for number in range(5)]
    (folder / "in.txt").write_text("\n".join(texts))
    (folder / "out.xlsx").write_bytes(b"an earlier file")
    journal = folder / "out.xlsx.xiyi-answers"
    release = threading.Event()
    usual = opinion({"label": "退款"})

    def stalling(call):
        if call.text == texts[3]:
            release.wait(60)
        return usual(call)

    with Upstream(stalling) as upstream:
        line = (*CLASSIFY, "--input", "in.txt", "--output", "out.xlsx")
        line += ("--upstream", upstream.url, "--ask-below", "1")
        with xiyi.start(*line) as process:
            while not (journal.exists() and texts[2] in journal.read_text()):
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.005)
            assert "another run" in xiyi.run(*line, status=1)[1]
            process.send_signal(signal.SIGINT)
            assert b"--resume" in process.communicate()[1]
        release.set()
        assert (folder / "out.xlsx").read_bytes() == b"an earlier file"
        upstream.model = opinion({"label": "物流"})
        xiyi.run(*line, "--resume")
    assert [row[1] for row in values("out.xlsx")["结果"][1:]] == ["退款"] * 3 + ["物流"] * 2
    assert visible(folder) == ["out.previous.xlsx", "out.xlsx"]


def test_resuming_a_finished_workbook_takes_in_new_rows(xiyi, folder):
    line = (*CLASSIFY, "--input", "in.txt", "--output", "out.xlsx", "--resume")
    for texts in (["商品"], ["商品", "退款"]):
        (folder / "in.txt").write_text("\n".join(texts))
        xiyi.run(*line)
        assert [row[0] for row in values("out.xlsx")["结果"][1:]] == texts
    assert "takes no --format" in xiyi.run(*line, "--format", "csv", status=2)[1]
