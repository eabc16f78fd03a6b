"""The /v1 routes, against the command line."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from .samples import DESCRIPTION, LABELS, SCHEMA, SHORT, TEXT, TEXTS, cli_rows

CLASSES = ("--labels", ",".join(LABELS))


@pytest.fixture(scope="module")
def server(module_serve, tmp_path_factory):
    config = tmp_path_factory.mktemp("config") / "config.json"
    config.write_text('{"limits":{"max_text_bytes":300,"max_labels":20}}')
    return module_serve("--config", config)


@pytest.mark.parametrize(
    ("route", "fields", "options"),
    [
        ("extract", {"task": DESCRIPTION}, ("--task", DESCRIPTION)),
        ("extract", {"task": "分为好评和差评"}, ("--task", "分为好评和差评")),
        ("extract", {"schema": SCHEMA}, ("--schema", json.dumps(SCHEMA))),
        (
            "extract",
            {"schema": '["人名"]', "threshold": 0, "top": 3},
            ("--schema", '["人名"]', "--threshold", "0", "--top", "3"),
        ),
        ("classify", {"labels": LABELS, "task": None, "top": None}, CLASSES),
        ("classify", {"labels": LABELS, "top": 2}, (*CLASSES, "--top", "2")),
        ("classify", {"labels": "售后>退货，售前"}, ("--labels", "售后>退货，售前")),
        ("classify", {"schema": ["好", "坏"]}, ("--schema", '["好","坏"]')),
        (
            "classify",
            {"labels": LABELS, "multi": True, "threshold": 0.01},
            (*CLASSES, "--multi", "--threshold", "0.01"),
        ),
    ],
)
def test_answers_are_the_command_lines(server, xiyi, route, fields, options):
    expected = cli_rows(xiyi, route, *options)
    assert any(row["results"] for row in expected)
    if fields.get("task"):
        told = xiyi.run("explain", *options)[1]
        expected = [
            row | {"reading": told.removeprefix("xiyi: read as: ")[:-1]} for row in expected
        ]
    assert server.post(f"/v1/{route}", {"texts": TEXTS, **fields}).json() == expected
    assert [server.post(f"/v1/{route}", {"text": t, **fields}).json() for t in TEXTS] == expected


def test_explain_is_the_command_lines(server, bare):
    for field, value in (
        ("task", DESCRIPTION),
        ("schema", json.dumps(SCHEMA)),
        ("labels", "好,坏"),
    ):
        (expected,) = bare.rows("explain", f"--{field}", value)
        assert server.post("/v1/explain", {field: value}).json() == expected


def test_an_item_of_labels_is_one_class(server):
    answer = server.post(
        "/v1/classify", {"text": TEXT, "labels": ["好,很好", "坏"], "top": 9}
    ).json()
    assert {result["type"] for result in answer["results"]} == {"好,很好", "坏"}


def test_many_texts_and_many_clients_get_their_own_answers(server, xiyi):
    texts = [f"第{i}号{TEXT[: i % 11]}" for i in range(200)]
    expected = cli_rows(xiyi, "classify", *CLASSES, texts=texts)
    assert server.post("/v1/classify", {"texts": texts, "labels": LABELS}).json() == expected
    with ThreadPoolExecutor(16) as pool:
        replies = pool.map(lambda t: server.post("/v1/classify", {**SHORT, "text": t}), texts)
        assert [reply.json() for reply in replies] == expected
    assert server.post("/v1/classify", {"texts": [], "labels": LABELS}).json() == []


def test_a_bad_text_fails_alone(server):
    good = server.post("/v1/classify", SHORT).json()
    body = {"texts": [TEXT, "长" * 101, TEXT], "labels": LABELS}
    first, bad, last = server.post("/v1/classify", body).json()
    assert first == last == good
    assert "max_text_bytes" in bad["error"] and "results" not in bad


@pytest.mark.parametrize("id_", ["单号-7", 2**53 + 1, {"a": [1]}])
def test_an_id_comes_back_first(server, id_):
    answer = server.post("/v1/classify", {**SHORT, "id": id_}).json()
    assert list(answer) == ["id", "text", "results"]
    assert answer["id"] == id_


def test_escapes_and_any_content_type_are_read(server):
    body = {**SHORT, "text": TEXTS[1]}
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    escaped = server.post("/v1/classify?trace=1", json.dumps(body).encode(), form)
    assert escaped.json() == server.post("/v1/classify", body).json()


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"", 400, ""),
        (b'{"text":', 400, "JSON"),
        (b"[]", 400, "object"),
        pytest.param(b'{"schema":' + b"[" * 100_000, 400, "", id="deep"),
        ({"labels": LABELS}, 400, "text"),
        ({"text": TEXT}, 400, "labels"),
        ({**SHORT, "texts": [TEXT]}, 400, "texts"),
        ({**SHORT, "task": "情感分析"}, 400, "task"),
        ({**SHORT, "treshold": 0.5}, 400, "treshold"),
        ({**SHORT, "text": 7}, 400, "text"),
        ({**SHORT, "labels": []}, 400, ""),
        ({**SHORT, "labels": [1, 2]}, 400, "labels"),
        ({**SHORT, "threshold": 2}, 400, "threshold"),
        ({**SHORT, "threshold": "high"}, 400, "threshold"),
        ({**SHORT, "top": -1}, 400, "top"),
        ({**SHORT, "top": 1.5}, 400, "top"),
        ({**SHORT, "multi": "yes"}, 400, "multi"),
        ({**SHORT, "priority": 101}, 400, "priority"),
        ({**SHORT, "timeout_ms": -1}, 400, "timeout_ms"),
        ({"texts": TEXT, "labels": LABELS}, 400, "texts"),
        ({"text": TEXT, "task": "！！"}, 400, "not understood"),
        ({"text": TEXT, "task": DESCRIPTION}, 400, "extract"),
        ({"text": TEXT, "schema": '{"a":'}, 400, "JSON"),
        ({"text": TEXT, "tasks": ["无此任务"]}, 404, "无此任务"),
        ({**SHORT, "text": "长" * 101}, 413, "max_text_bytes"),
        ({**SHORT, "labels": [f"类{i}" for i in range(21)]}, 413, "max_labels"),
        ({"texts": [""] * 100_001, "labels": LABELS}, 413, "100"),
    ],
)
def test_a_wrong_request_is_told_why(server, body, status, cause):
    assert cause in server.post("/v1/classify", body).error(status)


def test_routes_and_methods(server):
    assert server.get("/health").json() == {"status": "ok"}
    assert server.get("/v1/tasks").json() == {"tasks": []}
    assert server.post("/v1/summarise", SHORT).error(404)
    assert server.post("/health").error(405)
    reply = server.get("/v1/extract")
    assert reply.error(405) and "POST" in reply.headers["allow"]


def test_reply_headers(server):
    first, second = (server.post("/v1/classify", SHORT).headers for _ in range(2))
    assert first["content-type"].startswith("application/json")
    assert first["x-request-id"] != second["x-request-id"]
    assert first["x-model-version"] == second["x-model-version"] != ""
    assert re.fullmatch(r"total;dur=\d+(\.\d+)?", first["server-timing"])


@pytest.mark.parametrize("path", ["/health", "/v2", "/nowhere"])
def test_a_request_keeps_its_own_id_if_that_is_plain(server, path):
    for given, kept in (("a" * 128, True), ("a" * 129, False), ("a b", False), ("单号", False)):
        id_ = server.get(path, {"X-Request-Id": given}).headers["x-request-id"]
        assert re.fullmatch(r"[!-~]{1,128}", id_)
        assert (id_ == given) == kept


def test_the_version_follows_the_precision_and_outlasts_a_restart(server, serve):
    first, same, other = (
        each.post("/v1/classify", SHORT).headers["x-model-version"]
        for each in (server, serve(), serve("--precision", "fp32"))
    )
    assert first == same != other


def test_the_real_model(serve):
    server = serve(analyzer="default")
    body = {
        "text": "订单号123456789，商品没收到，申请全额退款",
        "task": "提取用户申请退款的具体原因",
    }
    (span,) = server.post("/v1/extract", body).json()["results"]
    assert (span["type"], span["text"], span["start"]) == ("退款原因", "商品没收到", 13)
    body = {"texts": ["快递三天还没揽收", "发票抬头开错了"], "labels": ["物流", "发票"]}
    rows = server.post("/v1/classify", body).json()
    assert [row["results"][0]["type"] for row in rows] == body["labels"]
