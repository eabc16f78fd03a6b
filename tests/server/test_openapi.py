"""The OpenAPI document, against the server that it describes."""

import json

import pytest
from conftest import ROOT
from jsonschema import Draft202012Validator
from openapi_spec_validator import validate

from . import models
from .serving import multipart

DOCUMENT = json.loads((ROOT / "web/openapi.json").read_bytes())
OPERATIONS = [
    (method, path)
    for path, item in DOCUMENT["paths"].items()
    for method in ("get", "post")
    if method in item
]
KEY = {"X-API-Key": "open-sesame"}
TASKS = {
    "退款": {"task": "提取退款原因", "threshold": 0.1, "top": 2},
    "工单": {"labels": ["甲", "乙"]},
}
FORM = "multipart/form-data"
TEXT = "请周敏在3月8日前核对库存"


def resolve(node):
    if "$ref" not in node:
        return node
    _, _, section, name = node["$ref"].split("/")
    return DOCUMENT["components"][section][name]


def validator(schema):
    return Draft202012Validator({**schema, "components": DOCUMENT["components"]})


def request_body(method, path):
    """Gives the media type that the route takes, JSON if it can, and what is said of that."""
    content = resolve(DOCUMENT["paths"][path][method].get("requestBody", {})).get("content", {})
    kind = FORM if list(content) == [FORM] else "application/json"
    return kind, content.get(kind, {})


def call(server, method, path, body=None, *, status=200, name="xiyi", headers=KEY):
    """Makes a request, and checks that the reply is as the document says for this very status."""
    kind, taken = request_body(method, path)
    form = {**body, "file": ("问候.txt", body["file"])} if path == "/translate_file" else body
    sent, own = multipart(form) if kind == FORM else (body, {"Content-Type": kind})
    reply = server.request(method.upper(), path.format(name=name, version=1), sent, own | headers)
    assert reply.status == status, reply.body
    if body is not None and status == 200:
        validator(taken["schema"]).validate(body)

    described = resolve(DOCUMENT["paths"][path][method]["responses"][str(status)])
    for header, about in described["headers"].items():
        assert header.lower() in reply.headers or not resolve(about).get("required"), header
    if "content" in described:
        media_type = reply.headers["content-type"].partition(";")[0]
        if schema := described["content"][media_type].get("schema"):
            is_json = media_type == "application/json"
            validator(schema).validate(reply.json(status) if is_json else reply.body.decode())
    elif status == 200:
        assert reply.body == b""
    return reply


@pytest.fixture(scope="module")
def server(module_serve, tmp_path_factory, session_upstream, tiny):
    folder = tmp_path_factory.mktemp("openapi")
    for name in ("served", "spare", "idle"):
        models.add(folder / "models", name, models.scale())
    adapted = tiny / "adapted"
    return module_serve(
        *("--model", adapted, "--adapter", adapted / "adapter.safetensors"),
        *(f"--model={name}={tiny}/bert-{name}" for name in ("embedder", "classifier", "reranker")),
        *("--tasks", models.write(folder / "tasks.json", json.dumps({"tasks": TASKS}))),
        *("--model-repository", folder / "models", "--model-control-mode", "explicit"),
        *("--load-model", "served", "--api-key", KEY["X-API-Key"]),
        *("--upstream", session_upstream.url),
        analyzer="given",
    )


def test_the_served_document_is_valid(server):
    served = server.get("/openapi.json").json()
    assert served == DOCUMENT
    validate(served)


@pytest.mark.parametrize(("method", "path"), OPERATIONS)
def test_every_route_answers_its_example_and_needs_a_key_as_described(
    server, upstream, method, path
):
    upstream.model = lambda _: "Hello, nice weather today."
    body = request_body(method, path)[1].get("example")
    name = "spare" if path.startswith("/v2/repository") else "xiyi"
    if path.startswith("/models"):
        name = {"predict": "classifier", "rerank": "reranker"}.get(path.split("/")[-1], "embedder")
    if path.startswith("/download_file"):
        upload = request_body("post", "/translate_file")[1]["example"]
        url = call(server, "post", "/translate_file", upload).json()["translatedFileUrl"]
        name = url.rpartition("/")[2]
    # It is for a server with one model, and has the reply of /models/{name}/info.
    call(server, method, path, body, name=name, status=400 if path == "/info" else 200)
    is_open = DOCUMENT["paths"][path][method].get("security") == []
    refusal = 403 if path in ("/translate", "/translate_file", "/detect") else 401
    call(server, method, path, body, name=name, headers={}, status=200 if is_open else refusal)


def test_translations_match_their_schemas(server, upstream):
    body = {
        "texts": ["<p>a cat</p>", "<"],
        "target": "de",
        "markup": "xml",
        "glossary": {"cat": "Z"},
    }
    noted, failed = call(server, "post", "/v1/translate", body).json()
    assert noted["notes"] and failed["error"]
    call(server, "post", "/v1/translate", {"text": "a", "target": "de", "stream": True, "id": 1})
    body = {"q": ["one", "two"], "source": "auto", "target": "de", "alternatives": 2}
    call(server, "post", "/translate", body)
    upstream.model = lambda _: ""
    call(server, "post", "/v1/translate", {"text": "a fine line", "target": "de"}, status=422)
    call(server, "post", "/translate", {**body, "q": "a fine line"}, status=500)
    body = {"file": "a fine line", "source": "en", "target": "de"}
    call(server, "post", "/v1/translate/file", {**body, "format": "text"}, status=422)
    call(server, "post", "/translate_file", body, status=500)
    call(server, "get", "/download_file/{name}", status=404)


@pytest.mark.parametrize(
    "body",
    [
        {"text": TEXT, "schema": {"事项": {"人名": None}}, "threshold": 0, "top": 2, "id": 7},
        {"text": TEXT, "labels": "甲>乙,甲>丙,其他", "multi": True, "threshold": 0, "task": None},
        {"texts": [TEXT, ""], "task": "退款", "priority": -1, "timeout_ms": 60000},
        {"text": TEXT, "tasks": list(TASKS)},
        {"text": TEXT, "task": "判断情绪（正面/负面），再提取订单号", "keep_readings": True},
    ],
)
def test_each_form_of_answer_matches_its_schema(server, body):
    answer = call(server, "post", "/v1/extract", body).json()
    assert isinstance(answer, list) == ("texts" in body)


@pytest.mark.parametrize(
    "body",
    [
        {"text": TEXT, "colour": "red"},
        {"text": TEXT, "task": "退款", "pair": TEXT},
        {"text": TEXT, "texts": [TEXT], "task": "退款"},
        {"text": TEXT, "task": "退款", "labels": "甲,乙"},
        {"text": TEXT, "task": "退款", "threshold": 2},
        {"text": TEXT, "task": "退款", "priority": 101},
        {"text": TEXT, "task": "退款", "colour": "red"},
    ],
)
def test_the_schema_and_the_server_refuse_the_same_requests(server, body):
    assert not validator(request_body("post", "/v1/extract")[1]["schema"]).is_valid(body)
    call(server, "post", "/v1/extract", body, status=400)


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/v1/classify", {"text": TEXT, "model": "classifier", "raw_scores": True, "id": 1}),
        ("/v1/classify", {"texts": [TEXT * 9, TEXT], "pairs": [TEXT * 9, None]}),
        ("/v1/embeddings", {"input": TEXT * 9, "encoding_format": "base64", "truncate": True}),
        ("/v1/rerank", {"query": TEXT, "documents": [{"text": TEXT * 9}]}),
        ("/rerank", {"query": TEXT, "texts": [TEXT * 9], "truncate": True, "return_text": True}),
        ("/predict", {"inputs": [[TEXT], [TEXT, TEXT]]}),
    ],
)
def test_own_models_answers_match_their_schemas(server, path, body):
    call(server, "post", path, body)


def test_an_onnx_model_is_described_too(server):
    body = {"id": "7", "inputs": [{"name": "x", "datatype": "FP32", "shape": [1, 1], "data": [3]}]}
    reply = call(server, "post", "/v2/models/{name}/infer", body, name="served")
    assert reply.json()["outputs"][0]["data"] == [6]
    for route in ("", "/config", "/stats"):
        call(server, "get", "/v2/models/{name}" + route, name="served")
        call(server, "get", "/v2/models/{name}" + route, name="absent", status=404)
    call(server, "get", "/v2/models/{name}/ready", name="idle", status=400)
