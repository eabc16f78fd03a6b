"""An output that comes back: to be scored, to teach a named task, or as an input."""

import csv
import json
from pathlib import Path

import openpyxl
import pytest
from test_command import on_terminal
from upstream import Upstream, opinion

LABELS = ("--labels", "物流,退款")
COLUMN = ("--column", "标题,内容")
OTHER = {"物流": "退款", "退款": "物流"}
SHEETS = {
    "一月": [["快递", "商品没收到"], ["退款", "申请退款"]],
    "二月": [["会议", "请李四负责上海的会议"], ["库存", "张三明天在北京核对库存"]],
}
CLASSIFY = ("classify", *LABELS, "--input", "in.xlsx", *COLUMN)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in SHEETS.items():
        sheet = book.create_sheet(name)
        for row in (["标题", "内容"], *rows):
            sheet.append(row)
    book.save("in.xlsx")
    return tmp_path


def correct(path, new_class=None):
    """Changes the last row's class, which it returns, and marks the first row as checked."""
    if path.endswith(".xlsx"):
        book = openpyxl.load_workbook(path)
        names = [cell.value for cell in book["一月"][1]]
        cell = book["二月"].cell(3, names.index("类别") + 1)
        cell.value = new_class or OTHER[cell.value]
        book["一月"].cell(2, names.index("已核对") + 1, "✓")
        book["一月"].cell(3, names.index("已核对") + 1, value=False)  # An unticked checkbox.
        book.save(path)
        return cell.value
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    rows[-1]["label"] = new_class or OTHER[rows[-1]["label"]]
    rows[0]["checked"], rows[1]["checked"] = "x", "否"
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return rows[-1]["label"]


@pytest.fixture(params=["out.xlsx", "out.csv"])
def output(request, xiyi):
    xiyi.run(*CLASSIFY, "--all-sheets", "--output", request.param)
    return request.param


def save_task(folder, **task):
    (folder / "tasks.json").write_text(
        json.dumps({"tasks": {"类别": {"labels": LABELS[1], **task}}})
    )


def test_the_models_own_answers_neither_score_nor_train_it(xiyi, output, folder):
    piped = ("eval", "-", "--input-format", output.split(".")[1])
    for line in (("eval", output), piped, ("finetune", "--data", output, "--output", "new")):
        _, told = xiyi.run(*line, *LABELS, *COLUMN, stdin=(folder / output).read_bytes(), status=2)
        assert "no row's class was changed or checked" in told
    assert "give the task" in xiyi.run("eval", output, *COLUMN, status=2)[1]


def test_only_changed_and_checked_rows_are_scored(xiyi, output):
    correct(output)
    out, told = xiyi.run("eval", output, *LABELS, *COLUMN)
    report = json.loads(out)
    assert (report["rows"], report["accuracy"]) == (2, 0.5)
    assert "changed or checked count: 2 of 4" in told and "warning" not in told


def test_a_named_task_reads_an_output_with_the_commands_columns(xiyi, output, folder):
    chosen = correct(output)
    save_task(folder, examples=output)
    line = ("classify", "--tasks", "tasks.json", "--input", "in.xlsx", "--all-sheets", *COLUMN)
    answer = xiyi.rows(*line)[-1]["tasks"]["类别"]
    assert (answer["results"][0]["type"], answer["answered_by"]) == (chosen, "example")


def edit(path, changes):
    """Types each of `changes`, by the index of its row, into the column of classes."""
    if path.endswith(".xlsx"):
        book = openpyxl.load_workbook(path)
        header, *rows = book.worksheets[0].rows
        for index, value in changes.items():
            rows[index][[cell.value for cell in header].index("类别")].value = value
        book.save(path)
        return
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    for index, value in changes.items():
        rows[index][header.index("类别" if "类别" in header else "label")] = value
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])


@pytest.mark.parametrize(
    ("task", "name"), [(LABELS, "xlsx"), (LABELS, "csv"), (("--tasks", "tasks.json"), "csv")]
)
def test_examples_carry_over_with_their_corrections_and_their_source(xiyi, folder, task, name):
    save_task(folder)
    texts = ["商品", "商品", "库存", "OK", "会议", "会议"]
    (folder / "in.csv").write_text("text,checked\n" + "".join(f"{text},yes\n" for text in texts))
    known = [
        {"text": text, "类别": "物流", "model_labelled": text in ("ok", "会议")}
        for text in ("商品", "库存", "ok", "会议")
    ]
    (folder / "known.jsonl").write_text("".join(json.dumps(row) + "\n" for row in known))
    line = ("classify", *task, "--input", "in.csv", "--examples")
    xiyi.run(*line, "known.jsonl", "--label-column", "类别", "--output", f"first.{name}")
    edit(f"first.{name}", {0: "退款", 4: "退款"})
    xiyi.run(*line, f"first.{name}", "--output", f"second.{name}")

    for output in (f"first.{name}", f"second.{name}"):
        rows = xiyi.rows(*line, output, "--nearest", "1")
        answers = [row["tasks"]["类别"] if "tasks" in row else row for row in rows]
        assert {answer["answered_by"] for answer in answers} == {"example"}
        classes = [answer["results"][0]["type"] for answer in answers]
        assert classes == ["退款", "退款", "物流", "物流", "退款", "退款"]
        nearest = [answer["nearest"][0] for answer in answers]
        assert [near["text"] for near in nearest if near.get("model_labelled")] == ["OK"]


def test_a_workbook_records_its_text_columns(xiyi, folder):
    xiyi.run(*CLASSIFY, "--all-sheets", "--output", "out.xlsx")
    chosen = correct("out.xlsx")
    save_task(folder, examples="out.xlsx")
    (row,) = xiyi.rows("classify", "--tasks", "tasks.json", "\n".join(SHEETS["二月"][-1]))
    answer = row["tasks"]["类别"]
    assert (answer["results"][0]["type"], answer["answered_by"]) == (chosen, "example")


def test_a_named_tasks_saved_examples_need_not_exist_yet(xiyi, folder):
    save_task(folder, examples="learnt.jsonl", save_examples="learnt.jsonl", ask_below=0)
    with Upstream(opinion({"label": "物流"})) as upstream:
        (row,) = xiyi.rows("classify", "--tasks", "tasks.json", "商品", "--upstream", upstream.url)
    assert row["tasks"]["类别"]["results"]


def test_a_row_that_is_left_out_has_its_class_named(xiyi, output):
    correct(output, "发票")
    told = xiyi.run(*CLASSIFY, "--examples", output, status=1)[1]
    assert 'left out: the task has no label "发票"' in told


def test_the_warning_about_unread_sheets(xiyi):
    xiyi.run(*CLASSIFY, "--all-sheets", "--output", "out.xlsx")
    read = ("--input", "out.xlsx", *COLUMN)
    warning = 'xiyi: warning: only the sheet "一月" is read; pass --sheet to read "二月"'
    assert f"{warning}, or --all-sheets\n" in xiyi.run("classify", *LABELS, *read)[1]
    assert f"{warning}\n" in xiyi.run("suggest", *LABELS, *read, "--count", "1")[1]

    book = openpyxl.load_workbook("out.xlsx")
    book.create_sheet("空")
    book.save("out.xlsx")
    told = xiyi.run("classify", *LABELS, *read, "--all-sheets")[1]
    assert 'xiyi: warning: the sheet "空" is not analysed, since it is empty\n' in told
    assert "汇总" not in told


def test_a_value_is_not_shown_where_it_equals_its_text(default_model):
    text = "订单号SO25031288，刚付款就便宜了59元"
    shown = on_terminal(default_model, "extract", text, "--schema", '["订单号","金额"]')
    assert ": SO25031288  " in shown and "59元 = 59 CNY" in shown
