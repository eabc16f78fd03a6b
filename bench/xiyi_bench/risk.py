"""A small risk model, one row a request: served beside FastAPI, and in process."""

import shutil
import statistics
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import numpy
import onnxruntime
import torch

from . import ours, servers
from .exports import kept
from .servers import Route, by_p99, by_rate, tally
from .setting import WORK, Comparison, Figure, Setting

FEATURES = 128
ROWS = 256
RATE = 2000
CLIENTS = 64
TURNS = 3
ROUTE = "/v2/models/risk/infer"

ONE_THREAD = """
platform: "onnxruntime_onnx"
instance_group { count: 1 kind: KIND_CPU }
parameters { key: "intra_op_thread_count" value { string_value: "1" } }
"""
CONFIGS = {
    "xiyi, dynamic batching": "max_batch_size: 64 dynamic_batching {}",
    "xiyi, no batching": "max_batch_size: 1",
}


def export() -> Path:
    def write(path: Path) -> None:
        torch.manual_seed(0)
        linear, relu = torch.nn.Linear, torch.nn.ReLU
        layers = (linear(FEATURES, 512), relu(), linear(512, 256), relu(), linear(256, 1))
        torch.onnx.export(
            torch.nn.Sequential(*layers, torch.nn.Sigmoid()),
            (torch.zeros(1, FEATURES),),
            path,
            input_names=["features"],
            output_names=["score"],
            dynamic_axes={"features": {0: "rows"}, "score": {0: "rows"}},
            dynamo=False,
        )

    return kept("risk.onnx", write)


def repository(model: Path, name: str, config: str) -> Path:
    folder = WORK / name
    (folder / "risk/1").mkdir(parents=True, exist_ok=True)
    shutil.copy(model, folder / "risk/1/model.onnx")
    (folder / "risk/config.pbtxt").write_text(config + ONE_THREAD)
    return folder


def served(
    setting: Setting, model: Path, bodies: list[dict[str, Any]], scores: list[float]
) -> list[Comparison]:
    with ExitStack() as stack:
        ports = {}
        for number, (name, config) in enumerate(CONFIGS.items()):
            folder = repository(model, f"risk-{number}", config)
            server = servers.xiyi("--no-analyzer", "--model-repository", folder)
            ports[name] = stack.enter_context(server)
        for name, workers in (("FastAPI, 1 worker", 1), ("FastAPI, 2 workers", 2)):
            ports[name] = stack.enter_context(servers.fastapi("risk", workers, model=model))
        routes = {name: Route(port, ROUTE, bodies) for name, port in ports.items()}
        for route in routes.values():
            answers = [route.post(body)["outputs"][0]["data"][0] for body in bodies]
            numpy.testing.assert_allclose(answers, scores, atol=1e-5)
            route.load(setting.seconds / 10, concurrency=CLIENTS)

        def for_seconds(seconds: float) -> dict[str, servers.Load]:
            return {name: partial(route.load, seconds) for name, route in routes.items()}

        saturated = tally(for_seconds(setting.seconds / 2), TURNS, concurrency=CLIENTS)
        steady = tally(for_seconds(setting.seconds), TURNS, rate=RATE)
    return [
        by_rate(f"Risk model, {CLIENTS} clients", saturated),
        by_p99(f"Risk model, {RATE:,} a second", steady),
    ]


def in_process(
    setting: Setting, model: Path, body: dict[str, Any], score: float
) -> list[Comparison]:
    times: dict[str, list[float]] = {engine: [] for engine in ours.ONNX_ENGINES}
    # A process for each turn, since where the weights lie in the caches is a matter of luck.
    for _ in range(6 * setting.turns):
        with ours.OnnxProbe(model, threads=1) as probe:
            # The default's threads spin after a run, so it comes last and alone.
            for engines in (["xiyi", "bare"], ["default"]):
                for engine in engines:
                    answer = probe.ask("run", engine=engine, **body)
                    numpy.testing.assert_allclose(answer, [score], atol=1e-5)
                medians = probe.ask("time", engines=engines, turns=50, runs=50, **body)
                for engine, median in medians.items():
                    times[engine].append(median * 1000)
    figures = [Figure(probe.title(name), statistics.median(each)) for name, each in times.items()]
    # Within each process, since processes differ by more than these two engines do.
    pairs = zip(times["xiyi"], times["bare"], strict=True)
    share = 100 * statistics.median(own / bare for own, bare in pairs)
    paired = [Figure(figures[0].engine, share), Figure(figures[1].engine, 100)]
    return [
        Comparison("Risk model, a row in process", "µs", figures),
        Comparison("The same, paired", "% of bare", paired),
    ]


def compare(setting: Setting) -> list[Comparison]:
    model = export()
    rows = numpy.random.default_rng(0).normal(size=(ROWS, FEATURES)).round(6)
    tensor = {"name": "features", "datatype": "FP32", "shape": [1, FEATURES]}
    bodies = [{"inputs": [tensor | {"data": row}]} for row in rows.tolist()]
    outputs = onnxruntime.InferenceSession(model).run(None, {"features": rows.astype("float32")})
    scores = outputs[0].ravel().tolist()
    return [
        *served(setting, model, bodies, scores),
        *in_process(setting, model, bodies[0], scores[0]),
    ]
