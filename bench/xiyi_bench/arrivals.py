"""Continuous against static batches, on requests of mixed length that arrive at random.

The model is 2 of HY-MT 1.8B's 32 layers, with the head cut in proportion. It shares its time
between memory and arithmetic as the whole does, and lets each trial have enough requests.
"""

import random
import statistics
from collections.abc import Callable
from functools import cache
from itertools import accumulate

from .decoding import play, probe_of, prompt
from .ours import Program
from .setting import Comparison, Figure, Setting

LAYERS = 2
REQUESTS = 80
# Seeds for the requests' lengths and gaps.
TRACES = (1, 2)
# As many as a translation's prompt has before its source, and the same in all.
INSTRUCTION_TOKENS = 22
CONTINUOUS = "Continuous"
WAYS: dict[str, dict[str, object]] = {
    CONTINUOUS: {},
    "Static batches of 8, padded": {"batch": 8, "padded": True},
    "Static batches of 8, unpadded": {"batch": 8},
    "Batch 1": {"batch": 1},
}
# Of its own capacity, at which each static way is run.
LOAD = 0.8
STREAMS = (1, 2, 4, 8, 16)


def trial(probe: Program, way: str, trace: int, rate: float) -> tuple[float, float]:
    """Requests a second, and their p95 in seconds. A trace has the same lengths and gaps."""
    fixed = random.Random(trace)
    lengths = [min(max(round(fixed.lognormvariate(3, 0.7)), 3), 128) for _ in range(REQUESTS)]
    gaps = [fixed.expovariate(1) for _ in lengths]
    times = [time / sum(gaps) * REQUESTS / rate for time in accumulate(gaps)]
    instruction = prompt(INSTRUCTION_TOKENS, LAYERS)
    requests = [
        {"ids": instruction + prompt(length, LAYERS), "max_tokens": length, "at": time}
        for length, time in zip(lengths, times, strict=True)
    ]
    done = play(probe, requests, **WAYS[way])
    waits = [end - start for start, end in zip(times, done, strict=True)]
    return REQUESTS / max(done), statistics.quantiles(waits, n=20)[-1]


def highest_rate(p95_at: Callable[[float], float], limit: float, capacity: float) -> Figure:
    """By bisection. No rate above the capacity counts, though a short trial might bear one."""
    low, high, best = 0.0, capacity, Figure(CONTINUOUS, 0.0)
    for rate in (capacity, 0, 0, 0, 0, 0):
        rate = rate or (low + high) / 2
        if (p95 := p95_at(rate)) > limit:
            high = rate
            continue
        low, best = rate, Figure(CONTINUOUS, rate, details={"p95, s": p95})
        if rate == capacity:
            break
    return best


def step_time(streams: int, threads: int) -> Figure:
    """What bounds the gain: a step costs the same only while it is bound by reading weights."""
    requests = [{"ids": prompt(1, LAYERS), "max_tokens": 32} for _ in range(streams)]
    # With no place to spare, every stream is in every step.
    with probe_of(LAYERS, threads, streams) as probe:
        seconds = min(max(play(probe, requests)) for _ in range(3))
    return Figure(f"{streams} streams", 1000 * seconds / 32)


def compare_on(probe: Program, trace: int) -> list[Comparison]:
    @cache
    def p95_at(rate: float) -> float:
        return trial(probe, CONTINUOUS, trace, rate)[1]

    capacities = {way: trial(probe, way, trace, float("inf"))[0] for way in WAYS}
    figures = [Figure(way, capacity) for way, capacity in capacities.items()]
    comparisons = [Comparison(f"All waiting at once, trace {trace}", "requests/s", figures)]
    for way in list(WAYS)[1:]:
        rate = LOAD * capacities[way]
        limit = trial(probe, way, trace, rate)[1]
        figures = [
            highest_rate(p95_at, limit, capacities[CONTINUOUS]),
            Figure(way, rate, details={"p95, s": limit}),
        ]
        comparisons.append(Comparison(f"Arriving at random, trace {trace}", "requests/s", figures))
    return comparisons


def compare(setting: Setting) -> list[Comparison]:
    comparisons = [Comparison("A step", "ms", [step_time(n, setting.threads) for n in STREAMS])]
    with probe_of(LAYERS, setting.threads) as probe:
        for trace in TRACES:
            comparisons += compare_on(probe, trace)
    return comparisons
