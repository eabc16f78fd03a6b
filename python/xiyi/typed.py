"""Labels' types in a class that serves as a schema, and the Python values that they fill."""

import datetime
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple

from .results import Result


@dataclass(frozen=True)
class Typed:
    """Gives a field a `type` of docs/values.md, a regular expression, or a list of words:
    `Annotated[str, xiyi.Typed("mobile")]`. Such a str gets the value, if its span has one.
    """

    type: str | None = None
    pattern: str | None = None
    words: Sequence[str] | None = None

    def __post_init__(self) -> None:
        # A union of annotations hashes them.
        if self.words is not None and not isinstance(self.words, str):
            object.__setattr__(self, "words", tuple(self.words))

    def _keys(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if value is not None}


def _datetime(value: str) -> datetime.datetime:
    if value[7:8] != "-":  # Python would read a week as its Monday.
        raise ValueError(value)
    return datetime.datetime.fromisoformat(value)


def _time(value: str) -> datetime.time:
    if ":" not in value:
        raise ValueError(value)
    return datetime.time.fromisoformat(value.rpartition("T")[2])


def _int(value: str) -> int:
    if "e" in value.lower():  # A code such as 12E5 has no exponent.
        raise ValueError(value)
    whole = int(Decimal(value))
    if whole != Decimal(value):
        raise ValueError(value)
    return whole


class Conversion(NamedTuple):
    # The labels' types that give such values. The first is for a name that implies none of them.
    types: tuple[str, ...]
    read: Callable[[str], object]

    def of(self, result: Result) -> object:
        """None if its value is missing, a range, or not of this kind, as a month is not a date."""
        if result.value is None or result.value_end is not None:
            return None
        try:
            return self.read(str(result.value))
        except (ValueError, ArithmeticError):
            return None


CONVERSIONS: dict[object, Conversion] = {
    datetime.date: Conversion(("date",), lambda value: _datetime(value).date()),
    datetime.datetime: Conversion(("time",), _datetime),
    datetime.time: Conversion(("time",), _time),
    Decimal: Conversion(("amount", "number"), Decimal),
    float: Conversion(("number", "amount"), float),
    int: Conversion(
        ("number", "amount", "code", "mobile", "phone", "id_number", "bank_card"), _int
    ),
}
