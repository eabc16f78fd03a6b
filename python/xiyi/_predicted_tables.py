"""A Predictor's answers as further columns of a pandas frame or an Arrow table."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar, Unpack

from ._arguments import Pair, fields_of
from ._columns import Names
from ._frames import Column, Frame, required_frame, text_columns, texts_in
from ._predicting import (
    Job,
    Predicting,
    PredictOptions,
    read_classes,
    read_embedding,
    read_entities,
    read_score,
)
from ._rows import check_one_query
from .errors import Error
from .results import Analysis
from .retrieval import EmbedOptions, ScoreOptions

Table = TypeVar("Table")


class _Cell(NamedTuple):
    suffix: str  # After the name of the first column.
    kind: type
    depth: int
    of: Callable[[Any], object]


def _of_results(suffix: str, kind: type, attribute: str, *, listed: bool) -> _Cell:
    def cell(analysis: Analysis) -> object:
        values = [getattr(result, attribute) for result in analysis]
        return values if listed else next(iter(values), None)

    return _Cell(suffix, kind, int(listed), cell)


def _inputs(
    table: Any, column: Any, other: Any = None, argument: str = ""
) -> tuple[Frame, list[Any]]:
    frame = required_frame(table)
    texts = texts_in(frame, text_columns(frame, column))
    return frame, texts if other is None else list(map(Pair, texts, frame.cells(other, argument)))


def _extended(frame: Frame, outcomes: Iterable[Any], name: str, cells: Sequence[_Cell]) -> Any:
    names = Names(frame.names)
    name = names.claim(name, [cell.suffix for cell in cells])
    columns = [Column(name + cell.suffix, cell.kind, cell.depth) for cell in cells]
    cuts, errors = Column(names.claim("tokens_cut"), int), Column(names.claim("error"))
    for outcome in outcomes:
        failed = isinstance(outcome, Error)
        for column, cell in zip(columns, cells, strict=True):
            column.cells.append(None if failed else cell.of(outcome))
        cuts.cells.append(None if failed else outcome.tokens_cut)
        errors.cells.append(str(outcome) if failed else None)
    return frame.extended([*columns, cuts, errors])


class PredictedTables(Predicting):
    """Each method returns a new table of the same kind, with the columns of `table`, its answers,
    "tokens_cut" and "error". `column` holds the texts; the cells of a list of columns are joined by
    line breaks. A row that fails has only its error.
    """

    def classify_table(
        self,
        table: Table,
        *,
        column: Hashable | list[Any] = "text",
        pair_column: Hashable | None = None,
        **options: Unpack[PredictOptions],
    ) -> Table:
        """Adds "label" and "label confidence", which are lists if a row can have several."""
        frame, texts = _inputs(table, column, pair_column, "pair_column")
        outcomes = self._predict(Job.CLASSIFY, read_classes, texts, fields_of(options))
        several = self.info.scoring != "softmax" and len(self.info.labels) > 1
        listed = several or (options.get("top") or 1) > 1
        cells = [
            _of_results("", str, "type", listed=listed),
            _of_results(" confidence", float, "confidence", listed=listed),
        ]
        extended: Table = _extended(frame, outcomes, "label", cells)
        return extended

    def extract_table(
        self,
        table: Table,
        *,
        column: Hashable | list[Any] = "text",
        **options: Unpack[PredictOptions],
    ) -> Table:
        """Adds lists that are in step: "entity", "entity_type" and "entity_confidence"."""
        frame, texts = _inputs(table, column)
        outcomes = self._predict(Job.EXTRACT, read_entities, texts, fields_of(options))
        cells = [
            _of_results("", str, "text", listed=True),
            _of_results("_type", str, "type", listed=True),
            _of_results("_confidence", float, "confidence", listed=True),
        ]
        extended: Table = _extended(frame, outcomes, "entity", cells)
        return extended

    def embed_table(
        self,
        table: Table,
        *,
        column: Hashable | list[Any] = "text",
        **options: Unpack[EmbedOptions],
    ) -> Table:
        """Adds "embedding", of float32 vectors."""
        import numpy

        frame, texts = _inputs(table, column)
        outcomes = self._predict(Job.EMBED, read_embedding, texts, fields_of(options))
        cell = _Cell("", numpy.float32, 1, attrgetter("embedding"))
        extended: Table = _extended(frame, outcomes, "embedding", [cell])
        return extended

    def rerank_table(
        self,
        table: Table,
        query: str | None = None,
        *,
        column: Hashable | list[Any] = "text",
        query_column: Hashable | None = None,
        **options: Unpack[ScoreOptions],
    ) -> Table:
        """Adds "score", for `query` or for each row's own in `query_column`. No row is moved."""
        check_one_query(query, query_column, options)
        frame, texts = _inputs(table, column, query_column, "query_column")
        pairs = texts if query is None else [Pair(text, query) for text in texts]
        outcomes = self._predict(Job.RERANK, read_score, pairs, fields_of(options))
        cell = _Cell("", float, 0, attrgetter("score"))
        extended: Table = _extended(frame, outcomes, "score", [cell])
        return extended
