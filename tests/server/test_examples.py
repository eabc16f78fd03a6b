"""Examples in requests and in named tasks, and who answered."""

import asyncio
import json

import pytest
from upstream import Upstream, failing, opinion

import xiyi

from .samples import write_tasks
from .serving import wait_for
from .test_openapi import call

LABELS = ["物流", "退款", "咨询"]
ROWS = [
    {"text": "商品没收到", "label": "物流"},
    {"text": "快递问题", "label": "物流"},
    {"text": "申请退款", "label": "退款"},
]
TEXTS = ["申请退款", "快递没收到"]
ASK = {"texts": TEXTS, "labels": LABELS, "examples": ROWS}


def write_examples(path, rows):
    path.with_suffix(".new").write_text("".join(json.dumps(row) + "\n" for row in rows))
    path.with_suffix(".new").replace(path)
    return path


@pytest.fixture(scope="module")
def chat():
    with Upstream() as running:
        yield running


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    write_examples(folder / "rows.jsonl", ROWS)
    write_examples(folder / "changing.jsonl", ROWS)
    write_tasks(
        folder / "tasks.json",
        open={"labels": LABELS, "examples": "rows.jsonl", "nearest": 2},
        closed={"labels": LABELS, "examples": [{"file": "rows.jsonl"}, "公司地点"]},
        changing={"labels": LABELS, "examples": "changing.jsonl"},
    )
    return folder


@pytest.fixture(scope="module")
def server(module_serve, folder, chat):
    return module_serve("--tasks", folder / "tasks.json", "--opinion-upstream", chat.url)


def test_a_request_is_answered_as_the_command_answers(server, request, folder):
    line = ("classify", "--labels", ",".join(LABELS), "--input", "-", "--nearest", "2")
    expected = request.getfixturevalue("xiyi").rows(
        *line, "--examples", folder / "rows.jsonl", stdin="\n".join(TEXTS).encode()
    )
    assert [row["answered_by"] for row in expected] == ["example", "model"]
    assert call(server, "post", "/v1/classify", ASK | {"nearest": 2}).json() == expected
    assert server.post("/v1/classify", {"texts": TEXTS, "task": "open"}).json() == expected
    named = call(server, "post", "/v1/extract", {"text": TEXTS[0], "tasks": ["open"]}).json()
    assert named["tasks"]["open"]["nearest"] == expected[0]["nearest"]


def test_what_a_request_may_not_do(server, folder):
    path = str(folder / "rows.jsonl")
    long = [{"text": "长" * 100_000, "label": "物流"}]
    for fields, status, cause in [
        ({"examples": path}, 400, "cannot name a file"),
        ({"examples": [{"file": path}]}, 400, "cannot name a file"),
        ({"save_examples": path}, 400, "unknown field"),
        ({"examples": [{"text": "x", "lable": "物流"}]}, 400, "examples[0]"),
        ({"examples": [*ROWS, {"text": "x", "label": "别的"}]}, 400, "examples[3]"),
        ({"examples": [5]}, 400, "examples[0]"),
        ({"examples": None, "nearest": 1}, 400, "needs examples"),
        ({"labels": None, "task": "提取人名"}, 400, "finetune"),
        ({"labels": None, "task": "open"}, 400, "named task"),
        ({"examples": [""] * 100_001}, 413, "100000 examples"),
        ({"examples": ["x" * (17 << 20)]}, 413, "examples is longer"),
        ({"examples": long, "nearest": 1, "texts": ["x"] * 1000}, 413, "lower nearest"),
    ]:
        assert cause in server.post("/v1/extract", ASK | fields).error(status), fields


def test_a_named_tasks_examples_are_shown_only_as_far_as_its_entry_says(server):
    reply = call(server, "get", "/v1/tasks")
    tasks = {task["name"]: task for task in reply.json()["tasks"]}
    assert tasks["closed"]["examples"] == {
        "labelled": 3,
        "unlabelled": 1,
        "classes_without_examples": ["咨询"],
        "rows_left_out": False,
    }
    assert tasks["open"]["nearest"] == 2
    assert "商品".encode() not in reply.body and b"rows.jsonl" not in reply.body

    def ask(task, **fields):
        return server.post("/v1/classify", {"text": TEXTS[1], "task": task, **fields})

    assert len(ask("open", nearest=1).json()["nearest"]) == 1
    assert "nearest" not in ask("closed").json()
    assert "at most 2" in ask("open", nearest=3).error(400)
    assert "at most 0" in ask("closed", nearest=1).error(400)


def test_a_changed_file_is_read_again_and_its_faulty_rows_are_logged(server, folder):
    def label():
        reply = server.post("/v1/classify", {"text": "申请退款", "task": "changing"})
        return reply.json()["results"][0]["type"]

    assert label() == "退款"
    more = [{"text": "申请退款", "label": "咨询"}, {"text": "秘密", "label": "机密"}]
    write_examples(folder / "changing.jsonl", ROWS + more)
    wait_for(lambda: label() == "咨询")
    wait_for(lambda: "changing.jsonl:5: left out" in server.log)
    assert "秘密" not in server.log and "机密" not in server.log


def test_metrics_count_who_answered_over_http_and_kserve(server, chat):
    def counts():
        name = "xiyi_task_answers_total"
        each = [
            server.metric(name, task="closed", answered_by=who)
            for who in ("example", "upstream", "model")
        ]
        return [*each, server.metric("xiyi_task_unconfirmed_total", task="closed")]

    before = counts()
    chat.model = opinion({"label": "咨询"})
    ask = {"texts": TEXTS, "task": "closed", "ask_below": 1}
    assert call(server, "post", "/v1/classify", ask).json()[1]["answered_by"] == "upstream"

    chat.model = failing(400)
    inputs = [
        {"name": name, "datatype": "BYTES", "shape": [1], "data": [value]}
        for name, value in (("text", "公司"), ("task", "closed"))
    ]
    reply = server.post("/v2/models/xiyi/infer", {"inputs": inputs, "parameters": {"ask_below": 1}})
    assert json.loads(reply.json()["outputs"][0]["data"][0])["unconfirmed"]
    assert [now - then for now, then in zip(counts(), before, strict=True)] == [1, 1, 1, 1]


def test_the_client_answers_as_an_analyzer_does(server, tiny_settings, folder):
    options = {"examples": {"物流": ["商品没收到"], "退款": ["申请退款"]}, "nearest": 1}
    texts = TEXTS * 40
    expected = xiyi.Analyzer(**tiny_settings).classify_batch(texts, LABELS, **options)
    with xiyi.Client(server.url) as client:
        assert client.classify_batch(texts, LABELS, **options) == expected
        assert asyncio.run(client.aclassify(texts[0], LABELS, **options)) == expected[0]
        for name in ("examples", "save_examples"):
            with pytest.raises(xiyi.InvalidArgumentError, match="cannot name a file"):
                client.classify("x", LABELS, **{name: folder / "rows.jsonl"})
