"""Your own BERT-like model in this process: a classifier, a tagger, an embedder or a reranker."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, TypeAlias, TypedDict, Unpack

from ._arguments import Pair, all_of, fields_of, many, only
from ._engine import OnProgress
from ._methods import Fields, Outcomes, _draining
from ._predicted_tables import PredictedTables
from ._predicting import (
    Job,
    PredictOptions,
    read_classes,
    read_embedding,
    read_entities,
    read_score,
)
from ._sentences import SentenceMethods
from .errors import Error, InvalidArgumentError
from .results import Analysis
from .retrieval import Embedding, RetrievalMethods, Scored

TextOrPair: TypeAlias = str | Sequence[str]


class PredictorSettings(TypedDict, total=False):
    """Keys of docs/configuration.md. `config` is a file of them, which the others overrule."""

    config: str | os.PathLike[str] | None
    precision: Literal["int8", "fp32"]
    device: str
    threads: int
    goal: Literal["latency", "throughput"]
    workers: int
    pin_threads: bool
    instruction_set: str
    cache_dir: str | os.PathLike[str] | None
    verify_cache: bool
    batch_tokens: int
    gpu_batch_tokens: int
    batching: Mapping[str, Any]
    queue_capacity: int
    limits: Mapping[str, int]


def _with_pairs(texts: Iterable[Any]) -> Iterator[str | Pair]:
    return (Pair(*t) if isinstance(t, list | tuple) and len(t) == 2 else t for t in texts)


class Predictor(SentenceMethods, PredictedTables, RetrievalMethods):
    """A loaded model, which does the job that it was trained for. `info` says which that is.

    It is shared, pickled and forked as an Analyzer is, and its jobs have the same forms.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | None = None,
        *,
        on_progress: OnProgress | None = None,
        **settings: Unpack[PredictorSettings],
    ) -> None:
        """`model` is a name on Hugging Face, "modelscope:OWNER/NAME" or a folder. The first use
        downloads and packs it, and tells `on_progress(step, done, total)`.
        """
        if unknown := settings.keys() - PredictorSettings.__optional_keys__:
            raise InvalidArgumentError(
                f"a Predictor has no setting {', '.join(sorted(unknown))}; it has "
                f"{', '.join(PredictorSettings.__annotations__)}"
            )
        if not model and not settings.get("config"):
            raise InvalidArgumentError("a Predictor needs a model: a name on a hub, or a folder")
        super().__init__({"model": model, **settings}, on_progress)

    def classify(
        self, text: str, *, pair: str | None = None, **options: Unpack[PredictOptions]
    ) -> Analysis:
        """Answers in a sequence classifier's own labels. `pair` is a second text, such as the
        hypothesis for a premise. In a batch, an item may be `(text, pair)`.
        """
        item = text if pair is None else Pair(text, pair)
        return only(self._predict(Job.CLASSIFY, read_classes, [item], fields_of(options)))

    def classify_batch(
        self, texts: Iterable[TextOrPair], **options: Unpack[PredictOptions]
    ) -> list[Analysis]:
        return all_of(self.classify_iter(texts, **options))

    def classify_iter(
        self, texts: Iterable[TextOrPair], **options: Unpack[PredictOptions]
    ) -> Iterator[Analysis | Error]:
        fields = fields_of(options)
        return _draining(
            texts, lambda some: self._predict(Job.CLASSIFY, read_classes, _with_pairs(some), fields)
        )

    async def aclassify(
        self, text: str, *, pair: str | None = None, **options: Unpack[PredictOptions]
    ) -> Analysis:
        item = text if pair is None else Pair(text, pair)
        return only(await self._apredict(Job.CLASSIFY, read_classes, [item], fields_of(options)))

    async def aclassify_batch(
        self, texts: Iterable[TextOrPair], **options: Unpack[PredictOptions]
    ) -> list[Analysis]:
        items = list(_with_pairs(many(texts)))
        return all_of(await self._apredict(Job.CLASSIFY, read_classes, items, fields_of(options)))

    def extract(self, text: str, **options: Unpack[PredictOptions]) -> Analysis:
        """Finds a token classifier's entities, in whole words."""
        return only(self.extract_iter([text], **options))

    def extract_batch(
        self, texts: Iterable[str], **options: Unpack[PredictOptions]
    ) -> list[Analysis]:
        return all_of(self.extract_iter(texts, **options))

    def extract_iter(
        self, texts: Iterable[str], **options: Unpack[PredictOptions]
    ) -> Iterator[Analysis | Error]:
        fields = fields_of(options)
        return _draining(
            texts, lambda some: self._predict(Job.EXTRACT, read_entities, some, fields)
        )

    async def aextract(self, text: str, **options: Unpack[PredictOptions]) -> Analysis:
        return only(await self._apredict(Job.EXTRACT, read_entities, [text], fields_of(options)))

    async def aextract_batch(
        self, texts: Iterable[str], **options: Unpack[PredictOptions]
    ) -> list[Analysis]:
        items = list(many(texts))
        return all_of(await self._apredict(Job.EXTRACT, read_entities, items, fields_of(options)))

    def _embed(self, texts: Iterable[str], fields: Fields) -> Outcomes[Embedding]:
        return self._predict(Job.EMBED, read_embedding, texts, fields)

    async def _aembed(self, texts: Sequence[str], fields: Fields) -> list[Embedding | Error]:
        return await self._apredict(Job.EMBED, read_embedding, texts, fields)

    def _score(self, query: str, texts: Sequence[str], fields: Fields) -> Outcomes[Scored]:
        return self._predict(Job.RERANK, read_score, (Pair(t, query) for t in texts), fields)

    async def _ascore(
        self, query: str, texts: Sequence[str], fields: Fields
    ) -> list[Scored | Error]:
        return await self._apredict(Job.RERANK, read_score, [Pair(t, query) for t in texts], fields)
