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

# By the name of a column's kind: its type in pandas, and in Arrow.
_TYPES = {
    "str": ("string", "string"),
    "int": ("Int64", "int64"),
    "float": ("float64", "float64"),
    "float32": ("float32", "float32"),
}


@dataclass
class Column:
    """One to add. A cell is None or a `kind`, within `depth` levels of lists."""

    name: str
    kind: type = str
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
            dtype = "object" if column.depth else _TYPES[column.kind.__name__][0]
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
            kind = arrow.type_for_alias(_TYPES[column.kind.__name__][1])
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


def required_frame(table: Any) -> Frame:
    if (frame := frame_of(table)) is None:
        raise InvalidArgumentError(
            f"a table must be a pandas DataFrame or a pyarrow Table, not {type(table).__name__}"
        )
    return frame


def text_columns(frame: Frame, column: Any) -> list[Any]:
    """Those that the argument `column` names."""
    one = not isinstance(column, list | tuple) or column in frame.names
    if not (columns := [column] if one else list(column)):
        raise InvalidArgumentError("column is an empty list")
    return columns


def _text_of(names: Sequence[Any], cells: Sequence[Any]) -> object:
    """A row's text or list of turns, or else its error."""
    given = [(name, cell) for name, cell in zip(names, cells, strict=True) if cell is not None]
    if not given:
        return InvalidArgumentError(f"there is no text in {', '.join(map(str, names))}")
    if len(cells) == 1 and isinstance(cells[0], list | tuple):
        return cells[0]
    for name, cell in given:
        if not isinstance(cell, str):
            return InvalidArgumentError(f"{name} must hold a str, not {type(cell).__name__}")
    return "\n".join(cell for _, cell in given if len(cells) == 1 or cell.strip())


def texts_in(frame: Frame, names: Sequence[Any]) -> list[Any]:
    return [_text_of(names, cells) for cells in zip(*map(frame.cells, names), strict=True)]
