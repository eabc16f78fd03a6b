"""Real sentences of mixed length, against the transformers pipeline and sentence-transformers."""

from collections.abc import Callable
from functools import partial

import torch
from sentence_transformers import SentenceTransformer
from transformers import pipeline

import xiyi

from .. import ours
from ..setting import Comparison, Figure, Setting, milliseconds, take_turns
from .texts import EMBEDDER, TAGGER, folder_of

SENTENCES = 96
BATCH_SIZES = (1, 4, 8, 16, 32, 64)
# Padding grows with the batch, so the search ends at a size that is this much slower than the best.
CLEARLY_SLOWER = 1.1
TURNS = 3

Answer = Callable[..., object]


def best_batch_size(peer: Answer, texts: list[str]) -> int:
    times: dict[int, float] = {}
    for size in BATCH_SIZES:
        times[size] = milliseconds(partial(peer, texts, batch_size=size))
        if times[size] > CLEARLY_SLOWER * min(times.values()):
            break
    return min(times, key=times.__getitem__)


def against(job: str, name: str, peer: Answer, in_xiyi: Answer, texts: list[str]) -> Comparison:
    for warmed in (peer, in_xiyi):
        warmed(texts[:8])
    size = best_batch_size(peer, texts)
    calls: dict[str, Answer] = {
        ours.INT8: in_xiyi,
        f"{name}, batches of {size}": partial(peer, batch_size=size),
    }
    engines = {engine: partial(milliseconds, partial(run, texts)) for engine, run in calls.items()}
    figures = [Figure(each.engine, each.value / len(texts)) for each in take_turns(engines, TURNS)]
    return Comparison(f"BERT-base, {job}, for each of {len(texts)} sentences", "ms", figures)


def entities(setting: Setting, texts: list[str]) -> Comparison:
    folder = str(folder_of(TAGGER))
    tag = pipeline("ner", folder, aggregation_strategy="first", dtype=torch.float32, device="cpu")
    with xiyi.Predictor(folder, threads=setting.threads) as tagger:
        return against("entities", "transformers pipeline", tag, tagger.extract_batch, texts)


def embeddings(setting: Setting, texts: list[str]) -> Comparison:
    folder = str(folder_of(EMBEDDER))
    encode = partial(SentenceTransformer(folder, device="cpu").encode, show_progress_bar=False)
    with xiyi.Predictor(folder, threads=setting.threads) as embedder:
        return against("embeddings", "sentence-transformers", encode, embedder.encode, texts)


def compare(setting: Setting) -> list[Comparison]:
    news = setting.samples.news
    texts = news[:: len(news) // SENTENCES][:SENTENCES]
    return [entities(setting, texts), embeddings(setting, texts)]
