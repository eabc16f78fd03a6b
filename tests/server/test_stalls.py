"""Work that is slow, and clients that stop half way, hold up nothing else."""

import itertools
import queue
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from tritonclient.grpc.service_pb2_grpc import GRPCInferenceServiceStub

from . import models
from .samples import QUEUE, SHORT
from .serving import wait_for
from .triton import grpc_request, json_output, json_request, rows

INFER = "/v2/models/m/infer"
TIMEOUT = 2


def test_a_description_compiles_off_the_event_loop(serve):
    server = serve(analyzer="default")
    with ThreadPoolExecutor(1) as pool:
        slow = pool.submit(server.post, "/v1/explain", {"task": "背景很长。" * 250 + "提取人名"})
        # The one event loop could not report this if it were compiling.
        wait_for(lambda: server.metric(QUEUE) == 1)
        assert slow.result().status in (200, 400)
    assert server.post("/v1/classify", SHORT).json()["results"]


def test_an_upload_that_stalls_loses_the_time_that_it_had_earned(serve):
    server = serve("--client-timeout", 0.5)
    body = b" " * (8 << 20)  # Worth many times the patience.
    assert server.begin("/v1/classify", body, {"Content-Length": len(body) + 1}).read().error(408)


def test_a_get_takes_no_long_body(serve):
    server = serve("--api-key", "key")
    assert server.request("GET", "/v2/health/live", {}).status == 200
    assert "body" in server.request("GET", "/v2/health/live", b" " * 5000).error(400)


def test_a_stream_that_is_not_read_is_cancelled(serve, tmp_path):
    models.add(tmp_path, "m", models.scale())
    server = serve("--model-repository", tmp_path, "--client-timeout", 0.2, analyzer=None)
    requests = queue.Queue()
    for _ in range(2000):  # More than the client's own buffers take.
        requests.put(grpc_request("m", rows(1, 4000)))
    channel, states = grpc.insecure_channel(server.grpc_address), []
    channel.subscribe(states.append)
    stream = GRPCInferenceServiceStub(channel).ModelStreamInfer(iter(requests.get, None))
    # The server sends a connection away when it has had no call for a while.
    wait_for(lambda: grpc.ChannelConnectivity.IDLE in states[1:])
    with pytest.raises(grpc.RpcError):
        list(stream)
    requests.put(None)


def flooding(serve, upstream, stream):
    """A server, and a connection on which more is coming than the system's buffers hold."""
    server = serve("--upstream", upstream.url, "--client-timeout", TIMEOUT, analyzer=None)
    upstream.model = lambda _: itertools.repeat("word " * 8000, 200)
    body = {"messages": [{"role": "user", "content": "go"}], "stream": stream, "max_tokens": 4000}
    return server, server.begin("/v1/chat/completions", body)


@pytest.mark.parametrize("stream", [False, True])
def test_a_stalled_reply_does_not_hold_the_exit(serve, upstream, stream):
    server, _ = flooding(serve, upstream, stream)
    server.wait_for_metric(1, "xiyi_translation_texts_total")
    server.process.terminate()
    assert server.process.wait(3 * TIMEOUT) == 0


def test_a_slow_reader_is_not_taken_for_a_stalled_one(serve, upstream):
    _, connection = flooding(serve, upstream, False)
    left = int(connection.read_head().headers["content-length"])
    for _ in range(20 * TIMEOUT):  # Too slowly for the system to ask the server for more.
        left -= len(connection.file.read(30_000))
        time.sleep(0.1)
    assert len(connection.file.read(left)) == left


def test_a_split_request_keeps_its_place_in_the_queue(serve, tmp_path):
    models.add(tmp_path, "m", models.scale(), models.waiting(2))
    server = serve("--model-repository", tmp_path, "--max-queue", 1, analyzer=None)
    with server.begin(INFER, json_request(rows(3))):
        server.wait_for_metric(1, "nv_inference_exec_count")
        assert "queue" in server.post(INFER, json_request(rows(1))).error(503)


def test_a_model_may_be_overwritten_in_place_while_it_loads(serve, tmp_path):
    def large(factor):
        x, y = (models.tensor(name, models.FLOAT, ("rows", 2)) for name in "xy")
        nodes = [models.node("ReduceMax", ["w"], ["f"]), models.node("Mul", ["x", "f"], ["y"])]
        return models.build(nodes, [x], [y], w=np.full(4 << 20, factor, np.float32))

    file = models.add(tmp_path, "m", large(1)) / "1/model.onnx"
    poll = ("--model-control-mode", "poll", "--repository-poll-secs", 0.01)
    server = serve("--model-repository", tmp_path, *poll, analyzer=None)
    for factor in range(2, 21):
        file.write_bytes(large(factor))
    wait_for(lambda: json_output(server.post(INFER, json_request(rows(1))))[0, 1] == 20)
    assert_array_equal(json_output(server.post(INFER, json_request(rows(2)))), 20 * rows(2))
