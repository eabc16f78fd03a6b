"""Damaged requests get an orderly answer, never an internal error, and harm no later one."""

import copy
import json
import socket
from contextlib import suppress
from random import Random

import grpc
import numpy as np
import pytest
from google.protobuf.message import DecodeError
from numpy.testing import assert_array_equal
from tritonclient.grpc import service_pb2
from tritonclient.utils import serialize_byte_tensor

from . import models
from .garbage import damage_bytes, damage_json
from .samples import DESCRIPTION, LABELS, QUEUE, SCHEMA, SHORT, TEXT
from .serving import PATIENCE, Connection, encode
from .triton import PENDING, Client, grpc_request, json_request, rows, strings

ROUNDS = 150
ORDERLY = (200, 400, 404, 413, 501, 504)
GRPC_ORDERLY = ("INVALID_ARGUMENT", "NOT_FOUND", "UNIMPLEMENTED")
WORDS = strings("商品", "").reshape(1, 2)
PACKED = serialize_byte_tensor(WORDS).item()
CLASSES = [{"name": "y", "parameters": {"classification": 2, "binary_data": False}}]
MASKED = {"x": rows(2), "mask": np.ones((2, 2), np.int64)}
ANALYSIS = {"text": np.array([TEXT], object), "labels": np.array(LABELS, object)}
REQUESTS = [
    ("/v1/extract", {"text": TEXT, "schema": SCHEMA, "threshold": 0.9, "top": 2, "id": 1}),
    ("/v1/extract", {"texts": [TEXT, ""], "task": DESCRIPTION, "timeout_ms": 60000}),
    ("/v1/classify", {**SHORT, "multi": True, "priority": 1}),
    ("/v1/explain", {"schema": {"labels": [{"name": "好", "catch_all": True}, "坏"]}}),
    ("/v2/models/double/infer", {**json_request(rows(2), priority=1), "outputs": CLASSES}),
    ("/v2/models/padded/infer", json_request(MASKED, timeout=60_000_000)),
    ("/v2/models/xiyi/infer", json_request(ANALYSIS, top=2)),
    ("/v2/repository/index", {"ready": True}),
]


@pytest.fixture(scope="module")
def running(module_serve, tmp_path_factory):
    repository = tmp_path_factory.mktemp("mutations")
    models.add(repository, "double", models.scale())
    models.add(repository, "words", models.echo("BYTES"))
    models.add(repository, "padded", models.masked_mean(), models.parameter("padding_mask", "mask"))
    return module_serve("--model-repository", repository)


@pytest.fixture
def server(running):
    before = running.post("/v1/classify", SHORT).json()
    yield running
    assert running.post("/v1/classify", SHORT).json() == before
    assert_array_equal(Client(running, "grpc").run("double", rows(1)), 2 * rows(1))
    running.wait_for_metric(0, QUEUE)
    running.wait_for_metric(0, PENDING)


def is_orderly(reply):
    size = int(reply.headers.get("inference-header-content-length", len(reply.body)))
    answer = json.loads(reply.body[:size].decode())
    return reply.status in ORDERLY and (reply.status == 200 or list(answer) == ["error"])


@pytest.mark.parametrize(("path", "body"), REQUESTS)
def test_json(server, path, body):
    random, body, connection = Random(path), json.loads(json.dumps(body)), server.connect()
    assert connection.request("POST", path, body).status == 200
    whole = json.dumps(body, ensure_ascii=False).encode()
    for _ in range(ROUNDS):
        for damaged in (damage_json(random, body), damage_bytes(random, whole)):
            reply = connection.request("POST", path, damaged)
            assert is_orderly(reply), (damaged, reply)


@pytest.mark.parametrize(
    ("model", "datatype", "data"), [("double", "FP32", bytes(8)), ("words", "BYTES", PACKED)]
)
def test_binary_tensors(server, model, datatype, data):
    random, connection = Random(model), server.connect()
    size = {"binary_data_size": len(data)}
    tensor = {"name": "x", "datatype": datatype, "shape": [1, 2], "parameters": size}
    body = {"inputs": [tensor], "parameters": {"binary_data_output": True}}
    for i in range(3 * ROUNDS):
        head = json.dumps(damage_json(random, body) if i % 3 == 0 else body).encode()
        whole = head + (damage_bytes(random, data) if i % 3 == 1 else data)
        length = random.choice([0, 1, -1, len(whole), 2**64, "x"]) if i % 3 == 2 else len(head)
        headers = {"Inference-Header-Content-Length": length}
        reply = connection.request("POST", f"/v2/models/{model}/infer", whole, headers)
        assert is_orderly(reply), (whole, length, reply)


def test_http(server):
    random = Random(1)
    chunked = {"Content-Length": None, "Transfer-Encoding": "chunked", "Expect": "100-continue"}
    requests = [
        encode("POST", "/v1/explain", {"labels": LABELS}, {"Accept-Encoding": "gzip;q=0"}),
        encode("POST", "/v2/repository/index", b"2\r\n{}\r\n0\r\n\r\n", chunked),
        encode("GET", "/v2/models/模型/versions/1/config?a=b") + encode("GET", "/v2/models/stats"),
    ]
    for _ in range(4 * ROUNDS):
        damaged = damage_bytes(random, random.choice(requests))
        with Connection(server.port) as connection, suppress(ConnectionError):
            connection.send(damaged).socket.shutdown(socket.SHUT_WR)
            while reply := connection.read():
                assert reply.status in (100, 403, 405, 417, 505) or is_orderly(reply), (
                    damaged,
                    reply,
                )


def test_grpc(server):
    random, seen = Random(2), set()
    numbers, words = grpc_request("double", rows(2)), grpc_request("words", WORDS)
    numbers.outputs.add(name="y").parameters["classification"].int64_param = 2
    words.raw_input_contents[0] = PACKED
    with grpc.insecure_channel(server.grpc_address) as channel:
        infer = channel.unary_unary("/inference.GRPCInferenceService/ModelInfer")
        for i in range(4 * ROUNDS):
            request = copy.deepcopy(random.choice([numbers, words]))
            if i % 2:
                sizes = random.choices(
                    [0, 1, 2, -1, 2**31, 2**62, 2**63 - 1], k=random.randint(0, 3)
                )
                request.inputs[0].shape[:] = sizes
            data = request.SerializeToString()
            data = data if i % 2 else damage_bytes(random, data)
            try:
                seen.add(infer.with_call(data, PATIENCE)[1].code().name)
            except grpc.RpcError as error:
                seen.add(error.code().name)
                # gRPC itself answers a message that cannot be parsed.
                unparsed = error.code().name == "INTERNAL" and not parses(data)
                assert unparsed or error.code().name in GRPC_ORDERLY, (data, error)
    assert {"OK", "INVALID_ARGUMENT", "NOT_FOUND"} <= seen


def parses(data):
    try:
        return service_pb2.ModelInferRequest.FromString(data) is not None
    except DecodeError:
        return False
