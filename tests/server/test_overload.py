"""Full queues, deadlines, clients that leave, and fairness."""

import socket
import time

import grpc
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from . import models
from .samples import ENDLESS, LABELS, OUTCOMES, QUEUE, SHORT, TEXT
from .serving import PATIENCE, wait_for
from .triton import (
    PENDING,
    Client,
    enqueue,
    grpc_request,
    grpc_stub,
    json_output,
    json_request,
    rows,
)

ROUTE = "/v1/classify"
HELD = "/v2/models/held/infer"
MANY = {"texts": [TEXT] * 20_000, "labels": ENDLESS["labels"]}


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    repository = tmp_path_factory.mktemp("overload")
    return models.add(repository, "held", models.scale(), models.waiting(4)).parent


@pytest.fixture(scope="module")
def server(module_serve, repository):
    return module_serve("--model-repository", repository, "--threads", 1)


@pytest.fixture(scope="module")
def small(module_serve, repository):
    return module_serve("--model-repository", repository, "--threads", 1, "--max-queue", 2)


def analyzer_inputs(body):
    return {"text": np.array([body["text"]], object), "labels": np.array(body["labels"], object)}


def test_a_full_analysis_queue_refuses_at_once_and_recovers(small):
    holders = [small.begin(ROUTE, ENDLESS) for _ in range(2)]
    small.wait_for_metric(2, QUEUE)
    connection = small.connect()
    for path, body, status in (
        (ROUTE, SHORT, 429),
        (ROUTE, {"texts": [TEXT] * 3, "labels": LABELS}, 429),
        ("/v2/models/xiyi/infer", json_request(analyzer_inputs(SHORT)), 503),
    ):
        reply = connection.request("POST", path, body)
        assert reply.error(status) and int(reply.headers["retry-after"]) >= 1
    client = Client(small, "grpc")
    with client.refused(503):
        client.infer("xiyi", analyzer_inputs(SHORT))
    assert small.metric(OUTCOMES, outcome="refused") == 6
    assert small.get("/health").status == 200
    for holder in holders:
        holder.close()
    small.wait_for_metric(0, QUEUE)
    assert connection.request("POST", ROUTE, SHORT).json()["results"]


def test_an_admitted_request_may_have_more_texts_than_the_queue(small):
    answers = small.post(ROUTE, {"texts": [TEXT] * 100, "labels": LABELS}).json()
    assert answers == [small.post(ROUTE, SHORT).json()] * 100


def test_a_models_queue_is_bounded_too(small):
    first, second = enqueue(small, "held", rows(1), rows(1))
    reply = small.post(HELD, json_request(rows(1)))
    assert reply.error(503) and int(reply.headers["retry-after"]) >= 1
    first.close()
    small.wait_for_metric(1, PENDING, model="held")
    assert small.post(HELD, json_request(rows(3))).status == 200
    assert_array_equal(json_output(second.read()), 2 * rows(1))


@pytest.mark.parametrize("body", [ENDLESS, MANY], ids=["long", "many"])
def test_a_deadline_ends_the_work(server, body):
    before, start = server.metric(OUTCOMES, outcome="late"), time.monotonic()
    assert server.post(ROUTE, {**body, "timeout_ms": 100}).error(504)
    assert time.monotonic() - start >= 0.1
    server.wait_for_metric(0, QUEUE)
    wait_for(lambda: server.metric(OUTCOMES, outcome="late") > before)
    assert server.post(ROUTE, {**SHORT, "timeout_ms": 1000 * PATIENCE}).status == 200


def test_the_servers_deadline_cannot_be_lengthened(serve, repository):
    server = serve("--model-repository", repository, "--request-timeout", 0.1)
    assert server.post(ROUTE, {**ENDLESS, "timeout_ms": 600_000}).error(504)
    assert server.post(HELD, json_request(rows(1))).error(504)
    call = grpc_stub(server).ModelInfer.future(grpc_request("held", rows(1)))
    assert call.exception(PATIENCE).code() == grpc.StatusCode.DEADLINE_EXCEEDED


def test_a_grpc_deadline_ends_the_work(server):
    client = Client(server, "grpc")
    for model, inputs in (("held", {"x": rows(1)}), ("xiyi", analyzer_inputs(ENDLESS))):
        with client.refused(504):
            client.infer(model, inputs, client_timeout=0.2)
    server.wait_for_metric(0, PENDING)
    server.wait_for_metric(0, QUEUE)


@pytest.mark.parametrize(("body", "places"), [(ENDLESS, 1), (MANY, 16)], ids=["long", "many"])
@pytest.mark.parametrize("half", [False, True])
def test_analysis_for_a_client_that_left_is_dropped(server, body, places, half):
    before = server.metric(OUTCOMES, outcome="cancelled")
    connection = server.begin(ROUTE, body)
    server.wait_for_metric(places, QUEUE)
    if half:
        connection.socket.shutdown(socket.SHUT_WR)
    else:
        connection.close()
    server.wait_for_metric(0, QUEUE)
    wait_for(lambda: server.metric(OUTCOMES, outcome="cancelled") > before)


@pytest.mark.parametrize("kind", ["http", "grpc", "stream"])
def test_inference_for_a_client_that_left_is_dropped(server, kind):
    cancelled = {"name": "nv_inference_request_failure", "model": "held", "reason": "CANCELED"}
    before, stub, request = (
        server.metric(**cancelled),
        grpc_stub(server),
        grpc_request("held", rows(1)),
    )
    if kind == "http":
        leave = server.begin(HELD, json_request(rows(1))).close
    elif kind == "grpc":
        leave = stub.ModelInfer.future(request).cancel
    else:
        leave = stub.ModelStreamInfer(iter([request])).cancel
    server.wait_for_metric(1, PENDING, model="held")
    leave()
    server.wait_for_metric(0, PENDING, model="held")
    wait_for(lambda: server.metric(**cancelled) > before)
    assert Client(server).batches("held") == {}


@pytest.mark.parametrize("body", [ENDLESS, MANY], ids=["long", "many"])
def test_long_work_does_not_starve_short_requests(server, body):
    expected = server.post(ROUTE, SHORT).json()
    tokens = server.metric("xiyi_analysis_tokens_total")
    with server.begin(ROUTE, body):
        wait_for(lambda: server.metric("xiyi_analysis_tokens_total") > tokens)
        assert [server.post(ROUTE, SHORT).json() for _ in range(3)] == [expected] * 3
        assert server.metric(QUEUE) >= 1
    server.wait_for_metric(0, QUEUE)


def test_a_lower_priority_number_goes_first(server):
    with server.begin(ROUTE, ENDLESS):
        server.wait_for_metric(1, QUEUE)
        assert server.post(ROUTE, {**SHORT, "priority": -100}).json()["results"]
        assert server.post(ROUTE, {**SHORT, "priority": 100, "timeout_ms": 300}).error(504)
    server.wait_for_metric(0, QUEUE)
