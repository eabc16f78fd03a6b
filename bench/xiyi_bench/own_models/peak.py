"""Batches through the tagger, against the processor's limit."""

from dataclasses import replace
from functools import partial

import xiyi

from .. import ours
from ..hardware import against_the_peak
from ..setting import Comparison, Setting, Timed, milliseconds
from .texts import TAGGER, folder_of, of_length


def compare(setting: Setting) -> list[Comparison]:
    with (
        ours.Probe(setting.threads) as probe,
        xiyi.Predictor(folder_of(TAGGER), threads=setting.threads) as tagger,
    ):

        def batch(tokens: int, count: int) -> Timed:
            texts = of_length(setting, tokens, count)
            return partial(milliseconds, partial(tagger.extract_batch, texts))

        comparison = against_the_peak(setting, probe, batch)
    return [replace(comparison, title=f"BERT-base. {comparison.title}")]
