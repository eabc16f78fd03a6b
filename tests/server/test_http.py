"""Framing, limits on size, and slow clients."""

import gzip
import json
import os
import select
import socket
import time
from contextlib import suppress

import grpc
import pytest

from . import models
from .samples import SHORT
from .serving import PATIENCE, encode, wait_for
from .triton import grpc_request, grpc_stub, json_request, rows

LIMIT = 100_000
ROUTE = "/v1/classify"
BODY = json.dumps(SHORT).encode()
CHUNKED = {"Content-Length": None, "Transfer-Encoding": "chunked"}
CONNECTIONS = "xiyi_http_connections"


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    return models.add(tmp_path_factory.mktemp("http"), "double", models.scale()).parent


@pytest.fixture(scope="module")
def server(module_serve, repository):
    return module_serve("--model-repository", repository, "--max-body-bytes", LIMIT)


@pytest.fixture(scope="module")
def answer(server):
    return server.post(ROUTE, SHORT).json()


def chunks(data, size):
    parts = [data[at : at + size] for at in range(0, len(data), size)]
    return b"".join(b"%x\r\n%s\r\n" % (len(part), part) for part in [*parts, b""])


def test_pipelined_requests_are_answered_in_order(server):
    texts = ["长" * (500 if i % 5 == 0 else i) for i in range(20)]
    requests = [
        encode("POST", ROUTE, {**SHORT, "text": t}) + encode("GET", "/v2/models/no") for t in texts
    ]
    connection = server.connect().send(b"".join(requests))
    for text in texts:
        assert connection.read().json()["text"] == text
        assert connection.read().error(404)


def test_a_request_may_come_a_byte_at_a_time_and_in_chunks(server, answer):
    connection = server.connect()
    for byte in encode("POST", ROUTE, chunks(BODY, 7), CHUNKED):
        connection.send(bytes([byte]))
    assert connection.read().json() == answer
    assert connection.request("POST", ROUTE, BODY).json() == answer


def test_expect_100_continue(server, answer):
    connection = server.begin(ROUTE, b"", {"Content-Length": len(BODY), "Expect": "100-continue"})
    assert connection.read().status == 100
    assert connection.send(BODY).read().json() == answer
    too_long = {"Content-Length": LIMIT + 1, "Expect": "100-continue"}
    assert connection.request("POST", ROUTE, b"", too_long).error(413)


@pytest.mark.parametrize(
    "request_",
    [encode("GET", "/health", None, {"Connection": "close"}), b"GET /health HTTP/1.0\r\n\r\n"],
)
def test_a_connection_closes_when_asked_to(server, request_):
    connection = server.connect().send(request_)
    assert connection.read().json() == {"status": "ok"}
    assert connection.read() is None


def test_a_body_may_reach_the_limit(server, answer):
    body = BODY.ljust(LIMIT)
    assert server.post(ROUTE, body).json() == answer
    assert server.post(ROUTE, gzip.compress(body), {"Content-Encoding": "gzip"}).json() == answer


@pytest.mark.parametrize(
    ("body", "headers", "status"),
    [
        pytest.param(BODY.ljust(LIMIT + 1), {}, 413, id="long"),
        pytest.param(BODY.ljust(50 * LIMIT), {}, 413, id="still being sent"),
        pytest.param(b"", {"Content-Length": 2**62}, 413, id="announced"),
        pytest.param(chunks(BODY.ljust(LIMIT + 1), 999), CHUNKED, 413, id="chunked"),
        pytest.param(gzip.compress(bytes(99 * LIMIT)), {"Content-Encoding": "gzip"}, 413, id="zip"),
        pytest.param(gzip.compress(BODY)[:-9], {"Content-Encoding": "gzip"}, 400, id="cut zip"),
        pytest.param(BODY, {"Content-Encoding": "br"}, 501, id="unknown encoding"),
        pytest.param(BODY, {"Cookie": "a" * 17_000}, 431, id="long header"),
        pytest.param(BODY, {f"X-{i}": "a" * 9 for i in range(2000)}, 431, id="many headers"),
        pytest.param(BODY, {"Content-Length": "-1"}, 400, id="negative length"),
        pytest.param(BODY, {"content-length": 3}, 400, id="two lengths"),
        pytest.param(chunks(BODY, 9), {"Transfer-Encoding": "chunked"}, 400, id="two framings"),
        pytest.param(b"zz\r\n", CHUNKED, 400, id="bad chunk"),
    ],
)
def test_what_is_too_large_or_malformed_is_told_so(server, answer, body, headers, status):
    reply = server.post(ROUTE, body, headers)
    assert reply.error(status) and reply.headers["x-request-id"]
    assert server.post(ROUTE, BODY, {"Cookie": "a" * 15_000}).json() == answer


def test_a_grpc_message_has_the_same_limit(server):
    infer = grpc_stub(server).ModelInfer
    for size, code in ((LIMIT + 4, "RESOURCE_EXHAUSTED"), (LIMIT - 1000, "OK")):
        for compression in (None, grpc.Compression.Gzip):
            request = grpc_request("double", 0 * rows(1, size // 4))
            assert infer.future(request, PATIENCE, compression=compression).code().name == code


def test_replies_follow_accept_encoding(server):
    def post(accepted):
        body = json_request(rows(1, 2000))
        return server.post("/v2/models/double/infer", body, {"Accept-Encoding": accepted})

    plain, packed = post("gzip;q=0, br"), post("deflate;q=0.5, gzip")
    assert "content-encoding" not in plain.headers and packed.headers["content-encoding"] == "gzip"
    assert json.loads(gzip.decompress(packed.body)) == plain.json()


def test_all_bodies_together_are_bounded(serve):
    server = serve("--max-body-bytes", LIMIT, "--client-timeout", PATIENCE)
    request = encode("POST", ROUTE, BODY.ljust(LIMIT))
    senders = {
        each.socket: each for each in (server.connect().send(request[:-1]) for _ in range(20))
    }
    refused, *_ = select.select(senders, [], [], PATIENCE)[0]
    reply = senders[refused].read()
    assert reply.error(503) and int(reply.headers["retry-after"]) >= 1
    for connection in senders.values():
        connection.close()
    wait_for(lambda: server.connect().send(request).read().status == 200)


def test_connections_are_bounded(serve):
    server = serve("--max-connections", 3)
    held = [server.connect() for _ in range(3)]
    assert [each.request("GET", "/health").status for each in held] == [200] * 3
    reply = server.post(ROUTE, SHORT)
    assert reply.error(503) and int(reply.headers["retry-after"]) >= 1
    assert held[0].request("POST", ROUTE, SHORT).status == 200
    held[0].close()
    wait_for(lambda: server.post(ROUTE, SHORT).status == 200)


def test_waiting_connections_cost_no_threads(server, answer):
    def threads():
        return len(os.listdir(f"/proc/{server.process.pid}/task"))  # noqa: PTH208

    before = threads()
    waiting = [server.connect().send(encode("POST", ROUTE, BODY)[:-1]) for _ in range(300)]
    wait_for(lambda: server.metric(CONNECTIONS) >= 300)
    assert threads() < before + 20
    for connection in waiting:
        connection.send(BODY[-1:])
    assert all(connection.read().json() == answer for connection in waiting)


@pytest.fixture(scope="module")
def impatient(module_serve, repository):
    return module_serve("--model-repository", repository, "--client-timeout", 0.5, analyzer=None)


def test_slow_and_idle_clients_time_out(impatient):
    request, start = encode("POST", ROUTE, BODY.ljust(2000)), time.monotonic()
    silent, idle = impatient.connect(), impatient.connect()
    assert idle.request("GET", "/health").status == 200
    stalled = [impatient.connect().send(request[:size]) for size in (10, -1)]
    dripping = impatient.connect().send(request[:-1000])
    for _ in range(999):
        if select.select([dripping.socket], [], [], 0.05)[0]:
            break
        dripping.send(b" ")
    else:
        pytest.fail("a byte now and then kept the request alive")
    for connection in (dripping, *stalled):
        assert connection.read().error(408)
        with suppress(ConnectionResetError):
            assert connection.read() is None
    assert silent.read() is None and idle.read() is None
    assert time.monotonic() - start >= 4


def test_a_client_that_takes_no_reply_is_dropped(impatient):
    connection = impatient.connect()
    connection.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1)
    with pytest.raises(ConnectionError):
        while True:
            connection.send(encode("GET", "/v2/models/double/config") * 100)
