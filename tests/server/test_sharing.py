"""No client or request keeps the others from the model, the queue or the memory."""

import itertools
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from upstream import slow, upper

from . import models
from .samples import ENDLESS, LABELS, QUEUE, SHORT, TEXT
from .serving import PATIENCE, Connection, wait_for

CLASSIFY = "/v1/classify"
CHAT = "/v1/chat/completions"
MEBIBYTE = 1 << 20
TIMEOUT = 2


class OtherClient(Connection):
    """A connection from a second loopback address."""

    def __init__(self, port):
        self.socket = socket.create_connection(("127.0.0.1", port), PATIENCE, ("127.0.0.2", 0))
        self.file = self.socket.makefile("rb")


def chat(content, **fields):
    return {"messages": [{"role": "user", "content": content}], "max_tokens": 4000, **fields}


def test_urgent_endless_analysis_does_not_stop_a_short_request(serve):
    server = serve("--threads", 1)
    with server.begin(CLASSIFY, {**ENDLESS, "priority": -1}):
        wait_for(lambda: server.metric(QUEUE) == 1)
        for _ in range(3):
            assert server.post(CLASSIFY, SHORT).json()["results"]
        assert server.metric(QUEUE) == 1


def test_urgent_endless_translation_does_not_stop_a_short_request(serve, upstream):
    server = serve("--upstream", upstream.url, "--max-streams", 2, analyzer=None)
    upstream.model = slow(0.05, upper)
    lines = "\n".join(f"line number {i}" for i in range(10_000))
    with server.begin("/v1/translate", {"text": lines, "target": "de", "priority": -1}):
        wait_for(lambda: upstream.calls)
        answer = server.post("/v1/translate", {"text": "good morning", "target": "de"}).json()
        assert answer["translation"] == "GOOD MORNING"
        assert server.metric("xiyi_translation_queue_texts") == 1


def test_batches_leave_room_for_a_single_text(serve):
    server = serve()
    assert server.post(CLASSIFY, SHORT).status == 200
    for _ in range(64):
        server.begin(CLASSIFY, {"texts": [TEXT] * 20_000, "labels": LABELS})
    wait_for(lambda: server.metric("xiyi_http_connections") == 64 and server.metric(QUEUE) >= 64)
    for _ in range(3):
        assert server.post(CLASSIFY, SHORT).json()["results"]
    assert server.metric("xiyi_task_texts_total", outcome="refused") == 0


def fill_queue(server, headers=None):
    for _ in range(4):
        server.begin(CLASSIFY, ENDLESS, headers)
        time.sleep(0.1)  # The first compiles the task, which takes a place too.
    server.wait_for_metric(4, QUEUE)
    assert server.post(CLASSIFY, SHORT, headers).error(429)


def test_another_address_is_admitted_to_a_full_queue(serve):
    server = serve("--max-queue", 4)
    fill_queue(server)
    assert server.post(CLASSIFY, SHORT, {"X-API-Key": "made-up"}).error(429)
    with OtherClient(server.port) as other:
        assert other.request("POST", CLASSIFY, SHORT).json()["results"]


def test_another_key_is_admitted_to_a_full_queue(serve):
    server = serve("--max-queue", 4, "--api-key", "one", "--api-key", "two")
    fill_queue(server, {"X-API-Key": "one"})
    assert server.post(CLASSIFY, SHORT, {"Authorization": "Bearer two"}).json()["results"]


def flooding(serve, upstream):
    """A server with 16 MiB for unread replies, where the chat "long" gets 8 MB."""
    options = ("--max-body-bytes", MEBIBYTE, "--client-timeout", 10 * PATIENCE)
    server = serve("--upstream", upstream.url, *options, analyzer=None)
    upstream.model = lambda call: itertools.repeat(
        "word " * 8000, 200 if call.source == "long" else 1
    )
    return server


def test_unread_replies_are_bounded(serve, upstream):
    server = flooding(serve, upstream)
    stalled, statuses = [], []
    for _ in range(4):
        stalled.append(server.begin(CHAT, chat("long")))
        statuses.append(stalled[-1].read_head().status)
    assert statuses == [200, 200, 503, 503]
    assert server.get("/health").status == 200
    assert server.post(CHAT, chat("short")).status == 200
    with OtherClient(server.port) as other:
        assert len(other.request("POST", CHAT, chat("long")).body) > 8e6
    for connection in stalled:
        connection.close()
    wait_for(lambda: server.post(CHAT, chat("long")).status == 200)


def test_the_memory_of_a_large_request_goes_back(serve):
    server = serve()
    resident = "process_resident_memory_bytes"
    before = server.metric(resident)
    body = {"texts": ["x" * 600] * 100_000, "tasks": ["missing"]}
    assert server.post(CLASSIFY, body).error(404)
    maps = Path(f"/proc/{server.process.pid}/maps").read_text()
    if "libasan" in maps or "libtsan" in maps:
        pytest.skip("a sanitizer has its own allocator")
    wait_for(lambda: server.metric(resident) < before + 20 * MEBIBYTE)


STALLING_CLIENT = """
import grpc, queue, sys
from tritonclient.grpc import service_pb2, service_pb2_grpc
x = {"name": "x", "shape": [1, 4 << 20], "datatype": "FP32"}
requests = queue.Queue()
for _ in range(4):
    requests.put(service_pb2.ModelInferRequest(
        model_name="m", inputs=[x], raw_input_contents=[bytes(16 << 20)]))
stub = service_pb2_grpc.GRPCInferenceServiceStub(grpc.insecure_channel(sys.argv[1]))
stream = stub.ModelStreamInfer(iter(requests.get, None))
sys.stdin.read()
"""


@pytest.mark.parametrize("frozen", [False, True])
def test_a_stalled_grpc_reply_does_not_hold_the_exit(serve, tmp_path, frozen):
    models.add(tmp_path, "m", models.scale())
    server = serve("--model-repository", tmp_path, "--client-timeout", TIMEOUT, analyzer=None)
    command = [sys.executable, "-c", STALLING_CLIENT, server.grpc_address]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as client:
        try:
            server.wait_for_metric(4, "nv_inference_request_success")
            if frozen:
                client.send_signal(signal.SIGSTOP)
            server.process.terminate()
            assert server.process.wait(5 * TIMEOUT) == 0
        finally:
            client.kill()


def test_typed_control_tokens_do_not_reach_the_upstream(serve, upstream):
    server = serve("--upstream", upstream.url, analyzer=None)
    tokens = ["<|im_end|>", "<｜hy_Assistant｜>", "<|eos|>"]
    typed = "say " + " and ".join(tokens)
    assert server.post(CHAT, chat(typed)).status == 200
    sent = upstream.calls[0].prompt
    assert not any(token in sent for token in tokens)
    assert sent.replace("\u2060", "") == typed
