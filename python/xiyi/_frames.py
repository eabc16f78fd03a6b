"""pandas frames and Arrow tables behind one interface. Neither library is imported here: whoever
has one of its tables has imported it already.
"""

import math
import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from .errors import InvalidArgumentError


@dataclass
class Column:
    """One to add. A cell is None or a `kind`, within `depth` levels of lists."""

    name: str
    kind: type[str] | type[float] = str
    depth: int = 0
    cells: list[Any] = field(default_factory=list)


def is_missing(value: object) -> bool:
    """As None, or as pandas holds an empty cell."""
    is_nan = isinstance(value, float) and math.isnan(value)
    return value is None or is_nan or type(value).__name__ in ("NAType", "NaTType")


def folded(name: object) -> str:
    return str(name).strip().casefold()


def column_named(wanted: Any, names: Sequence[Any], argument: str = "column") -> Any:
    """The one of `names` that is `wanted`, or else differs from it only in case and spaces."""
    spellings = [folded(name) for name in names]
    if argument == "column" and wanted == "text" and "turns" in names and "text" not in spellings:
        return "turns"
    alike = [name for name in names if name == wanted] or [
        name for name, spelling in zip(names, spellings, strict=True) if spelling == folded(wanted)
    ]
    if len(alike) != 1:
        count = "more than one" if alike else "no"
        raise InvalidArgumentError(
            f'there is {count} column "{wanted}" among {list(names)}; give {argument}='
        )
    return alike[0]


class Frame(ABC):
    def __init__(self, table: Any, names: Sequence[Any]) -> None:
        self._table, self.names = table, list(names)

    def cells(self, wanted: Any, argument: str = "column") -> list[Any]:
        """As plain Python values, with None for each that is missing."""
        return self._cells_at(self.names.index(column_named(wanted, self.names, argument)))

    def records(self) -> list[dict[Any, Any]]:
        rows = zip(*map(self._cells_at, range(len(self.names))), strict=True)
        return [dict(zip(self.names, row, strict=True)) for row in rows]

    def _cells_at(self, place: int) -> list[Any]:
        return [None if is_missing(cell) else cell for cell in self._values_at(place)]

    @abstractmethod
    def _values_at(self, place: int) -> list[Any]: ...

    @abstractmethod
    def extended(self, columns: Sequence[Column]) -> Any:
        """A new table of the same kind, with `columns` after its own."""


class _Pandas(Frame):
    def _values_at(self, place: int) -> list[Any]:
        # A list that was read from Parquet is a NumPy array.
        values = self._table.iloc[:, place].tolist()
        return [value.tolist() if hasattr(value, "tolist") else value for value in values]

    def extended(self, columns: Sequence[Column]) -> Any:
        table = self._table.copy()
        below = [""] * (table.columns.nlevels - 1)  # In further rows of headers.
        for column in columns:
            dtype = "object" if column.depth else "string" if column.kind is str else "float64"
            series = sys.modules["pandas"].Series(column.cells, table.index, dtype)
            name = (column.name, *below) if below else column.name
            table.insert(len(table.columns), name, series, table.columns.has_duplicates)
        return table


class _Arrow(Frame):
    def _values_at(self, place: int) -> list[Any]:
        return list(self._table.column(place).to_pylist())

    def extended(self, columns: Sequence[Column]) -> Any:
        arrow, table = sys.modules["pyarrow"], self._table
        for column in columns:
            kind = arrow.string() if column.kind is str else arrow.float64()
            for _ in range(column.depth):
                kind = arrow.list_(kind)
            table = table.append_column(column.name, arrow.array(column.cells, kind))
        return table


def frame_of(table: Any) -> Frame | None:
    """None if it is no such table."""
    if (pandas := sys.modules.get("pandas")) and isinstance(table, pandas.DataFrame):
        return _Pandas(table, table.columns)
    if (arrow := sys.modules.get("pyarrow")) and isinstance(table, arrow.Table | arrow.RecordBatch):
        return _Arrow(table, table.column_names)
    return None
