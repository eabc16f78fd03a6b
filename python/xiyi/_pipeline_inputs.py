"""What a pipeline is called with, and the shape of its answer for each."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, Protocol, TypeAlias, runtime_checkable

from ._arguments import all_of, many, only


@runtime_checkable
class _Dataset(Protocol):
    """As transformers' KeyDataset, which cannot be iterated over."""

    def __len__(self) -> int: ...
    def __getitem__(self, index: int, /) -> Any: ...


Texts: TypeAlias = str | Iterable[str] | _Dataset


def answer_to(texts: Any, run: Callable[[Iterable[Any]], Iterable[Any]]) -> Any:
    """One for one, a list for a list, and an iterator for an iterator or a dataset."""
    if not isinstance(texts, Iterable) and isinstance(texts, _Dataset):
        texts = map(texts.__getitem__, range(len(texts)))
    if isinstance(texts, Iterator):
        return (only([outcome]) for outcome in run(texts))
    if isinstance(texts, str) or not isinstance(texts, Iterable):
        return only(run([texts]))
    return all_of(run(many(texts)))
