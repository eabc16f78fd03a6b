"""What every measurement shares."""

import os
import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from .samples import Samples

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = Path(os.environ.get("XIYI_BUILD", ROOT / "build/release")) / "bin"
# Exported and quantised models, kept from run to run, and the results.
WORK = ROOT / "build/bench"
# Long enough for the last engine's threads to stop spinning.
PAUSE_SECONDS = 0.25

# Runs once, and returns how many milliseconds that took.
Timed = Callable[[], float]


@dataclass(frozen=True)
class Setting:
    model: Path  # The default model's files.
    samples: Samples
    threads: int
    turns: int
    answers: int
    seconds: float  # Of a turn of load on a server.


@dataclass(frozen=True)
class Figure:
    """One engine's result in one comparison."""

    engine: str
    value: float
    # The share of its answers that equal fp32's, where they were compared.
    agreement: float | None = None
    # Further columns of its table.
    details: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Comparison:
    title: str
    unit: str
    # The first is xiyi's, in int8 if it has a choice.
    figures: list[Figure]


def processor() -> str:
    lines = Path("/proc/cpuinfo").read_text().split("\n\n")[0].splitlines()
    facts = {key.strip(): value.strip() for key, _, value in (x.partition(":") for x in lines)}
    return f"{facts.get('model name')}, family {facts.get('cpu family')} model {facts.get('model')}"


def milliseconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return (time.perf_counter() - start) * 1000


def take_turns(engines: Mapping[str, Timed], turns: int) -> list[Figure]:
    """Medians. Interleaved, so that a slow spell of the machine falls on all alike."""
    times: dict[str, list[float]] = {name: [] for name in engines}
    for _ in range(turns):
        for name, run in engines.items():
            time.sleep(PAUSE_SECONDS)
            times[name].append(run())
    return [Figure(name, statistics.median(values)) for name, values in times.items()]


def warm_median(run: Timed, count: int) -> Timed:
    """A turn for what is so short that waking threads and filling caches would show."""
    return lambda: statistics.median([run() for _ in range(count + 1)][1:])
