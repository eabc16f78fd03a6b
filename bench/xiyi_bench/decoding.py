"""The decoder beside llama.cpp, on one Q4_K_M file of HY-MT 1.8B's shape with seeded weights."""

import random
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import seeded_decoder
from .ours import Program
from .setting import PROGRAMS, WORK, Comparison, Figure, Setting, take_turns

# Streams, and the tokens of each one's prompt and reply.
JOBS = ((1, 1, 24), (1, 32, 16), (16, 1, 8), (16, 12, 6))
# They are long, and so vary little.
MOST_TURNS = 3
# A mapped file stays resident beside its repacked weights, so the second takes less memory.
LLAMA_OPTIONS = {
    "llama.cpp": (),
    "llama.cpp, flash attention, no mmap": ("--flash-attention", "--no-mmap"),
}


def start_ours(model: Path, precision: str, threads: int, streams: int = 16) -> Program:
    return Program(PROGRAMS / "decoder_probe", model, precision, str(threads), str(streams))


def start_llama(file: Path, threads: int, *options: str) -> Program:
    return Program(sys.executable, "-m", f"{__package__}.peers.llama", file, str(threads), *options)


def probe_of(layers: int, threads: int, streams: int = 16) -> Program:
    return start_ours(seeded_decoder.checkpoint(layers), "int8", threads, streams)


def prompt(tokens: int, layers: int = seeded_decoder.LAYERS) -> list[int]:
    """New each time, so that no prefix is cached."""
    return random.choices(range(seeded_decoder.vocabulary_of(layers)), k=tokens)


def play(probe: Program, requests: list[dict[str, Any]], **how: object) -> list[float]:
    """When each was answered."""
    answers = probe.ask("play", requests=requests, **how)
    assert all(len(a["ids"]) >= r["max_tokens"] for a, r in zip(answers, requests, strict=True))
    return [answer["done"] for answer in answers]


def logits(engine: Program, ids: list[int]) -> NDArray[np.float32]:
    """A row for each token."""
    file = WORK / "logits"
    engine.ask("logits", ids=ids, file=str(file))
    return np.fromfile(file, np.float32).reshape(len(ids), -1)


def time_job(engine: Program, streams: int, given: int, made: int) -> float:
    requests = [{"ids": prompt(given), "max_tokens": made} for _ in range(streams)]
    return 1000 * max(play(engine, requests))


def compare(setting: Setting) -> list[Comparison]:
    random.seed(0)
    file = seeded_decoder.in_q4_k_m()
    with start_ours(file, "int8", setting.threads) as first_start:
        first_start.ask("memory")  # It answers once the file is packed.

    comparisons = []
    with ExitStack() as stack:
        engines = {"xiyi": stack.enter_context(start_ours(file, "int8", setting.threads))}
        for name, options in LLAMA_OPTIONS.items():
            engines[name] = stack.enter_context(start_llama(file, setting.threads, *options))
        for engine in engines.values():
            time_job(engine, 1, 1, 2)
        for streams, given, made in JOBS:
            timed = {
                name: partial(time_job, engine, streams, given, made)
                for name, engine in engines.items()
            }
            figures = [
                Figure(figure.engine, 1000 * streams * made / figure.value)
                for figure in take_turns(timed, min(setting.turns, MOST_TURNS))
            ]
            title = f"Q4_K_M, {streams} at once, {given} tokens in and {made} out"
            comparisons.append(Comparison(title, "tokens/s", figures))
        peaks = [Figure(name, engine.ask("memory") / 1e6) for name, engine in engines.items()]

        # That both compute the same model.
        ids = prompt(8)
        ours, theirs = (logits(engines[name], ids).ravel() for name in ("xiyi", "llama.cpp"))
        assert np.corrcoef(ours, theirs)[0, 1] > 0.98
    return comparisons + [Comparison("Most memory resident", "MB", [peak]) for peak in peaks]
