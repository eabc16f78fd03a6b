"""Parquet, CSV and JSON Lines on Ray Data: reading them, and writing each row back with its answer.

Nothing is inferred from a text file's values, so an id such as 007 comes out as it went in.
"""

import codecs
import io
import json
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import pyarrow as pa
import ray.data
from pyarrow import csv, fs, parquet
from ray.data.block import BlockAccessor
from ray.data.datasource import BlockBasedFileDatasink, FileBasedDatasource, Partitioning

from ._frames import column_named
from .errors import Error, InvalidArgumentError
from .retrieval import shortest

Answer = dict[str, Any]
# Of the rows' texts, and their cells of the other column.
Answering = Callable[[list[Any], list[Any]], Iterable[Answer | Error]]

# The actors hold every CPU, and these tasks are brief.
_NO_CPU = {"num_cpus": 0}
_FILES: dict[str, Any] = {"min_rows_per_file": 100_000}
# Read at a time. It is above the longest row: a text may have 16 MiB.
_READ_BYTES = 64 << 20
_FORMULA = re.compile(r"[\t\r]|(?!-[\d.]+(?:e[+-]?\d+)?$)\s*[=+\-@＝＋－＠]")


def _json(value: object) -> str:
    """An embedding is an array."""
    return json.dumps(value, ensure_ascii=False, default=shortest)


def _check_free(keys: Sequence[str], names: Sequence[str]) -> None:
    if taken := [key for key in keys if key in names]:
        raise InvalidArgumentError(f"the input already has {', '.join(taken)}, where answers go")


@dataclass(frozen=True)
class Columns:
    """What a job reads of a row, and what it copies."""

    text: str
    # With each row's day, second text or query, and the argument that named it.
    other: str | None = None
    argument: str = "today_column"
    kept: Sequence[str] | None = None  # None means all. Otherwise nothing else of a row is written.

    def other_among(self, names: Sequence[str]) -> str | None:
        return None if self.other is None else column_named(self.other, names, self.argument)


class _Source(FileBasedDatasource):  # type: ignore[misc]
    """Ray's own readers start tasks that each wait for a whole CPU, which never comes free."""

    def __init__(self, kind: "Format", files: list[str], filesystem: fs.FileSystem) -> None:
        super().__init__(files, filesystem=filesystem, partitioning=kind.partitioning)
        self._kind = kind

    def _open_input_source(self, filesystem: fs.FileSystem, path: str, **_: Any) -> pa.NativeFile:
        return self._kind.open(filesystem, path)

    def _read_stream(self, file: pa.NativeFile, path: str) -> Iterator[pa.Table]:
        try:
            yield from self._kind.tables(file)
        except pa.ArrowInvalid as error:
            raise InvalidArgumentError(f"cannot read {path}: {error}") from None


class Format(ABC):
    # Folders such as day=7 become columns.
    partitioning: Partitioning | None = Partitioning("hive")
    # Of the answers' columns that are not text.
    types: ClassVar[Mapping[str, pa.DataType]] = {}

    def read(self, files: list[str], filesystem: fs.FileSystem, blocks: int) -> ray.data.Dataset:
        source = _Source(self, files, filesystem)
        return ray.data.read_datasource(source, override_num_blocks=blocks, **_NO_CPU)

    def open(self, filesystem: fs.FileSystem, path: str) -> pa.NativeFile:
        return filesystem.open_input_stream(path)

    @abstractmethod
    def tables(self, file: pa.NativeFile) -> Iterator[pa.Table]: ...

    @abstractmethod
    def write(self, rows: ray.data.Dataset, folder: str, **options: Any) -> None: ...

    def answered(
        self, rows: pa.Table, columns: Columns, keys: Sequence[str], answering: Answering
    ) -> pa.Table:
        """With a column for each of `keys`, the last being for errors."""
        names = rows.column_names
        texts, other = rows[column_named(columns.text, names)], columns.other_among(names)
        others = [None] * len(texts) if other is None else rows[other].to_pylist()
        if columns.kept is not None:
            kept = {
                name: rows[name] for name in (column_named(n, names, "keep") for n in columns.kept)
            }
            rows = pa.table(kept)  # Also without metadata, which may tell of the other columns.
        elif pa.types.is_nested(texts.type):  # Lists of turns.
            keys = ["text", *keys]
        _check_free(keys, rows.column_names)
        outcomes = answering(texts.to_pylist(), others)
        answers = [{keys[-1]: str(one)} if isinstance(one, Error) else one for one in outcomes]
        for key in keys:
            cells = [answer.get(key) for answer in answers]
            if key not in self.types:
                cells = [v if v is None or isinstance(v, str) else _json(v) for v in cells]
            array = pa.array(cells, self.types.get(key, pa.string()))
            rows = rows.append_column(key, array) if rows.num_columns else pa.table({key: array})
        return rows


class Parquet(Format):
    types = {"embedding": pa.list_(pa.float32()), "score": pa.float64(), "tokens_cut": pa.int64()}

    def open(self, filesystem: fs.FileSystem, path: str) -> pa.NativeFile:
        return filesystem.open_input_file(path)

    def tables(self, file: pa.NativeFile) -> Iterator[pa.Table]:
        return map(pa.table, parquet.ParquetFile(file).iter_batches(use_threads=False))

    def write(self, rows: ray.data.Dataset, folder: str, **options: Any) -> None:
        rows.write_parquet(folder, ray_remote_args=_NO_CPU, **_FILES, **options)


class Csv(Format):
    def __init__(self, separator: str) -> None:
        self._separator = separator

    def tables(self, file: pa.NativeFile) -> Iterator[pa.Table]:
        batches = csv.open_csv(
            file,
            csv.ReadOptions(block_size=_READ_BYTES, use_threads=False),
            csv.ParseOptions(delimiter=self._separator, newlines_in_values=True),
            csv.ConvertOptions(default_column_type=pa.string()),
        )
        return map(pa.table, batches)

    def answered(
        self, rows: pa.Table, columns: Columns, keys: Sequence[str], answering: Answering
    ) -> pa.Table:
        """No cell becomes a formula in a spreadsheet."""

        def inert(cell: str | None) -> str | None:
            return f"'{cell}" if cell and _FORMULA.match(cell) else cell

        rows = super().answered(rows, columns, keys, answering)
        cells = [pa.array(map(inert, one.to_pylist()), pa.string()) for one in rows.columns]
        return pa.table(cells, names=[inert(name) for name in rows.column_names])

    def write(self, rows: ray.data.Dataset, folder: str, **options: Any) -> None:
        rows.write_csv(folder, ray_remote_args=_NO_CPU, **_FILES, **options)


class _LinesSink(BlockBasedFileDatasink):  # type: ignore[misc]
    def write_block_to_file(self, block: BlockAccessor, file: pa.NativeFile) -> None:
        for line in block.to_arrow()["line"].to_pylist():
            file.write(line + b"\n")


@dataclass
class _Line:
    copied: bytes  # A JSON object.
    text: object
    other: object


class JsonLines(Format):
    """Rows travel as lines and are parsed one by one, so that a damaged line harms no other."""

    partitioning = None

    def tables(self, file: pa.NativeFile) -> Iterator[pa.Table]:
        stream = io.BufferedReader(file)
        while lines := stream.readlines(_READ_BYTES):
            lines[0] = lines[0].removeprefix(codecs.BOM_UTF8)
            yield pa.table({"line": [line.rstrip() for line in lines]})

    def answered(
        self, rows: pa.Table, columns: Columns, keys: Sequence[str], answering: Answering
    ) -> pa.Table:
        def dumped(members: Answer) -> bytes:
            return _json(members).encode(errors="backslashreplace")

        def read(line: bytes) -> _Line | Answer:
            """Or else all that is written for a line that cannot be used."""
            try:
                row = json.loads(line)
                if not isinstance(row, dict):
                    raise ValueError("it is not an object")
                names = list(row)
                text, other = row[column_named(columns.text, names)], columns.other_among(names)
                if columns.kept is None:
                    _check_free(["text", *keys] if isinstance(text, list) else keys, names)
                else:
                    # A row may lack a field that others have.
                    wanted = {name.casefold() for name in columns.kept}
                    kept = [name for name in names if name.strip().casefold() in wanted]
                    line = dumped({name: row[name] for name in kept})
                return _Line(line, text, None if other is None else row[other])
            except (ValueError, RecursionError) as error:
                if columns.kept is not None:  # The error may quote the line.
                    return {keys[-1]: "cannot use the line: it is no JSON object with a text"}
                raw = line.decode(errors="backslashreplace")
                return {"line": raw, keys[-1]: f"cannot use the line: {error}"}

        def extended(line: _Line | Answer) -> bytes:
            if not isinstance(line, _Line):
                return dumped(line)
            outcome = next(outcomes)
            more = dumped({keys[-1]: str(outcome)} if isinstance(outcome, Error) else outcome)
            return more if line.copied == b"{}" else line.copied[:-1] + b", " + more[1:]

        lines = [read(line) for line in rows["line"].to_pylist() if line]
        usable = [line for line in lines if isinstance(line, _Line)]
        outcomes = iter(answering([one.text for one in usable], [one.other for one in usable]))
        return pa.table({"line": pa.array(map(extended, lines), pa.binary())})

    def write(self, rows: ray.data.Dataset, folder: str, **options: Any) -> None:
        sink = _LinesSink(folder, file_format="jsonl", **_FILES, **options)
        rows.write_datasink(sink, ray_remote_args=_NO_CPU)


FORMATS: dict[str, Format] = {
    "parquet": Parquet(),
    "csv": Csv(","),
    "tsv": Csv("\t"),
    "jsonl": JsonLines(),
}
