"""Parquet, CSV and JSON Lines on Ray Data: reading them, and writing each row back with its answer.

Nothing is inferred from a text file's values, so an id such as 007 comes out as it went in.
"""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import pyarrow as pa
import ray.data
from pyarrow import csv
from ray.data.block import BlockAccessor
from ray.data.datasource import BlockBasedFileDatasink

from .errors import Error, InvalidArgumentError

Answer = dict[str, Any]
Answering = Callable[[list[Any]], Iterable[Answer | Error]]

# The actors hold every CPU, and these tasks are brief.
_NO_CPU = {"num_cpus": 0}
_FILES: dict[str, Any] = {"min_rows_per_file": 100_000}
# Above the longest row: a text may have 16 MiB.
_READ_BYTES = 64 << 20
_FORMULA = re.compile(r"[\t\r]|(?!-[\d.]+$)\s*[=+\-@＝＋－＠]")


def _named(wanted: str, names: Sequence[str]) -> str:
    alike = [name for name in names if name.strip().casefold() == wanted.casefold()]
    if wanted not in names and len(alike) != 1:
        raise InvalidArgumentError(
            f'there is no column "{wanted}" among {list(names)}; give column='
        )
    return wanted if wanted in names else alike[0]


def _check_free(keys: Sequence[str], names: Sequence[str]) -> None:
    if taken := [key for key in keys if key in names]:
        raise InvalidArgumentError(f"the input already has {', '.join(taken)}, where answers go")


class Format(ABC):
    @abstractmethod
    def read(self, files: list[str], **options: Any) -> ray.data.Dataset: ...

    @abstractmethod
    def write(self, rows: ray.data.Dataset, folder: str) -> None: ...

    def answered(
        self, rows: pa.Table, column: str, keys: Sequence[str], answering: Answering
    ) -> pa.Table:
        """With a column of text for each of `keys`, the last being for errors."""
        _check_free(keys, rows.column_names)
        outcomes = answering(rows[_named(column, rows.column_names)].to_pylist())
        answers = [{keys[-1]: str(one)} if isinstance(one, Error) else one for one in outcomes]
        for key in keys:
            values = (answer.get(key) for answer in answers)
            cells = [
                json.dumps(v, ensure_ascii=False) if isinstance(v, list) else v for v in values
            ]
            rows = rows.append_column(key, pa.array(cells, pa.string()))
        return rows


class Parquet(Format):
    def read(self, files: list[str], **options: Any) -> ray.data.Dataset:
        return ray.data.read_parquet(files, file_extensions=None, **_NO_CPU, **options)

    def write(self, rows: ray.data.Dataset, folder: str) -> None:
        rows.write_parquet(folder, ray_remote_args=_NO_CPU, **_FILES)


class Csv(Format):
    def __init__(self, separator: str) -> None:
        self._separator = separator

    def read(self, files: list[str], **options: Any) -> ray.data.Dataset:
        return ray.data.read_csv(
            files,
            read_options=csv.ReadOptions(block_size=_READ_BYTES, use_threads=False),
            parse_options=csv.ParseOptions(delimiter=self._separator, newlines_in_values=True),
            convert_options=csv.ConvertOptions(default_column_type=pa.string()),
            **_NO_CPU,
            **options,
        )

    def answered(
        self, rows: pa.Table, column: str, keys: Sequence[str], answering: Answering
    ) -> pa.Table:
        """No cell becomes a formula in a spreadsheet."""

        def inert(cell: str | None) -> str | None:
            return f"'{cell}" if cell and _FORMULA.match(cell) else cell

        rows = super().answered(rows, column, keys, answering)
        cells = [pa.array(map(inert, one.to_pylist()), pa.string()) for one in rows.columns]
        return pa.table(cells, names=[inert(name) for name in rows.column_names])

    def write(self, rows: ray.data.Dataset, folder: str) -> None:
        rows.write_csv(folder, ray_remote_args=_NO_CPU, **_FILES)


class _LinesSink(BlockBasedFileDatasink):  # type: ignore[misc]
    def write_block_to_file(self, block: BlockAccessor, file: pa.NativeFile) -> None:
        for line in block.to_arrow()["line"].to_pylist():
            file.write(line + b"\n")


class JsonLines(Format):
    """Rows travel as lines and are parsed one by one, so that a damaged line harms no other."""

    def read(self, files: list[str], **options: Any) -> ray.data.Dataset:
        return ray.data.read_csv(
            files,
            read_options=csv.ReadOptions(
                block_size=_READ_BYTES, use_threads=False, column_names=["line"]
            ),
            # JSON holds no raw control character.
            parse_options=csv.ParseOptions(delimiter="\x1f", quote_char=False),
            convert_options=csv.ConvertOptions(default_column_type=pa.binary()),
            partitioning=None,
            **_NO_CPU,
            **options,
        )

    def answered(
        self, rows: pa.Table, column: str, keys: Sequence[str], answering: Answering
    ) -> pa.Table:
        def text_of(line: bytes) -> object:
            try:
                row = json.loads(line)
                if not isinstance(row, dict):
                    raise ValueError("it is not an object")
                _check_free(keys, list(row))
                return row[_named(column, list(row))]
            except (ValueError, RecursionError) as error:
                return InvalidArgumentError(f"cannot use the line: {error}")

        def extended(line: bytes, text: object) -> bytes:
            if isinstance(text, Error):
                row = {"line": line.decode(errors="backslashreplace"), keys[-1]: str(text)}
                return json.dumps(row, ensure_ascii=False).encode(errors="backslashreplace")
            outcome = next(outcomes)
            answer = {keys[-1]: str(outcome)} if isinstance(outcome, Error) else outcome
            more = json.dumps(answer, ensure_ascii=False).encode(errors="backslashreplace")
            return line.rstrip()[:-1] + b", " + more[1:]

        lines = [line for line in rows["line"].to_pylist() if line.strip()]
        texts = list(map(text_of, lines))
        outcomes = iter(answering([text for text in texts if not isinstance(text, Error)]))
        return pa.table({"line": pa.array(map(extended, lines, texts), pa.binary())})

    def write(self, rows: ray.data.Dataset, folder: str) -> None:
        sink = _LinesSink(folder, file_format="jsonl", **_FILES)
        rows.write_datasink(sink, ray_remote_args=_NO_CPU)


FORMATS: dict[str, Format] = {
    "parquet": Parquet(),
    "csv": Csv(","),
    "tsv": Csv("\t"),
    "jsonl": JsonLines(),
}
