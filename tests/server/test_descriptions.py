"""How descriptions are read, shown and refused."""

import json

import pytest

from .samples import OUTCOMES, TEXT, write_tasks

SEVERAL = "判断紧急程度（高/中/低）和情绪（正面/负面），再提取订单号"
NAMES = ["紧急程度", "情绪", "订单号"]


@pytest.fixture(scope="module")
def server(module_serve, tmp_path_factory):
    path = write_tasks(tmp_path_factory.mktemp("tasks") / "tasks.json", triage={"task": SEVERAL})
    return module_serve("--tasks", path)


def test_every_row_says_how_its_description_was_read(server):
    rows = server.post("/v1/extract", {"texts": [TEXT, TEXT], "task": "提取每个订单的金额"}).json()
    assert [row["reading"] for row in rows] == ["extract 订单 {金额}"] * 2
    assert "reading" not in server.post("/v1/extract", {"text": TEXT, "schema": ["金额"]}).json()


@pytest.mark.parametrize("route", ["extract", "classify"])
def test_several_questions_are_answered_as_their_schemas_are(server, route):
    row = server.post(f"/v1/{route}", {"text": TEXT, "task": SEVERAL}).json()
    file = server.post("/v1/explain", {"task": SEVERAL}).json()
    assert list(row["tasks"]) == list(file["tasks"]) == NAMES
    for name, task in file["tasks"].items():
        alone = server.post("/v1/extract", {"text": TEXT, **task}).json()
        assert row["tasks"][name]["results"] == alone["results"]


def test_a_named_task_may_have_several_questions(server):
    names = [f"triage/{name}" for name in NAMES]
    assert {task["name"] for task in server.get("/v1/tasks").json()["tasks"]} == set(names)
    row = server.post("/v1/extract", {"text": TEXT, "task": "triage"}).json()
    assert list(row["tasks"]) == names
    alone = server.post("/v1/extract", {"text": TEXT, "task": names[1]}).json()
    assert alone["results"] == row["tasks"][names[1]]["results"]
    assert server.metric(OUTCOMES, task="triage") == 4


def test_examples_are_for_one_question(server):
    request = {"text": TEXT, "task": SEVERAL, "examples": [{"text": "快点", "label": "高"}]}
    assert "one question" in server.post("/v1/extract", request).error(400)


def test_free_wording_is_read_or_refused_with_a_schema(serve):
    server = serve(analyzer="default")
    row = server.post("/v1/extract", {"text": TEXT, "task": "提取本金和利息，急用"}).json()
    assert row["reading"] == "extract 本金, 利息"
    refusal = server.post("/v1/explain", {"task": "提取本金和利息，再写一份总结"}).error(400)
    schema = json.loads(refusal[refusal.index('{"') :])
    assert [label["name"] for label in schema["labels"]] == ["本金", "利息"]
