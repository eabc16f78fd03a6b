"""Embedding and reranking, which a Predictor and a Client both have.

NumPy is imported where it is used, since that takes longer than importing all of xiyi.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, TypedDict, Unpack

from ._arguments import all_of, check_count, fields_of, many, only
from ._methods import Fields, Outcomes, _draining
from .errors import Error, InvalidArgumentError

if TYPE_CHECKING:
    import numpy
    from numpy.typing import NDArray

Floats: TypeAlias = "NDArray[numpy.float32]"


class _SharedOptions(TypedDict, total=False):
    truncate: bool | None
    model: str | None
    timeout: float | None
    priority: int | None


class EmbedOptions(_SharedOptions, total=False):
    """`prompt_name` chooses one of the model's prompts to put before each text, and `prompt` gives
    your own. `normalize` makes each vector's length 1. `dimensions` keeps only the first ones,
    normalised again if the vector was.

    With `truncate=False`, a text that is too long for the model fails instead of being cut. `model`
    is for a Client, and names one of its server's.
    """

    prompt_name: str | None
    prompt: str | None
    normalize: bool | None
    dimensions: int | None


class ScoreOptions(_SharedOptions, total=False):
    """With `raw_scores` a score is the model's logit. The others are as for an embedding."""

    raw_scores: bool | None


class RerankOptions(ScoreOptions, total=False):
    """`top` keeps that many of the best texts."""

    top: int | None


def floats_in(data: bytearray) -> Floats:
    """Without a copy."""
    import numpy

    return numpy.frombuffer(data, numpy.float32)


def shortest(floats: Floats) -> list[float]:
    """Python's floats that print with the fewest digits that restore each float32."""
    return list(map(float, floats.astype(str).tolist()))


@dataclass(frozen=True, slots=True, eq=False)
class Embedding:
    """`embedding` is a float32 array, and NumPy takes this object for it. `tokens_cut` counts the
    tokens at the text's end that the model did not read.
    """

    text: str
    embedding: Floats
    tokens_cut: int = 0

    def to_dict(self) -> dict[str, Any]:
        """As the command prints it."""
        cut = {"tokens_cut": self.tokens_cut} if self.tokens_cut else {}
        return {"text": self.text, "embedding": shortest(self.embedding), **cut}

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return self.embedding.astype(dtype or self.embedding.dtype, copy=bool(copy))

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Embedding)
            and (self.text, self.tokens_cut) == (other.text, other.tokens_cut)
            and self.embedding.tobytes() == other.embedding.tobytes()
        )


class Scored(NamedTuple):
    score: float
    tokens_cut: int


@dataclass(frozen=True, slots=True)
class Ranked:
    """`texts[index]`, and how well it answers the query."""

    index: int
    text: str
    score: float
    tokens_cut: int = 0


def check_query(query: object) -> None:
    if not isinstance(query, str):
        raise InvalidArgumentError(f"the query must be a str, not {type(query).__name__}")


class _Ranking:
    def __init__(self, query: str, texts: Iterable[str], options: RerankOptions) -> None:
        check_query(query)
        self.texts, self.fields = list(many(texts)), fields_of(options)
        self._top = self.fields.pop("top", None)
        check_count("top", self._top)

    def of(self, outcomes: Iterable[Scored | Error]) -> list[Ranked]:
        ranked = all_of(
            outcome if isinstance(outcome, Error) else Ranked(index, self.texts[index], *outcome)
            for index, outcome in enumerate(outcomes)
        )
        return sorted(ranked, key=lambda one: -one.score)[: self._top]


class RetrievalMethods(ABC):
    @abstractmethod
    def _embed(self, texts: Iterable[str], fields: Fields) -> Outcomes[Embedding]: ...

    @abstractmethod
    async def _aembed(self, texts: Sequence[str], fields: Fields) -> list[Embedding | Error]: ...

    @abstractmethod
    def _score(self, query: str, texts: Sequence[str], fields: Fields) -> Outcomes[Scored]: ...

    @abstractmethod
    async def _ascore(
        self, query: str, texts: Sequence[str], fields: Fields
    ) -> list[Scored | Error]: ...

    def embed(self, text: str, **options: Unpack[EmbedOptions]) -> Embedding:
        """Pooled and normalised as the model's own files say."""
        return only(self._embed([text], fields_of(options)))

    def embed_batch(self, texts: Iterable[str], **options: Unpack[EmbedOptions]) -> list[Embedding]:
        return all_of(self._embed(many(texts), fields_of(options)))

    def embed_iter(
        self, texts: Iterable[str], **options: Unpack[EmbedOptions]
    ) -> Iterator[Embedding | Error]:
        return _draining(texts, lambda source: self._embed(source, fields_of(options)))

    async def aembed(self, text: str, **options: Unpack[EmbedOptions]) -> Embedding:
        return only(await self._aembed([text], fields_of(options)))

    async def aembed_batch(
        self, texts: Iterable[str], **options: Unpack[EmbedOptions]
    ) -> list[Embedding]:
        return all_of(await self._aembed(list(many(texts)), fields_of(options)))

    def rerank(
        self, query: str, texts: Iterable[str], **options: Unpack[RerankOptions]
    ) -> list[Ranked]:
        """Scores each text with a cross-encoder. The best come first, and ties keep their order."""
        ranking = _Ranking(query, texts, options)
        return ranking.of(self._score(query, ranking.texts, ranking.fields))

    async def arerank(
        self, query: str, texts: Iterable[str], **options: Unpack[RerankOptions]
    ) -> list[Ranked]:
        ranking = _Ranking(query, texts, options)
        return ranking.of(await self._ascore(query, ranking.texts, ranking.fields))
