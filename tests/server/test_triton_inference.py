"""The stock tritonclient, and the parts of the protocol that it does not use."""

import json
import queue
import struct

import grpc
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from tritonclient.grpc import service_pb2
from tritonclient.utils import triton_to_np_dtype

from . import models
from .samples import DESCRIPTION, LABELS, SCHEMA, TEXTS
from .serving import PATIENCE
from .triton import (
    Client,
    both_protocols,
    every_encoding,
    grpc_output,
    grpc_request,
    grpc_stub,
    json_output,
    json_request,
    rows,
    strings,
)

PAIR = {"a": np.float32([5, 7]), "b": np.float32([1, 2])}
LENGTH = "Inference-Header-Content-Length"


@pytest.fixture(scope="module")
def server(module_serve, tmp_path_factory):
    repository = tmp_path_factory.mktemp("inference") / "模型 仓库"
    for datatype in models.TYPES:
        models.add(repository, datatype, models.echo(datatype))
    models.add(repository, "risk", models.risk(), "max_batch_size: 32")
    models.add(repository, "double", models.scale())
    models.add(repository, "flat", models.scale(shape=["length"]), FLAT)
    models.add(repository, "风控", models.scale(3, x="特征", y="得分"))
    models.add(repository, "pair", models.arithmetic())
    models.add(repository, "lookup", models.lookup())
    labelled = models.add(repository, "labelled", models.scale(1, ("rows", 3)), LABELLED)
    models.write(labelled / "标签.txt", "猫\n狗\n鸟\n")
    return module_serve("--model-repository", repository)


FLAT = """
    input { name: "x" data_type: TYPE_FP32 dims: -1 }
    output { name: "y" data_type: TYPE_FP32 dims: -1 }
"""
LABELLED = """
    max_batch_size: 8
    input { name: "x" data_type: TYPE_FP32 dims: 3 }
    output { name: "y" data_type: TYPE_FP32 dims: 3 label_filename: "标签.txt" }
"""


@pytest.fixture
def client(server, protocol):
    return Client(server, protocol)


@both_protocols
def test_health_and_metadata(client):
    assert client.stock.is_server_live() and client.stock.is_server_ready()
    assert client.stock.is_model_ready("risk") and client.stock.is_model_ready("风控", "1")
    assert not client.stock.is_model_ready("risk", "2")
    assert not client.stock.is_model_ready("missing")
    about = client.get("server_metadata")
    assert about["name"] and about["version"]
    assert {"binary_tensor_data", "classification", "statistics"} <= set(about["extensions"])
    assert client.get("model_metadata", "risk") == {
        "name": "risk",
        "versions": [1],
        "platform": "onnxruntime_onnx",
        "inputs": [{"name": "features", "datatype": "FP32", "shape": [-1, 128]}],
        "outputs": [{"name": "score", "datatype": "FP32", "shape": [-1, 1]}],
    }
    assert {("risk", 1), ("风控", 1)} <= client.ready()


def test_json_has_tritons_types(server):
    assert server.get("/v2/models/risk").json()["versions"] == ["1"]
    config = server.get("/v2/models/risk/versions/1/config").json()
    assert (config["input"][0]["dims"], config["input"][0]["optional"]) == ([128], False)
    body = {**json_request(rows(2)), "id": "请求-1"}
    assert server.post("/v2/models/double/infer", body).json() == {
        "id": "请求-1",
        "model_name": "double",
        "model_version": "1",
        "outputs": [{"name": "y", "datatype": "FP32", "shape": [2, 2], "data": [0, 2, 4, 6]}],
    }


@every_encoding
def test_the_risk_model(client):
    features = np.random.default_rng(1).normal(size=(32, 128)).astype(np.float32)
    for batch in (features[:1], features):
        scores = client.run("risk", {"features": batch}, "score")
        assert_allclose(scores, models.risk_score(batch), atol=1e-5, strict=True)


def extremes(datatype):
    dtype = triton_to_np_dtype(datatype)
    if datatype == "BYTES":
        return strings("", "商品😡", 'a\0"\\\n', "长" * 1000)
    if "INT" in datatype:
        return np.array([np.iinfo(dtype).min, 0, 1, np.iinfo(dtype).max], dtype)
    if datatype in ("FP32", "FP64"):
        return np.array([np.finfo(dtype).min, np.finfo(dtype).tiny, 1 / 3, 2], dtype)
    return np.array([0, 1, -2.5, 100]).astype(dtype)


@every_encoding
@pytest.mark.parametrize("datatype", models.TYPES)
def test_every_data_type_comes_back_whole(server, client, protocol, datatype):
    x = extremes(datatype).reshape(2, 2)
    if protocol == "json" and datatype in ("FP16", "BF16"):
        body = json_request(x.astype(np.float32))
        body["inputs"][0]["datatype"] = datatype
        assert datatype in server.post(f"/v2/models/{datatype}/infer", body).error(400)
        return
    y = client.run(datatype, x)
    if (protocol, datatype) == ("json", "BYTES"):
        y = strings(*y.flat).reshape(y.shape)
    assert (y.dtype, y.tolist()) == (x.dtype, x.tolist())


@both_protocols
def test_binary_strings_need_not_be_text(client):
    x = np.array([[b"\xff\0\xfe", b""]], dtype=object)
    assert_array_equal(client.run("BYTES", x), x)


def test_json_may_hold_bare_nan_and_infinity(server):
    x = np.float32([[np.nan, np.inf, -np.inf]])
    assert_array_equal(json_output(server.post("/v2/models/double/infer", json_request(x))), x)


@every_encoding
def test_names_may_be_chinese(client):
    assert_array_equal(client.run("风控", {"特征": rows(2)}, "得分"), 3 * rows(2))


@every_encoding
def test_inputs_in_any_order_and_outputs_as_asked(client):
    everything = client.infer("pair", dict(reversed(PAIR.items())))
    assert everything.as_numpy("sum").tolist() == [6, 9]
    assert everything.as_numpy("difference").tolist() == [4, 5]
    one = client.infer("pair", PAIR, ["difference"], request_id="7")
    assert one.as_numpy("sum") is None
    assert one.as_numpy("difference").tolist() == [4, 5]
    assert (one.get_response().id if client.grpc else one.get_response()["id"]) == "7"


def test_json_and_binary_tensors_mix(server):
    client = Client(server)
    inputs = Client(server, "json").inputs({"a": PAIR["a"]}) + client.inputs({"b": PAIR["b"]})
    wanted = client.module.InferRequestedOutput
    result = client.stock.infer(
        "pair", inputs, outputs=[wanted("sum", False), wanted("difference")]
    )
    assert result.get_output("sum")["data"] == [6, 9]
    assert result.get_output("difference")["parameters"] == {"binary_data_size": 8}
    assert result.as_numpy("difference").tolist() == [4, 5]


@every_encoding
@pytest.mark.parametrize("algorithm", ["gzip", "deflate"])
def test_compression(client, algorithm):
    names = [""] if client.grpc else ["request_", "response_"]
    options = {f"{name}compression_algorithm": algorithm for name in names}
    assert_array_equal(client.run("double", rows(4, 1000), **options), 2 * rows(4, 1000))
    with client.refused(404, cause="unknown model"):
        client.run("missing" * 30, rows(1), **options)


@both_protocols
def test_a_tensor_beyond_grpcs_usual_limit(client):
    x = rows(1, 1_200_000)
    assert_array_equal(client.run("double", x), 2 * x)


def test_a_raw_request(server):
    reply = server.post("/v2/models/flat/infer", rows(1, 3).tobytes(), {LENGTH: 0})
    assert reply.status == 200, reply.body
    size = int(reply.headers[LENGTH.lower()])
    assert json.loads(reply.body[:size])["outputs"][0]["shape"] == [3]
    assert reply.body[size:] == (2 * rows(1, 3)).tobytes()


@pytest.mark.parametrize(
    ("datatype", "field"),
    [("FP32", "fp32"), ("INT8", "int"), ("UINT16", "uint"), ("INT64", "int64"), ("BOOL", "bool")],
)
def test_grpcs_typed_contents(server, datatype, field):
    x = extremes(datatype)
    contents = {f"{field}_contents": x.tolist()}
    tensor = {"name": "x", "datatype": datatype, "shape": [1, 4], "contents": contents}
    request = service_pb2.ModelInferRequest(model_name=datatype, inputs=[tensor])
    response = grpc_stub(server).ModelInfer(request, PATIENCE)
    assert response.raw_output_contents == [x.tobytes()]


@every_encoding
def test_classification(client):
    def top(model, x, count, output="y"):
        return client.run(model, x, output, class_count=count).astype(object).tolist()

    def text(items):
        return [item.decode() if isinstance(item, bytes) else item for item in items]

    first, second = top("labelled", np.float32([[0.25, 3, -1], [2, 0, 1]]), 2)
    assert text(first) == ["3.000000:1:狗", "0.250000:0:猫"]
    assert text(second) == ["2.000000:0:猫", "1.000000:2:鸟"]
    assert text(top("pair", PAIR, 9, "sum")) == ["9.000000:1", "6.000000:0"]


def test_a_stream_answers_in_order_and_outlives_an_error(server):
    client, answers = Client(server, "grpc"), queue.Queue()
    client.stock.start_stream(lambda result, error: answers.put((result, error)))
    calls = [("missing" if i == 5 else "double", rows(1, 1 + i % 3 * 5000, i)) for i in range(30)]
    for i, (model, x) in enumerate(calls):
        client.stock.async_stream_infer(model, client.inputs({"x": x}), request_id=str(i))
    client.stock.stop_stream()
    for i, (model, x) in enumerate(calls):
        result, error = answers.get(timeout=PATIENCE)
        if model == "missing":
            assert "unknown model" in error.message()
        else:
            assert result.get_response().id == str(i)
            assert_array_equal(result.as_numpy("y"), 2 * x)


@every_encoding
@pytest.mark.parametrize(
    ("model", "inputs", "options", "status", "cause"),
    [
        ("missing", PAIR, {}, 404, "Request for unknown model"),
        ("pair", PAIR, {"model_version": "2"}, 404, "Request for unknown model"),
        ("pair", {"a": PAIR["a"]}, {}, 400, "b"),
        ("pair", {**PAIR, "surplus": PAIR["a"]}, {}, 400, "surplus"),
        ("pair", PAIR, {"outputs": ["product"]}, 400, "product"),
        ("risk", {"features": np.zeros((1, 128))}, {}, 400, "FP64"),
        ("risk", {"features": rows(1, 127)}, {}, 400, "127"),
        ("risk", {"features": rows(1, 128)[0]}, {}, 400, "features"),
        ("lookup", {"x": np.int64([[10]])}, {}, 400, ""),
        ("pair", PAIR, {"sequence_id": 1, "sequence_start": True}, 501, "equence"),
        ("xiyi", {"text": strings("好")}, {}, 400, "task"),
        ("xiyi", {"text": strings("好"), "tasks": strings("missing")}, {}, 404, "missing"),
    ],
)
def test_a_wrong_request_is_told_why(client, model, inputs, options, status, cause):
    with client.refused(status, cause=cause):
        client.infer(model, inputs, **options)


@pytest.mark.parametrize(
    ("model", "change", "data"),
    [
        ("FP32", {"data": [1, 2, 3]}, b""),
        ("FP32", {"data": [1, "2"]}, b""),
        ("FP32", {"data": [1, 2], "shape": [-1, 2]}, b""),
        ("FP32", {"data": [], "shape": [2**32, 2**32]}, b""),
        ("FP32", {"data": [1], "shape": [1, 2**40]}, b""),
        ("INT8", {"data": [1, 128]}, b""),
        ("UINT8", {"data": [1, -1]}, b""),
        ("INT32", {"data": [1, 1.5]}, b""),
        ("FP32", {}, b""),
        ("FP32", {"parameters": {"binary_data_size": 8}}, bytes(7)),
        ("FP32", {"parameters": {"binary_data_size": 8}}, bytes(9)),
        ("FP32", {"parameters": {"binary_data_size": 4}}, bytes(4)),
        ("FP32", {"parameters": {"binary_data_size": 8}, "data": [1, 2]}, bytes(8)),
        ("BYTES", {"parameters": {"binary_data_size": 8}}, struct.pack("<II", 0, 2**32 - 1)),
        ("BYTES", {"parameters": {"binary_data_size": 12}}, bytes(12)),
    ],
)
def test_data_must_fit_its_shape_and_type(server, model, change, data):
    tensor = {"name": "x", "datatype": model, "shape": [1, 2], **change}
    head = json.dumps({"inputs": [tensor]}).encode()
    assert server.post(f"/v2/models/{model}/infer", head + data, {LENGTH: len(head)}).error(400)


def test_grpc_contents_must_fit_too(server):
    stub = grpc_stub(server)
    short, missing, mixed, twice, good = (grpc_request("double", rows(1)) for _ in range(5))
    short.raw_input_contents[0] = bytes(7)
    del missing.raw_input_contents[:]
    mixed.inputs[0].contents.fp32_contents.extend([1, 2])
    twice.MergeFrom(good)
    for request in (short, missing, mixed, twice):
        code = stub.ModelInfer.future(request, PATIENCE).code()
        assert code == grpc.StatusCode.INVALID_ARGUMENT
    assert_array_equal(grpc_output(stub.ModelInfer(good, PATIENCE)), 2 * rows(1))


@both_protocols
def test_what_is_not_implemented_says_so(client):
    for call in ("system_shared_memory_status", "trace_settings", "log_settings"):
        with client.refused(501):
            client.get(call)


def test_generate_is_not_implemented(server):
    assert server.post("/v2/models/double/generate", {"text_input": "好"}).error(501)


@every_encoding
@pytest.mark.parametrize(
    ("field", "values", "parameters"),
    [
        ("task", [DESCRIPTION], {"threshold": 0.1, "top": 3}),
        ("schema", [json.dumps(SCHEMA)], {}),
        ("labels", LABELS, {"multi": True, "threshold": 0}),
        ("labels", ["好，坏"], {}),
    ],
)
def test_the_analyzer_is_a_model(server, client, field, values, parameters):
    body = {"texts": TEXTS, field: values if len(values) > 1 else values[0], **parameters}
    expected = server.post("/v1/extract", body).json()
    inputs = {"text": strings(*TEXTS), field: strings(*values)}
    results = client.run("xiyi", inputs, "results", parameters=parameters)
    assert [json.loads(result) for result in results] == expected


@both_protocols
def test_the_analyzers_metadata(client):
    metadata = client.get("model_metadata", "xiyi")
    inputs = {
        tensor["name"]: (tensor["datatype"], tensor["shape"]) for tensor in metadata["inputs"]
    }
    assert inputs == dict.fromkeys(
        ("text", "task", "schema", "labels", "tasks", "turns"), ("BYTES", [-1])
    )
    assert metadata["outputs"] == [{"name": "results", "datatype": "BYTES", "shape": [-1]}]
    assert client.config("xiyi")["name"] == "xiyi"
    assert client.stock.is_model_ready("xiyi")
