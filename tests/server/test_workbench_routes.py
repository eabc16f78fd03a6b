"""The routes that the workbench needs beside analysis."""

import json
import os
from pathlib import Path

import pytest

from .serving import multipart, wait_for
from .workbooks import read_workbook, write_workbook

CLASSES = ["物流", "退款"]
TASKS = json.dumps([{"name": "类型", "schema": {"labels": CLASSES}}])
CSV = "编号,问题\n110101199003071234,快递没到\n007,=请退款\n".encode()
DELIVERY = [
    f"快递包裹{word}"
    for word in ["没到", "丢了", "很慢", "停了", "在哪", "破了", "晚了", "没送", "错了", "没动"]
]
REFUNDS = [
    f"申请退款{word}"
    for word in ["失败", "被拒", "太久", "没钱", "一下", "不成", "两次", "好吗", "谢谢", "马上"]
]
EXAMPLES = [{"text": text, "label": "物流"} for text in DELIVERY]
EXAMPLES += [{"text": text, "label": "退款"} for text in REFUNDS]


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("scratch")


@pytest.fixture(scope="module")
def server(module_serve, scratch):
    return module_serve(TMPDIR=scratch)


def upload(server, route, file=CSV, name="工单.csv", headers=None, **fields):
    body, own = multipart({"file": file, "name": name, **fields})
    return server.post(f"/v1/{route}", body, own | (headers or {}))


def lines(*rows):
    return "".join(f"{json.dumps(row)}\n" for row in rows)


def test_a_table_gives_its_columns_before_one_is_chosen(server):
    unchosen = upload(server, "rows").json()
    assert unchosen["columns"] == ["编号", "问题"]
    assert unchosen["preview"] == [["110101199003071234", "快递没到"], ["007", "=请退款"]]
    chosen = upload(server, "rows", CSV.decode().encode("gbk"), column="问题", encoding="gb18030")
    assert chosen.json()["rows"] == [
        {"line": 2, "text": "快递没到"},
        {"line": 3, "text": "=请退款"},
    ]


@pytest.mark.parametrize(
    ("name", "content", "fields", "columns"),
    [
        ("a.tsv", "id\t问题\n1\t甲\n2\t乙\n", {"column": "问题"}, ["id", "问题"]),
        ("a.jsonl", '{"q":"甲"}\n{"id":2,"q":"乙"}\n', {"column": "q"}, ["q", "id"]),
        ("a.txt", "\ufeff甲\r\n\r\n乙\r\n", {}, []),
    ],
)
def test_other_formats_are_read(server, name, content, fields, columns):
    table = upload(server, "rows", content, name, **fields).json()
    assert [row["text"] for row in table["rows"]] == ["甲", "乙"]
    assert table["columns"] == columns


def test_every_sheet_that_has_the_columns_is_read(server, tmp_path):
    book = write_workbook(
        tmp_path / "a.xlsx",
        说明=[["作者", "日期"], ["甲", "三月"]],
        一月=[["标题", "正文"], ["催单", "快递没到"]],
        二月=[["正文", "标题"], ["请退款", "退货"]],
    ).read_bytes()
    table = upload(server, "rows", book, "a.xlsx", column="标题,正文").json()
    assert (table["sheets"], table["columns"]) == (["说明", "一月", "二月"], ["标题", "正文"])
    texts = [(row["sheet"], row["text"]) for row in table["rows"]]
    assert texts == [("一月", "催单\n快递没到"), ("二月", "退货\n请退款")]
    one = upload(server, "rows", book, "a.xlsx", column="正文", sheet="二月").json()
    assert [row["text"] for row in one["rows"]] == ["请退款"]


def test_a_workbook_has_the_answers_and_the_corrections(server):
    answer = {"类型": {"results": [{"type": "物流", "confidence": 0.9}]}}
    answers = lines(
        {"line": 2, "tasks": answer},
        {"line": 3, "tasks": answer, "corrections": {"类型": ["退款"]}},
    )
    reply = upload(server, "workbook", column="问题", tasks=TASKS, answers=answers)
    assert reply.status == 200, reply.body
    rows = next(iter(read_workbook(reply.body).values()))
    assert [row[:3] for row in rows] == [
        ["编号", "问题", "类型"],
        ["110101199003071234", "快递没到", "物流"],
        ["007", "=请退款", "退款"],
    ]


REFUSED = [
    ("rows", {"name": "工单.xls"}, 400, "工单.xls"),
    ("rows", {"name": "工单.xlsx"}, 400, "工单.xlsx is not an xlsx workbook"),
    ("rows", {"name": ""}, 400, "give file"),
    ("rows", {"column": "无此列"}, 400, "no column named"),
    ("rows", {"colour": "red"}, 400, "unknown field"),
    ("rows", {"file": "a\n" * 200_001, "name": "a.txt"}, 413, "more than 200000 rows"),
    ("workbook", {"answers": lines({"line": 2})}, 400, "fewer lines"),
    ("workbook", {"answers": lines({"line": 2}, {"line": 3}, {"line": 4})}, 400, "more lines"),
    ("workbook", {"answers": lines({"line": 3}, {"line": 2})}, 400, "the file has line 2"),
    ("workbook", {"answers": lines({"line": 2, "corrections": 1}, {"line": 3})}, 400, "answers"),
    ("workbook", {"answers": lines({"line": 2, "tasks": {"类型": {"results": [1]}}})}, 400, ""),
    ("workbook", {"answers": "[\n"}, 400, "a line of answers"),
    ("workbook", {"tasks": '[{"name":"a"}]'}, 400, "schema"),
]


@pytest.mark.parametrize(("route", "fields", "status", "cause"), REFUSED, ids=range(len(REFUSED)))
def test_a_refusal_names_its_cause_and_leaves_no_file(
    server, scratch, route, fields, status, cause
):
    if route == "workbook":
        fields = {"column": "问题", "tasks": TASKS, **fields}
    message = upload(server, route, **fields).error(status)
    assert cause in message and "/proc" not in message

    def open_files():
        links = Path(f"/proc/{server.process.pid}/fd").iterdir()
        return [link for link in links if os.path.realpath(link).startswith(str(scratch))]

    wait_for(lambda: not open_files())
    assert list(scratch.iterdir()) == []


@pytest.mark.parametrize("route", ["rows", "workbook", "accuracy", "groups"])
def test_another_sites_page_is_refused(server, route):
    assert upload(server, route, headers={"Origin": "https://other.example"}).error(403)


def classify(server, texts, **fields):
    return server.post("/v1/classify", {"texts": texts, "labels": CLASSES, **fields}).json()


def test_accuracy_is_judged_without_a_rows_own_label(server):
    # Nothing but its own label could tell a row that is labelled against all its like.
    odd = {"text": "快递包裹不见", "label": "退款"}
    examples = [EXAMPLES[0], "没有标签", odd, *EXAMPLES]
    estimate = server.post("/v1/accuracy", {"labels": CLASSES, "examples": examples}).json()
    assert estimate["right"][:3] == [None, None, False]
    right = estimate["right"][2:]
    assert estimate["accuracy"] == round(sum(right) / len(right), 4) >= 0.8
    low, high = estimate["accuracy_interval"]
    assert low < estimate["accuracy"] < high < 1

    answers = classify(server, [row["text"] for row in EXAMPLES])
    unaided = [
        a["results"][0]["type"] == e["label"] for a, e in zip(answers, EXAMPLES, strict=True)
    ]
    assert estimate["right_unaided"][3:] == unaided


def test_groups_are_found_with_their_words(server):
    texts = [" ", *DELIVERY, *REFUNDS[:6]]
    body = {"labels": CLASSES, "texts": texts, "examples": ["你好", "今天天气不错"]}
    first, second = server.post("/v1/groups", body).json()["groups"]
    assert (sorted(first["rows"]), sorted(second["rows"])) == ([*range(1, 11)], [*range(11, 17)])
    assert "包裹" in first["words"] and "退款" in second["words"]


@pytest.mark.parametrize(
    ("route", "body", "status", "cause"),
    [
        ("accuracy", {"labels": CLASSES}, 400, "give examples"),
        ("accuracy", {"labels": CLASSES, "examples": ["甲"]}, 400, "no example has a label"),
        ("accuracy", {"labels": CLASSES, "examples": "a.csv"}, 400, "cannot name a file"),
        ("groups", {"task": "提取人名", "texts": ["甲"]}, 400, "is an extraction"),
        ("groups", {"labels": CLASSES, "texts": [1]}, 400, "not a string"),
        ("groups", {"labels": CLASSES, "texts": ["甲"] * 2001}, 413, "at most 2000"),
    ],
)
def test_what_cannot_be_reviewed_is_refused(server, route, body, status, cause):
    assert cause in server.post(f"/v1/{route}", body).error(status)


def test_kept_readings_spare_the_model_and_change_no_answer(server):
    texts = ["快递怎么还不来", "", "我要退款啊"]
    plain, taught = classify(server, texts), classify(server, texts, examples=EXAMPLES)
    assert classify(server, texts, keep_readings=True) == plain != taught
    tokens = server.metric("xiyi_analysis_tokens_total")
    assert classify(server, texts, keep_readings=True, examples=EXAMPLES) == taught
    assert server.metric("xiyi_analysis_tokens_total") == tokens
