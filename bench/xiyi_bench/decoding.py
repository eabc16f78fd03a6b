"""The decoder beside llama.cpp, on HY-MT 1.8B's shape with the same seeded weights."""

import random
from functools import partial
from typing import Any

import numpy as np

from . import seeded_decoder
from .ours import INT8, Program
from .peers.llama import Llama
from .setting import PROGRAMS, WORK, Comparison, Figure, Setting, milliseconds, take_turns

# Streams, and the tokens of each one's prompt and reply.
JOBS = ((1, 1, 24), (1, 32, 16), (16, 1, 12), (16, 16, 8))
# They are long, and so vary little.
MOST_TURNS = 3


def probe_of(layers: int, threads: int, streams: int = 16) -> Program:
    model = seeded_decoder.checkpoint(layers)
    return Program(PROGRAMS / "decoder_probe", model, "int8", str(threads), str(streams))


def prompt(tokens: int, layers: int = seeded_decoder.LAYERS) -> list[int]:
    """New each time, so that no prefix is cached."""
    return random.choices(range(seeded_decoder.vocabulary_of(layers)), k=tokens)


def play(probe: Program, requests: list[dict[str, Any]], **how: object) -> list[float]:
    """When each was answered."""
    answers = probe.ask("play", requests=requests, **how)
    assert all(len(a["ids"]) >= r["max_tokens"] for a, r in zip(answers, requests, strict=True))
    return [answer["done"] for answer in answers]


def time_ours(probe: Program, streams: int, given: int, made: int) -> float:
    requests = [{"ids": prompt(given), "max_tokens": made} for _ in range(streams)]
    return 1000 * max(play(probe, requests))


def compare(setting: Setting) -> list[Comparison]:
    random.seed(0)
    peer = partial(Llama, seeded_decoder.in_q8_0(), setting.threads, seeded_decoder.VOCABULARY)
    peers = {"llama.cpp Q8_0": peer(False), "llama.cpp Q8_0, flash attention": peer(True)}

    def time_theirs(llama: Llama, streams: int, given: int, made: int) -> float:
        return milliseconds(lambda: llama.generate([prompt(given) for _ in range(streams)], made))

    comparisons = []
    with probe_of(seeded_decoder.LAYERS, setting.threads) as probe:
        engines = {INT8: partial(time_ours, probe)}
        engines |= {name: partial(time_theirs, llama) for name, llama in peers.items()}
        for warm_up in engines.values():
            warm_up(1, 1, 2)
        for streams, given, made in JOBS:
            timed = {name: partial(run, streams, given, made) for name, run in engines.items()}
            figures = [
                Figure(figure.engine, 1000 * streams * made / figure.value)
                for figure in take_turns(timed, min(setting.turns, MOST_TURNS))
            ]
            title = f"{streams} at once, {given} tokens in and {made} out"
            comparisons.append(Comparison(title, "tokens/s", figures))
        peak = Figure(INT8, probe.ask("memory") / 1e6)

        # That both compute the same model.
        ids, file = prompt(8), WORK / "logits"
        ours = np.fromfile(file, np.float32, probe.ask("logits", ids=ids, file=str(file)) * 8)
        (theirs,) = peers["llama.cpp Q8_0"].start([ids])
        assert np.corrcoef(ours.reshape(8, -1)[-1], theirs)[0, 1] > 0.98
    return [*comparisons, Comparison("Most memory resident", "MB", [peak])]
