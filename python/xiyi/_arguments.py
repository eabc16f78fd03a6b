"""Turns callers' arguments into what the engine and the server read."""

import json
import math
import os
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from .errors import BatchError, Error, InvalidArgumentError

T = TypeVar("T")


def _plain(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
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
    if (timeout := fields.pop("timeout", None)) is not None:
        if not timeout > 0:
            raise InvalidArgumentError(f"timeout must be above 0 seconds, but is {timeout}")
        if timeout != math.inf:
            fields["timeout_ms"] = math.ceil(1000 * timeout)
    return fields


def encoded(text: object, *, exactly: bool) -> bytes | Error:
    """A lone surrogate is an error if `exactly`, and else becomes one "?", which keeps offsets."""
    if not isinstance(text, str):
        return InvalidArgumentError(f"a text must be a str, not {type(text).__name__}")
    try:
        return text.encode(errors="strict" if exactly else "replace")
    except UnicodeEncodeError as error:
        return InvalidArgumentError(f"the text has a lone surrogate at {error.start}")


def many(texts: Iterable[str]) -> Iterable[str]:
    if isinstance(texts, str | bytes):
        raise InvalidArgumentError(
            "texts must be a list or another iterable of texts, not one text"
        )
    return texts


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
