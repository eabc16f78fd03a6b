"""A million requests at twice the capacity, from bench/load.cc.

This process meanwhile adds gRPC, binary tensors, garbage, disconnects and reloads.
"""

import asyncio
import json
import signal
from collections import Counter
from contextlib import suppress
from random import Random
from statistics import median

import grpc
import numpy as np
import pytest
from conftest import BUILD, Command
from tritonclient.grpc import service_pb2_grpc
from tritonclient.utils import serialize_byte_tensor

from . import models
from .garbage import damage_bytes, damage_json
from .samples import DESCRIPTION, LABELS, QUEUE, SHORT, TEXT, cli_rows, write_adapter, write_tasks
from .serving import PATIENCE, Reply, encode
from .triton import PENDING, grpc_output, grpc_request, json_output, json_request, rows, strings

pytestmark = pytest.mark.slow

REQUESTS = 1_000_000
SIDE_RATE = 100
MAX_QUEUE = 8
VARIANTS = 32
# Long enough that the generator, which shares the cores, can offer twice what the server answers.
TEXTS = [f"第{i}号：{(TEXT * 12)[: 5 + 4 * i]}" for i in range(VARIANTS)]
LENGTH = "Inference-Header-Content-Length"


class Refused(Exception):
    pass


def admitted(path, reply):
    if reply.status == (429 if path.startswith("/v1") else 503) and b"queue" in reply.body:
        raise Refused
    return reply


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
        self.invalid = {self.garbage: 20, self.disconnect: 8, self.cancel: 4}
        self.mix = self.invalid | {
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
        return admitted(path, Reply(int(first.split()[1]), headers, body))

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
        answers = (await self.post("/v1/extract", body)).json()
        read = all(answer.pop("reading") for answer in answers)
        return read and answers == self.expected["spans"][i : i + 2]

    async def named_task(self, i):
        reply = await self.post("/v1/classify", {"text": TEXTS[i], "task": "ticket"})
        if not reply.headers:
            return reply.json() in (self.expected["classes"][i], self.expected["tuned"][i])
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

    async def risk_in_json(self, i):
        i %= 4
        reply = await self.post(
            "/v2/models/risk/infer", json_request({"features": self.features[i]})
        )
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

    async def judge(self, kind, i, count=1):
        try:
            async with asyncio.timeout(PATIENCE):
                assert await kind(i), "a wrong answer"
            outcome = "right"
        except Refused:
            outcome = "refused"
        except Exception as error:
            outcome = "wrong"
            self.faults.append(f"{kind.__name__}({i}): {error!r}")
        self.counts["other" if kind in self.invalid else "valid", outcome] += count

    async def offer_until(self, other):
        async with asyncio.TaskGroup() as group:
            while not (await asyncio.wait([other], timeout=1 / SIDE_RATE))[0]:
                (kind,) = self.random.choices(list(self.mix), list(self.mix.values()))
                group.create_task(self.judge(kind, self.random.randrange(VARIANTS)))


class NativeLoad(Load):
    """The native generator sends the JSON kinds, and each distinct reply is then judged here."""

    async def prepare(self, folder):
        kinds = (self.classify, self.extract, self.named_task, self.risk_in_json)
        kinds += (self.reloaded_model, self.padded_model, self.lookup)
        self.cases = [(kind, i) for kind in kinds for i in range(VARIANTS)]
        self.random.shuffle(self.cases)
        self.lines, self.reply, self.file = [], None, folder / "requests.txt"
        for kind, i in self.cases:
            with suppress(Refused):
                await kind(i)
        self.file.write_text("".join(self.lines))

    async def post(self, path, body, headers=None):
        if self.reply is None:
            self.lines.append(f"{path} {json.dumps(body)}\n")
            raise Refused
        return admitted(path, self.reply)

    async def run(self, *options):
        line = ("--port", self.server.port, "--bodies", self.file, "--replies", *options)
        process = await asyncio.create_subprocess_exec(
            BUILD / "bin/load", *map(str, line), stdout=asyncio.subprocess.PIPE
        )
        return json.loads((await process.communicate())[0])

    async def judge_all(self, report):
        self.counts.clear()
        for reply in report["replies"]:
            self.reply = Reply(reply["status"], {}, reply["body"].encode())
            await self.judge(*self.cases[reply["line"]], reply["count"])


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
    native, side, memory = NativeLoad(server, expected), Load(server, expected), []
    await native.prepare(folder)
    # The capacity is what the server answers to as many waiting clients as fill its queue.
    saturated = await native.run("--concurrency", MAX_QUEUE, "--seconds", 5)
    await native.judge_all(saturated)
    capacity = native.counts["valid", "right"] / saturated["seconds"]
    rate = 2.05 * capacity
    options = ("--rate", rate, "--seconds", REQUESTS / rate, "--patience", 300)
    offering = asyncio.create_task(native.run(*options))
    beside = asyncio.create_task(side.offer_until(offering))
    while not (await asyncio.wait([offering], timeout=0.5))[0]:
        memory.append(await asyncio.to_thread(reload, server, folder, len(memory)))
    await beside
    await native.judge_all(offering.result())
    for _, writer in side.idle:
        writer.close()
    for load in (native, side):
        await load.channel.close()
    return native, side, capacity, REQUESTS / offering.result()["seconds"], memory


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
        # The generator's spare connections may idle for the whole run.
        *("--client-timeout", 120),
    )
    classify = ("classify", "--labels", ",".join(LABELS))
    expected = {
        "classes": cli_rows(xiyi, *classify, texts=TEXTS),
        "tuned": cli_rows(tuned, *classify, texts=TEXTS),
        "spans": cli_rows(xiyi, "extract", "--task", DESCRIPTION, "--top", "3", texts=TEXTS),
        "version": server.post("/v1/classify", SHORT).headers["x-model-version"],
    }

    native, side, capacity, offered, memory = asyncio.run(soak(server, tmp_path, expected))

    quarter = len(memory) // 4
    right, refused = native.counts["valid", "right"], native.counts["valid", "refused"]
    early, late = median(memory[quarter : 2 * quarter]), median(memory[-quarter:])
    print(
        f"\n{REQUESTS} requests at {offered:.0f} a second, {offered / capacity:.2f} times the"
        f" capacity of {capacity:.0f}, with {len(memory)} reloads of a task and of a model"
        f"\n{right} were right and {refused} refused; beside them: {dict(side.counts)}"
        f"\nresident: {early:.1f} MiB in the second quarter, {late:.1f} MiB in the last"
    )
    assert (native.faults + side.faults)[:10] == []
    assert right + refused == REQUESTS
    assert min(right, refused) > 0.05 * REQUESTS
    assert late < early + 8
    server.wait_for_metric(0, QUEUE)
    server.wait_for_metric(0, PENDING)
