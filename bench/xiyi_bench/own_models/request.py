"""One request to the tagger, against ONNX Runtime and OpenVINO, and whether their answers stay."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import cycle
from typing import TypeVar

import numpy as np

import xiyi

from .. import ours
from ..report import TRUSTED_AGREEMENT
from ..setting import Comparison, Figure, Setting, Timed, milliseconds, take_turns, warm_median
from .answers import Entity, entities_of
from .runtimes import DYNAMIC, OPENVINO, REFERENCE, loaders
from .texts import TAGGER, folder_of, of_length, tokenizer

# How many requests of each length make a turn.
REQUESTS_A_TURN = {32: 5, 128: 2}

Input = TypeVar("Input")


def one_by_one(run: Callable[[Input], object], inputs: Sequence[Input], count: int) -> Timed:
    coming = cycle(inputs)
    return warm_median(lambda: milliseconds(partial(run, next(coming))), count)


def judged(figure: Figure, found: set[Entity], right: set[Entity]) -> Figure:
    """Its agreement is the share of fp32's entities that it finds, with the same type and span."""
    return replace(
        figure,
        agreement=len(found & right) / len(right),
        details={"Entities lost": len(right - found), "Entities added": len(found - right)},
    )


def rivals(figures: list[Figure]) -> list[Figure]:
    """xiyi, fp32, the fastest dynamic int8, and OpenVINO's fastest setting that can be trusted."""
    ordered = sorted(figures, key=lambda figure: figure.value)
    trusted = [each for each in ordered if (each.agreement or 0) >= TRUSTED_AGREEMENT]
    choices = ((ours.INT8, ordered), (REFERENCE, ordered), (DYNAMIC, ordered), (OPENVINO, trusted))
    return [next(f for f in among if f.engine.startswith(name)) for name, among in choices]


def compare(setting: Setting) -> list[Comparison]:
    peers = loaders(setting)
    sentences = setting.samples.news[: setting.answers]
    entities = {name: entities_of(name, load, sentences) for name, load in peers.items()}
    right = entities[REFERENCE]
    every, best = [], []
    with xiyi.Predictor(folder_of(TAGGER), threads=setting.threads) as tagger:
        entities[ours.INT8] = {
            (index, each.type, each.start or 0, each.end or 0)
            for index, analysis in enumerate(tagger.extract_batch(sentences))
            for each in analysis
        }
        for tokens, count in REQUESTS_A_TURN.items():
            texts = of_length(setting, tokens, (count + 1) * setting.turns)
            ids = [np.array([tokenizer().encode(text)]) for text in texts]
            engines = {ours.INT8: one_by_one(tagger.extract, texts, count)}
            engines |= {name: one_by_one(load(tokens), ids, count) for name, load in peers.items()}
            timed = take_turns(engines, setting.turns)
            figures = [judged(figure, entities[figure.engine], right) for figure in timed]
            title = f"BERT-base, {tokens} tokens"
            every.append(Comparison(f"{title}, judged on {len(right)} entities", "ms", figures))
            best.append(Comparison(f"{title}, each peer's best", "ms", rivals(figures)))
    return every + best
