"""Masking of personal data, which an Analyzer and a Client both have."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal, Self, TypedDict, Unpack

from ._arguments import all_of, fields_of, many, only
from ._methods import Fields, Outcomes, _draining
from .errors import Error
from .turns import Text, as_texts


class MaskOptions(TypedDict, total=False):
    """`style` gives [手机号], 138****5678 or [手机号1]. `kinds` are those of docs/masking.md, by
    default all. The model's names and addresses count from the confidence `threshold`.
    """

    style: Literal["type", "partial", "pseudonym"] | None
    kinds: Sequence[str] | str | None
    threshold: float | None
    timeout: float | None
    priority: int | None


@dataclass(frozen=True, slots=True)
class MaskedSpan:
    """A replacement, which is `masked[start:end]`."""

    type: str
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Masked:
    """It holds nothing of what was hidden. `str()` gives the masked text."""

    masked: str
    spans: tuple[MaskedSpan, ...] = ()

    @classmethod
    def _from_row(cls, _text: str, row: Mapping[str, Any]) -> Self | Error:
        if "error" in row:
            return Error(row["error"])
        spans = (MaskedSpan(one["type"], one["start"], one["end"]) for one in row["spans"])
        return cls(row["masked"], tuple(spans))

    def to_dict(self) -> dict[str, Any]:
        """As the server prints it."""
        return {"masked": self.masked, "spans": [asdict(span) for span in self.spans]}

    def __str__(self) -> str:
        return self.masked


class MaskMethods(ABC):
    @abstractmethod
    def _mask(self, texts: Iterable[str], fields: Fields) -> Outcomes[Masked]: ...

    @abstractmethod
    async def _amask(self, texts: Sequence[str], fields: Fields) -> list[Masked | Error]: ...

    def mask(self, text: Text, **options: Unpack[MaskOptions]) -> Masked:
        """Replaces names, addresses and identifiers such as phone numbers. A list of turns gives
        its masked transcript.
        """
        return only(self.mask_iter([text], **options))

    def mask_batch(self, texts: Iterable[Text], **options: Unpack[MaskOptions]) -> list[Masked]:
        return all_of(self.mask_iter(texts, **options))

    def mask_iter(
        self, texts: Iterable[Text], **options: Unpack[MaskOptions]
    ) -> Iterator[Masked | Error]:
        fields = fields_of(options)
        return _draining(texts, lambda source: self._mask(as_texts(source), fields))

    async def amask(self, text: Text, **options: Unpack[MaskOptions]) -> Masked:
        return only(await self._amask(list(as_texts([text])), fields_of(options)))

    async def amask_batch(
        self, texts: Iterable[Text], **options: Unpack[MaskOptions]
    ) -> list[Masked]:
        return all_of(await self._amask(list(as_texts(many(texts))), fields_of(options)))
