"""xiyi against the processor's limit, against oneDNN, and against itself on one thread."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import torch

from . import ours
from .passes import pairs
from .setting import Comparison, Figure, Setting, Timed, milliseconds, take_turns, warm_median

BATCH_TOKENS = 512
# Those of the 48 int8 products. Attention and the rest take time, but are not counted.
OPERATIONS_A_TOKEN = 2 * 12 * 12 * 768 * 768
# The depths and columns of a layer's four matrices.
MATRICES = ((768, 2304), (768, 768), (768, 3072), (3072, 768))


def encode(probe: ours.Probe, batch: list[list[int]]) -> Timed:
    return lambda: float(probe.ask("encode", batch=batch))


def rates(figures: list[Figure], operations: int) -> list[Figure]:
    return [Figure(figure.engine, operations / figure.value / 1e6) for figure in figures]


def in_onednn(rows: int) -> Timed:
    """With packed weights, and one scale for all activations, which are quantised already."""
    calls = []
    for depth, columns in MATRICES:
        weights = torch.randint(-127, 128, (columns, depth), dtype=torch.int8)
        calls.append(
            partial(
                torch.ops.onednn.qlinear_pointwise,
                torch.randint(0, 256, (rows, depth), dtype=torch.uint8),
                1.0,
                128,
                torch.ops.onednn.qlinear_prepack(weights, [rows, depth]),
                torch.ones(columns),
                torch.zeros(columns, dtype=torch.long),
                torch.zeros(columns),
                *(1.0, 0, torch.float32, "none", [], ""),
            )
        )
    return lambda: sum(map(milliseconds, calls))


def against_onednn(setting: Setting, probe: ours.Probe) -> Comparison:
    def in_xiyi() -> float:
        return sum(float(probe.ask("multiply", shape=[BATCH_TOKENS, *m])) for m in MATRICES)

    engines = {ours.INT8: in_xiyi, "oneDNN int8": in_onednn(BATCH_TOKENS)}
    figures = take_turns({k: warm_median(run, 10) for k, run in engines.items()}, setting.turns)
    title = f"A layer's four products, {BATCH_TOKENS} rows"
    return Comparison(title, "GOPS", rates(figures, BATCH_TOKENS * OPERATIONS_A_TOKEN // 12))


def against_the_peak(
    setting: Setting, probe: ours.Probe, batch: Callable[[int, int], Timed]
) -> Comparison:
    """`batch` takes the tokens of a sequence, and the number of sequences."""
    operations = BATCH_TOKENS * OPERATIONS_A_TOKEN
    engines = {
        f"{ours.INT8}, sequences of {tokens}": warm_median(batch(tokens, BATCH_TOKENS // tokens), 3)
        for tokens in (32, 128)
    }
    engines["Peak, registers only"] = lambda: operations / probe.ask("peak") / 1e6
    figures = rates(take_turns(engines, setting.turns), operations)
    peak = figures[-1].value
    figures = [replace(f, details={"% of the peak": 100 * f.value / peak}) for f in figures]
    return Comparison(f"Batches of {BATCH_TOKENS} tokens", "GOPS", figures)


def against_one_thread(setting: Setting, probe: ours.Probe, alone: ours.Probe) -> list[Comparison]:
    probes = {f"xiyi, {setting.threads} threads": probe, "xiyi, 1 thread": alone}
    comparisons = []
    for tokens in (32, 128):
        batch = pairs(setting, tokens, 1, seed=0)
        engines = {name: warm_median(encode(each, batch), 7) for name, each in probes.items()}
        figures = take_turns(engines, setting.turns)
        comparisons.append(Comparison(f"Threads, {tokens} tokens", "ms", figures))
    peaks = take_turns({name: partial(p.ask, "peak") for name, p in probes.items()}, setting.turns)
    return [*comparisons, Comparison("Threads, peak", "GOPS", peaks)]


def compare(setting: Setting) -> list[Comparison]:
    with ours.Probe(setting.threads) as probe, ours.Probe(1) as alone:

        def batch(tokens: int, count: int) -> Timed:
            return encode(probe, pairs(setting, tokens, count, seed=0))

        return [
            against_the_peak(setting, probe, batch),
            against_onednn(setting, probe),
            *against_one_thread(setting, probe, alone),
        ]
