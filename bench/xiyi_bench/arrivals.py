"""Continuous against static batches, on requests of mixed length that arrive at random.

The model is 2 of HY-MT 1.8B's 32 layers, with the head cut in proportion. It shares its time
between memory and arithmetic as the whole does, and lets each trial have enough requests.
"""

import random
import statistics
from collections.abc import Callable
from functools import cache, partial
from itertools import accumulate

from .decoding import play, probe_of, prompt
from .ours import Program
from .setting import Comparison, Figure, Setting

LAYERS = 2
REQUESTS = 80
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


def trial(probe: Program, way: str, rate: float) -> tuple[float, float]:
    """Requests a second, and their p95 in seconds. Lengths and gaps are the same in each trial."""
    fixed = random.Random(1)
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


def highest_rate(
    name: str, p95_at: Callable[[float], float], limit: float, capacity: float
) -> Figure:
    """By bisection. No rate above the capacity counts, though a short trial might bear one."""
    low, high, best = 0.0, capacity, Figure(name, 0.0)
    for rate in (capacity, 0, 0, 0, 0):
        rate = rate or (low + high) / 2
        if (p95 := p95_at(rate)) > limit:
            high = rate
            continue
        low, best = rate, Figure(name, rate, details={"p95, s": p95})
        if rate == capacity:
            break
    return best


def step_times(probe: Program) -> Comparison:
    """What bounds the gain: a step costs the same only while it is bound by reading weights."""

    def step(streams: int) -> float:
        requests = [{"ids": prompt(1, LAYERS), "max_tokens": 32} for _ in range(streams)]
        return 1000 * min(max(play(probe, requests)) for _ in range(3)) / 32

    return Comparison("A step", "ms", [Figure(f"{n} streams", step(n)) for n in STREAMS])


def fewest_streams(steps: Comparison) -> int:
    """That come within a twentieth of the best throughput. More only share the same arithmetic."""
    costs = {n: figure.value / n for n, figure in zip(STREAMS, steps.figures, strict=True)}
    return min(n for n, cost in costs.items() if cost <= 1.05 * min(costs.values()))


def p95_of(probe: Program, rate: float) -> float:
    return trial(probe, CONTINUOUS, rate)[1]


def compare(setting: Setting) -> list[Comparison]:
    with probe_of(LAYERS, setting.threads) as probe:
        steps = step_times(probe)
        capacities = {way: trial(probe, way, float("inf"))[0] for way in WAYS}
        figures = [Figure(way, capacity) for way, capacity in capacities.items()]
        comparisons = [steps, Comparison("All waiting at once", "requests/s", figures)]
        few = fewest_streams(steps)
        with probe_of(LAYERS, setting.threads, few) as narrow:
            ours = {
                f"{CONTINUOUS}, {few} streams": cache(partial(p95_of, narrow)),
                f"{CONTINUOUS}, the default of 16": cache(partial(p95_of, probe)),
            }
            for way in list(WAYS)[1:]:
                rate = LOAD * capacities[way]
                limit = trial(probe, way, rate)[1]
                figures = [
                    highest_rate(*one, limit, capacities[CONTINUOUS]) for one in ours.items()
                ]
                figures.append(Figure(way, rate, details={"p95, s": limit}))
                comparisons.append(Comparison("Arriving at random", "requests/s", figures))
    return comparisons
