"""100,000 mixed requests at twice the capacity, with garbage, disconnects and reloads."""

import asyncio
import json
import signal
import time
from collections import Counter
from contextlib import suppress
from random import Random
from statistics import median

import grpc
import numpy as np
import pytest
from conftest import Command
from tritonclient.grpc import service_pb2_grpc
from tritonclient.utils import serialize_byte_tensor

from . import models
from .garbage import damage_bytes, damage_json
from .samples import DESCRIPTION, LABELS, QUEUE, SHORT, TEXT, cli_rows, write_adapter, write_tasks
from .serving import PATIENCE, Reply, encode
from .triton import PENDING, grpc_output, grpc_request, json_output, json_request, rows, strings

pytestmark = pytest.mark.slow

REQUESTS = 100_000
MAX_QUEUE = 8
VARIANTS = 32
TEXTS = [f"第{i}号：{(TEXT * 3)[: 5 + i]}" for i in range(VARIANTS)]
LENGTH = "Inference-Header-Content-Length"


class Refused(Exception):
    pass


class Load:
    """Each kind of valid request returns whether its answer was right, or raises `Refused`."""

    def __init__(self, server, expected):
        self.server, self.expected, self.random = server, expected, Random(0)
        self.idle, self.counts, self.faults = [], Counter(), []
        self.channel = grpc.aio.insecure_channel(server.grpc_address)
        self.stub = service_pb2_grpc.GRPCInferenceServiceStub(self.channel)
        random = np.random.default_rng(0)
        self.features = [random.normal(size=(1 + i, 128)).astype("f") for i in range(VARIANTS)]
        self.scores = [models.risk_score(features) for features in self.features]
        self.valid = {
            self.classify: 14,
            self.extract: 10,
            self.named_task: 12,
            self.analyzer_over_grpc: 4,
            self.risk_in_binary: 20,
            self.risk_over_grpc: 8,
            self.reloaded_model: 10,
            self.padded_model: 8,
            self.lookup: 6,
        }
        self.mix = self.valid | {self.garbage: 5, self.disconnect: 2, self.cancel: 1}

    async def connect(self):
        return await asyncio.open_connection("127.0.0.1", self.server.port)

    async def post(self, path, body, headers=None):
        reader, writer = self.idle.pop(0) if self.idle else await self.connect()
        writer.write(encode("POST", path, body, headers))
        first, *fields = (await reader.readuntil(b"\r\n\r\n")).decode().lower().split("\r\n")[:-2]
        headers = dict(field.split(": ", 1) for field in fields)
        body = await reader.readexactly(int(headers["content-length"]))
        if headers.get("connection") == "close":
            writer.close()
        else:
            self.idle.append((reader, writer))
        reply = Reply(int(first.split()[1]), headers, body)
        if reply.status == (429 if path.startswith("/v1") else 503) and "retry-after" in headers:
            raise Refused
        return reply

    async def call(self, request):
        try:
            return await self.stub.ModelInfer(request)
        except grpc.RpcError as error:
            if error.code() == grpc.StatusCode.UNAVAILABLE and "queue" in error.details():
                raise Refused from error
            raise

    async def classify(self, i):
        reply = await self.post("/v1/classify", {"text": TEXTS[i], "labels": LABELS})
        return reply.json() == self.expected["classes"][i]

    async def extract(self, i):
        body = {"texts": TEXTS[i : i + 2], "task": DESCRIPTION, "top": 3}
        return (await self.post("/v1/extract", body)).json() == self.expected["spans"][i : i + 2]

    async def named_task(self, i):
        reply = await self.post("/v1/classify", {"text": TEXTS[i], "task": "ticket"})
        plain = reply.headers["x-model-version"] == self.expected["version"]
        return reply.json() == self.expected["classes" if plain else "tuned"][i]

    async def analyzer_over_grpc(self, i):
        request = grpc_request("xiyi", strings(TEXTS[i]), "text")
        request.inputs.add(name="labels", datatype="BYTES", shape=[len(LABELS)])
        tensors = (strings(TEXTS[i]), strings(*LABELS))
        request.raw_input_contents[:] = [serialize_byte_tensor(each).item() for each in tensors]
        (result,) = (await self.call(request)).raw_output_contents
        return json.loads(result[4:]) == self.expected["classes"][i]

    async def risk_in_binary(self, i):
        x = self.features[i]
        tensor = {"name": "features", "datatype": "FP32", "shape": x.shape}
        head = json.dumps({"inputs": [{**tensor, "parameters": {"binary_data_size": x.nbytes}}]})
        body = head.encode() + x.tobytes()
        reply = await self.post("/v2/models/risk/infer", body, {LENGTH: len(head)})
        return close(json_output(reply, "score"), self.scores[i])

    async def risk_over_grpc(self, i):
        response = await self.call(grpc_request("risk", self.features[i], "features"))
        return close(grpc_output(response), self.scores[i])

    async def reloaded_model(self, i):
        x = rows(1, 1 + i % 3, first=i)
        reply = await self.post("/v2/models/scale/infer", json_request(x))
        return close(json_output(reply), int(reply.json()["model_version"]) * x)

    async def padded_model(self, i):
        x = rows(1, 1 + i, first=i)
        body = json_request({"x": x, "mask": np.ones(x.shape, np.int64)})
        return close(json_output(await self.post("/v2/models/mean/infer", body)), x - x.mean())

    async def lookup(self, i):
        """Some of these make their batch fail."""
        reply = await self.post("/v2/models/lookup/infer", json_request(np.int64([[i % 11]])))
        return reply.status == 400 if i % 11 == 10 else json_output(reply).item() == i % 11 * 10

    async def garbage(self, i):
        path, body = ("/v1/classify", SHORT) if i % 2 else ("/v2/models/scale/infer", SAMPLE)
        if i % 3:
            reply = await self.post(path, damage_json(self.random, body))
            return reply.status in (200, 400, 404, 413)
        reader, writer = await self.connect()
        with suppress(ConnectionError):
            writer.write(damage_bytes(self.random, encode("POST", path, body)))
            writer.write_eof()
            await reader.read()
        writer.close()
        return True

    async def disconnect(self, i):
        request = encode("POST", "/v1/classify", {**SHORT, "text": TEXT * 20})
        _, writer = await self.connect()
        writer.write(request if i % 2 else request[: 10 * i])
        await asyncio.sleep(i % 4 / 1000)
        writer.transport.abort()
        return True

    async def cancel(self, i):
        call = self.stub.ModelInfer(grpc_request("risk", self.features[i], "features"))
        await asyncio.sleep(i % 4 / 1000)
        call.cancel()
        return True

    async def send(self, mix):
        (kind,) = self.random.choices(list(mix), list(mix.values()))
        i = self.random.randrange(VARIANTS)
        try:
            async with asyncio.timeout(PATIENCE):
                assert await kind(i), "a wrong answer"
            outcome = "right"
        except Refused:
            outcome = "refused"
        except Exception as error:
            outcome = "hung" if isinstance(error, TimeoutError) else "wrong"
            self.faults.append(f"{kind.__name__}({i}): {error!r}")
        self.counts["valid" if kind in self.valid else "other", outcome] += 1

    async def capacity(self):
        """Valid requests a second, from as many clients as the queue can always admit."""

        async def client():
            for _ in range(1000):
                await self.send(self.valid)

        start = time.monotonic()
        await asyncio.gather(*(client() for _ in range(MAX_QUEUE // 2)))
        rate = self.counts["valid", "right"] / (time.monotonic() - start)
        self.counts.clear()
        return rate

    async def offer(self, rate):
        """Sends at this rate whatever the replies, but for a bound on this process's sockets."""
        start, room = time.monotonic(), asyncio.Semaphore(500)
        async with asyncio.TaskGroup() as group:
            for sent in range(REQUESTS):
                if sent % 20 == 0:
                    await asyncio.sleep(start + sent / rate - time.monotonic())
                    assert self.server.process.poll() is None, self.server.log
                await room.acquire()
                group.create_task(self.send(self.mix)).add_done_callback(lambda _: room.release())
        return REQUESTS / (time.monotonic() - start)


SAMPLE = json.loads(json.dumps(json_request(rows(1))))


def close(actual, expected):
    return actual.shape == expected.shape and np.abs(actual - expected).max() < 1e-4


def reload(server, folder, turn):
    adapter = {"adapter": "tuned.safetensors"} if turn % 2 else {}
    write_tasks(folder / "tasks.json", ticket={"labels": LABELS, **adapter})
    server.process.send_signal(signal.SIGHUP)
    config = json.dumps({"version_policy": {"specific": {"versions": [1 + turn % 2]}}})
    reply = server.post("/v2/repository/models/scale/load", {"parameters": {"config": config}})
    assert reply.status == 200, reply.body
    return server.metric("process_resident_memory_bytes") / 2**20


async def soak(server, folder, expected):
    load, memory = Load(server, expected), []
    capacity = await load.capacity()
    offering = asyncio.create_task(load.offer(2 * capacity))
    while not (await asyncio.wait([offering], timeout=0.5))[0]:
        memory.append(await asyncio.to_thread(reload, server, folder, len(memory)))
    for _, writer in load.idle:
        writer.close()
    await load.channel.close()
    return load, capacity, offering.result(), memory


def test_soak(serve, xiyi, tiny, tmp_path):
    repository = tmp_path / "models"
    models.add(repository, "risk", models.risk(), "max_batch_size: 16")
    models.add(repository, "scale", {1: models.scale(1), 2: models.scale(2)})
    models.add(repository, "mean", models.masked_mean(), models.parameter("padding_mask", "mask"))
    models.add(repository, "lookup", models.lookup())
    adapter = write_adapter(tmp_path / "tuned.safetensors", tiny, -1)
    tuned = Command("--model", tiny / "adapted", "--adapter", adapter, XIYI_CACHE_DIR=tiny / "c")
    server = serve(
        *("--model-repository", repository, "--model-control-mode=explicit", "--load-model=*"),
        *("--tasks", write_tasks(tmp_path / "tasks.json", ticket={"labels": LABELS})),
        *("--max-queue", MAX_QUEUE, "--threads", 1),
    )
    classify = ("classify", "--labels", ",".join(LABELS))
    expected = {
        "classes": cli_rows(xiyi, *classify, texts=TEXTS),
        "tuned": cli_rows(tuned, *classify, texts=TEXTS),
        "spans": cli_rows(xiyi, "extract", "--task", DESCRIPTION, "--top", "3", texts=TEXTS),
        "version": server.post("/v1/classify", SHORT).headers["x-model-version"],
    }

    load, capacity, offered, memory = asyncio.run(soak(server, tmp_path, expected))

    counts, quarter = load.counts, len(memory) // 4
    right, refused = counts["valid", "right"], counts["valid", "refused"]
    admitted = right + counts["valid", "wrong"] + counts["valid", "hung"]
    early, late = median(memory[quarter : 2 * quarter]), median(memory[-quarter:])
    print(
        f"\n{REQUESTS} requests at {offered:.0f} a second, {offered / capacity:.1f} times the"
        f" capacity of {capacity:.0f}, with {len(memory)} reloads of a task and of a model"
        f"\nvalid: {admitted} admitted, {right} right ({right / admitted:.4%}), {refused} refused"
        f"\ngarbage and disconnects: {REQUESTS - admitted - refused}"
        f"\nresident: {early:.1f} MiB in the second quarter, {late:.1f} MiB in the last"
    )
    assert counts["valid", "hung"] == counts["other", "hung"] == 0, load.faults[:10]
    assert counts["other", "wrong"] == 0, load.faults[:10]
    assert right >= 0.9999 * admitted, load.faults[:10]
    assert min(right, refused) > 0.05 * REQUESTS
    assert late < early + 8
    server.wait_for_metric(0, QUEUE)
    server.wait_for_metric(0, PENDING)
