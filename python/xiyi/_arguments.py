"""Turns callers' arguments into what the engine and the server read."""

import datetime
import enum
import json
import math
import numbers
import os
from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Any, Generic, NamedTuple, TypeVar

from .errors import BatchError, Error, InvalidArgumentError

T = TypeVar("T")


class Pair(NamedTuple):
    """A text, and the second one that it is classified with or the query that it is ranked by."""

    text: str
    other: str


def choices_of(kind: enum.EnumType) -> dict[str, object]:
    """Its members, by their values if those are words and else by their names."""
    members: list[enum.Enum] = list(kind)
    return {one.value if isinstance(one.value, str) else one.name: one for one in members}


def _plain(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, enum.EnumType):
        return list(choices_of(value))
    if isinstance(value, Set):  # A dict's keys too.
        return sorted(value) if isinstance(value, set | frozenset) else list(value)
    if hasattr(value, "tolist"):  # NumPy's and pandas' values.
        return value.tolist()
    raise TypeError(f"a {type(value).__name__} is not a JSON value")


def to_json(value: object) -> str:
    try:
        text = json.dumps(value, ensure_ascii=False, allow_nan=False, default=_plain)
        text.encode()
    except (TypeError, ValueError) as error:
        raise InvalidArgumentError(str(error)) from None
    return text


def fields_of(options: Mapping[str, Any]) -> dict[str, Any]:
    """Options by the server's names, without those that are None."""
    fields = {name: value for name, value in options.items() if value is not None}
    if isinstance(today := fields.get("today"), datetime.date):
        fields["today"] = today.isoformat().partition("T")[0]
    if (timeout := fields.pop("timeout", None)) is not None:
        if not timeout > 0:
            raise InvalidArgumentError(f"timeout must be above 0 seconds, but is {timeout}")
        if timeout != math.inf:
            fields["timeout_ms"] = math.ceil(1000 * timeout)
    return fields


def encoded(text: object, *, exactly: bool) -> bytes | Error:
    """A lone surrogate is an error if `exactly`, and else becomes one "?", which keeps offsets."""
    if isinstance(text, Error):
        return text
    if not isinstance(text, str):
        return InvalidArgumentError(f"a text must be a str, not {type(text).__name__}")
    try:
        return text.encode(errors="strict" if exactly else "replace")
    except UnicodeEncodeError as error:
        return InvalidArgumentError(f"the text has a lone surrogate at {error.start}")


def check_count(name: str, value: object) -> None:
    """Raises unless it is None or a whole number above 0."""
    if value is not None and not (isinstance(value, numbers.Integral) and int(value) > 0):
        raise InvalidArgumentError(f"{name} must be a whole number above 0, but is {value!r}")


def many(texts: Iterable[T]) -> Iterable[T]:
    if isinstance(texts, str | bytes):
        raise InvalidArgumentError(
            "texts must be a list or another iterable of texts, not one text"
        )
    if isinstance(texts, Mapping) or getattr(texts, "ndim", 1) != 1:
        raise InvalidArgumentError('texts must be one column, such as table["text"], not a table')
    return texts


class Source(Generic[T]):
    """Ends where `items` fails, so that what it gave can be answered before `finish` raises."""

    def __init__(self, items: Iterable[T]) -> None:
        self._items = items
        self._failure: Exception | None = None

    def __iter__(self) -> Iterator[T]:
        try:
            # Not `yield from`, which would close a caller's file or generator.
            for item in self._items:  # noqa: UP028
                yield item
        except Exception as failure:
            self._failure = failure

    def finish(self) -> None:
        if self._failure is not None:
            raise self._failure


def only(outcomes: Iterable[T | Error]) -> T:
    (outcome,) = outcomes
    if isinstance(outcome, Error):
        raise outcome
    return outcome


def all_of(outcomes: Iterable[T | Error]) -> list[T]:
    """Raises BatchError, after all texts have run, if any failed."""
    outcomes = list(outcomes)
    answers = [outcome for outcome in outcomes if not isinstance(outcome, Error)]
    for index, outcome in enumerate(outcomes):
        if isinstance(outcome, Error):
            count = f"{len(outcomes) - len(answers)} of {len(outcomes)} texts failed"
            raise BatchError(f"{count}; texts[{index}]: {outcome}", outcomes) from outcome
    return answers
