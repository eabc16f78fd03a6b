"""Days, values and turns over each protocol, and through the client."""

import datetime
import json
from decimal import Decimal

import pytest

import xiyi as package

from .samples import write_tasks

ORDERS = {"kind": "extract", "labels": [{"name": "单号", "pattern": r"SF\d+"}]}
DATES = {"kind": "extract", "labels": [{"name": "x", "type": "date"}]}
TURNS = [
    {"speaker": "客户", "text": "单号是SF1", "time": "10:02"},
    {"speaker": "客服", "text": "补寄的是SF2"},
]


@pytest.fixture(scope="module")
def server(module_serve, tmp_path_factory):
    path = tmp_path_factory.mktemp("conversations") / "tasks.json"
    write_tasks(
        path,
        due={"schema": DATES, "threshold": 0, "today": "now"},
        orders={"schema": ORDERS, "speaker": "客户"},
    )
    return module_serve("--tasks", path)


def said(row):
    assert all(row["text"][one["start"] : one["end"]] == one["text"] for one in row["results"])
    return [(one["text"], one["speaker"], one.get("time")) for one in row["results"]]


def test_turns_stand_in_place_of_a_text(server):
    def ask(**fields):
        return server.post("/v1/extract", {"task": "orders", **fields})

    assert said(ask(turns=TURNS).json()) == [("SF1", "客户", "10:02")]
    assert said(ask(turns=TURNS, speaker="客服").json()) == [("SF2", "客服", None)]
    assert said(ask(text="客户：SF1\n客服：SF2").json()) == [("SF1", "客户", None)]
    assert "only once" in ask(text="", turns=TURNS).error(400)
    assert "turns[2]" in ask(turns=[*TURNS, "好"]).error(400)


def test_a_named_task_counts_from_the_day_of_the_request(server):
    def ask(**fields):
        return server.post("/v1/extract", {"task": "due", "text": "今天", **fields})

    before = datetime.date.today()
    assert ask().json()["results"][0]["value"] in (str(before), str(datetime.date.today()))
    assert ask(today="2025/1/2").json()["results"][0]["value"] == "2025-01-02"
    assert "soon" in ask(today="soon").error(400)
    due, orders = server.get("/v1/tasks").json()["tasks"]
    assert (due["today"], orders["speaker"]) == ("now", "客户")


def test_a_faulty_list_of_turns_harms_no_other_over_kserve(server):
    def ask(*others):
        given = (("task", ["orders"]), *others)
        inputs = [{"name": n, "datatype": "BYTES", "shape": [len(d)], "data": d} for n, d in given]
        body = {"inputs": inputs, "parameters": {"speaker": "客服", "today": "now"}}
        return server.post("/v2/models/xiyi/infer", body)

    faulty, sound = map(
        json.loads, ask(("turns", ["[1]", json.dumps(TURNS)])).json()["outputs"][0]["data"]
    )
    assert "turns[0]" in faulty["error"]
    assert said(sound) == [("SF2", "客服", None)]
    assert "'text'" in ask().error(400)


def test_the_client_answers_as_an_analyzer_does(server, tiny_settings):
    schema = {"kind": "extract", "labels": [{"name": "y", "type": "amount"}, *DATES["labels"]]}
    texts = ["123456789012345.67元", [{"speaker": "客户", "text": "明天"}]]
    options = {"threshold": 0, "today": datetime.datetime(2025, 1, 31, 23, 59)}
    with package.Client(server.url) as client:
        amount, day = client.extract_batch(texts, schema, **options)
    assert [amount, day] == package.Analyzer(**tiny_settings).extract_batch(
        texts, schema, **options
    )
    assert (Decimal("123456789012345.67"), "CNY") in [(one.value, one.currency) for one in amount]
    assert ("2025-02-01", "客户") in [(one.value, one.speaker) for one in day]
    assert type(amount[0].confidence) is float
