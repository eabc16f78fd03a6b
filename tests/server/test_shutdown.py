import json
import queue
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from numpy.testing import assert_array_equal

from . import models
from .samples import ENDLESS, LABELS, OUTCOMES, QUEUE, SHORT, TEXT
from .serving import PATIENCE, Connection, wait_for
from .triton import (
    PENDING,
    Client,
    enqueue,
    grpc_output,
    grpc_request,
    grpc_stub,
    json_output,
    json_request,
    rows,
)

ROUTE = "/v1/classify"


def half_sent(server, path, body):
    """A request that the server has begun to read, and so waits for."""
    headers = {"Content-Length": len(body), "Expect": "100-continue"}
    connection = server.begin(path, b"", headers)
    assert connection.read().status == 100
    return connection


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_draining_loses_nothing_that_was_accepted(serve, tmp_path, stop):
    models.add(tmp_path, "held", models.scale(), models.waiting(8))
    server = serve("--model-repository", tmp_path, "--client-timeout", PATIENCE)
    answer, body = server.post(ROUTE, SHORT).json(), json.dumps(json_request(rows(2))).encode()
    stub, idle = grpc_stub(server), server.connect()
    slow = half_sent(server, "/v2/models/held/infer", body)  # Its rows will fill the batch.
    (held,) = enqueue(server, "held", rows(1))
    call = stub.ModelInfer.future(grpc_request("held", rows(2)), PATIENCE)
    stream = stub.ModelStreamInfer(iter([grpc_request("held", rows(3))]), PATIENCE)
    server.wait_for_metric(3, PENDING, model="held")
    many = server.begin(ROUTE, {"texts": [TEXT] * 500, "labels": LABELS})
    wait_for(lambda: server.metric(OUTCOMES) > 1 or server.metric(QUEUE))

    server.process.send_signal(stop)
    wait_for(lambda: server.get("/health").status == 503)
    refused = wait_for(lambda: (reply := server.post(ROUTE, SHORT)).status != 200 and reply)
    assert refused.error(503) and int(refused.headers["retry-after"]) >= 1
    client = Client(server, "grpc")
    with client.refused(503):
        client.run("held", rows(8))

    assert_array_equal(json_output(slow.send(body).read()), 2 * rows(2))
    assert many.read().json() == [answer] * 500
    assert_array_equal(json_output(held.read()), 2 * rows(1))
    assert_array_equal(grpc_output(call.result()), 2 * rows(2))
    assert_array_equal(grpc_output(next(stream).infer_response), 2 * rows(3))
    server.wait()
    assert idle.read() is None


def test_busy_clients_neither_hold_the_exit_nor_get_a_torn_answer(serve):
    server = serve()
    answer = server.post(ROUTE, SHORT).json()

    def until_refused():
        with suppress(ConnectionError), Connection(server.port) as connection:
            while (reply := connection.request("POST", ROUTE, SHORT)) and reply.status != 503:
                assert reply.json() == answer

    with ThreadPoolExecutor(8) as pool:
        clients = [pool.submit(until_refused) for _ in range(8)]
        wait_for(lambda: server.metric(OUTCOMES, outcome="ok") > 50)
        server.process.terminate()
        server.wait()
    for client in clients:
        client.result()


def test_readiness_fails_first_and_a_second_signal_ends_it(serve):
    server = serve("--drain-delay", 600)
    server.process.terminate()
    wait_for(lambda: server.get("/health").status == 503)
    for protocol in ("http", "grpc"):
        client = Client(server, protocol)
        assert client.stock.is_server_live() and not client.stock.is_server_ready()
    assert server.post(ROUTE, SHORT).json()["results"]
    server.process.terminate()
    server.wait(1)


def test_an_idle_stream_does_not_hold_the_exit(serve, tmp_path):
    models.add(tmp_path, "double", models.scale())
    server = serve("--model-repository", tmp_path, analyzer=None)
    requests = queue.Queue()
    requests.put(grpc_request("double", rows(1)))
    stream = grpc_stub(server).ModelStreamInfer(iter(requests.get, None))
    assert_array_equal(grpc_output(next(stream).infer_response), 2 * rows(1))
    server.process.terminate()
    server.wait()
    requests.put(None)


def test_draining_gives_up_at_the_exit_timeout(serve):
    server = serve("--exit-timeout-secs", 1, "--threads", 1)
    server.begin(ROUTE, ENDLESS)
    server.wait_for_metric(1, QUEUE)
    server.process.terminate()
    server.wait(1)
