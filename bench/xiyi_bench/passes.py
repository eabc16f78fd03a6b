"""One pass of the default model's base, in every engine: its time, and whether it is right."""

import os
import random
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import onnxruntime
import openvino
import torch
from torch import Tensor

from xiyi_training.prompts import Prompter

from . import exports, ours
from .setting import PAUSE_SECONDS, Comparison, Figure, Setting

REFERENCE = "ONNX Runtime fp32"
HYPOTHESIS = "这条新闻是关于{}的。"
PASSES_A_TURN = 6
CALIBRATION_PAIRS = 48
# The strength of SmoothQuant that is reported to suit mDeBERTa.
SMOOTHING = 0.7
# Held to AVX2 on a newer processor, OpenVINO still offers bf16, and fails to compile groups.
HELD_BACK = "ONEDNN_MAX_CPU_ISA" in os.environ

# From token ids to the milliseconds and the class.
Engine = Callable[[list[int]], tuple[float, int]]


def pairs(setting: Setting, tokens: int, count: int, seed: int) -> list[list[int]]:
    """Headlines and a claim about the first one's class, true half the time, in `tokens` ids."""
    prompter = Prompter(setting.model)
    choose = random.Random(seed).choice
    made = []
    for _ in range(count):
        text, true = choose(setting.samples.headlines)
        claim = prompter.ids_of(HYPOTHESIS.format(choose([true, choose(setting.samples.classes)])))
        premise = list(prompter.ids_of(text))
        while len(premise) < tokens:
            premise += prompter.ids_of(choose(setting.samples.headlines)[0])
        premise = premise[: tokens - len(claim) - 3]
        made.append([prompter.cls, *premise, prompter.sep, *claim, prompter.sep])
    return made


def openvino_floats() -> dict[str, str]:
    """What OpenVINO can compute in where it does not quantise, with its own name for each."""
    floats = {"fp32": "f32"}
    if "BF16" in openvino.Core().get_property("CPU", "OPTIMIZATION_CAPABILITIES") and not HELD_BACK:
        floats["bf16"] = "bf16"
    return floats


def peers(setting: Setting, tokens: int) -> dict[str, Engine]:
    model = exports.classifier(setting.model)

    def engine(logits_of: Callable[[Tensor], Tensor]) -> Engine:
        def run(ids: list[int]) -> tuple[float, int]:
            embeddings = model.embed(ids)
            start = time.perf_counter()
            logits = logits_of(embeddings)
            return (time.perf_counter() - start) * 1000, int(logits.argmax())

        return run

    def in_onnxruntime(path: Path) -> Engine:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = setting.threads
        session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        name = session.get_inputs()[0].name
        return engine(lambda rows: session.run(None, {name: rows.numpy()})[0])

    def in_openvino(path: Path, **options: object) -> Engine:
        options |= {"PERFORMANCE_HINT": "LATENCY", "INFERENCE_NUM_THREADS": setting.threads}
        request = openvino.Core().compile_model(path, "CPU", options).create_infer_request()
        return engine(lambda rows: request.infer(rows.numpy(), share_inputs=True)[0])

    fp32 = exports.onnx_fp32(model, tokens)
    calibration = [model.embed(ids) for ids in pairs(setting, tokens, CALIBRATION_PAIRS, seed=1)]
    engines = {
        REFERENCE: in_onnxruntime(fp32),
        "ONNX Runtime dynamic int8": in_onnxruntime(exports.onnx_dynamic(fp32)),
        "ONNX Runtime int8 blocks": in_onnxruntime(exports.onnx_blocks(fp32)),
        "PyTorch fp32": engine(torch.inference_mode()(model)),
    }
    for name, hint in openvino_floats().items():
        run = partial(in_openvino, INFERENCE_PRECISION_HINT=hint)
        engines[f"OpenVINO {name}"] = run(fp32)
        engines[f"OpenVINO static int8, {name}"] = run(
            exports.openvino_static(fp32, calibration, SMOOTHING)
        )
        if not HELD_BACK:
            engines[f"OpenVINO int8 groups, {name}"] = run(
                exports.openvino_weights(fp32), DYNAMIC_QUANTIZATION_GROUP_SIZE=128
            )
    return engines


def in_xiyi(probe: ours.Probe, setting: Setting) -> Engine:
    last = exports.classifier(setting.model).model.classifier
    weight, bias = last.weight.detach().numpy(), last.bias.detach().numpy()

    def run(ids: list[int]) -> tuple[float, int]:
        logits = weight @ probe.ask("pool", ids=ids) + bias
        return probe.ask("encode", batch=[ids]), int(logits.argmax())

    return run


def compare_at(setting: Setting, engines: dict[str, Engine], tokens: int) -> Comparison:
    timed = PASSES_A_TURN * setting.turns
    inputs = pairs(setting, tokens, max(timed, setting.answers), seed=0)
    results: dict[str, list[tuple[float, int]]] = {name: [] for name in engines}
    for first in range(0, timed, PASSES_A_TURN):
        for name, run in engines.items():
            time.sleep(PAUSE_SECONDS)
            run(inputs[first - 1])
            results[name] += map(run, inputs[first : first + PASSES_A_TURN])
    # A share near 98% needs more inputs than a median does. Engines in fp32 have no need of them.
    for name, run in engines.items():
        if name == REFERENCE or "int8" in name or "bf16" in name:
            results[name] += map(run, inputs[timed:])

    figures = []
    for name, rows in results.items():
        same = [row[1] == right[1] for row, right in zip(rows, results[REFERENCE], strict=False)]
        median = statistics.median(ms for ms, _ in rows[:timed])
        figures.append(Figure(name, median, sum(same) / len(same)))
    return Comparison(f"One pass of {tokens} tokens", "ms", figures)


def compare(setting: Setting) -> list[Comparison]:
    adapter = ours.empty_adapter(setting)
    with (
        ours.Probe(setting.threads, adapter=adapter) as int8,
        ours.Probe(setting.threads, adapter=adapter, precision="fp32") as fp32,
    ):
        xiyi = {ours.INT8: in_xiyi(int8, setting), ours.FP32: in_xiyi(fp32, setting)}
        return [compare_at(setting, xiyi | peers(setting, n), n) for n in (32, 128)]
