"""The columns that a question adds to a table. They follow from its task and options alone, and a
classification's are named as in the command's workbook (src/service/report/columns.h).
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, TypeAlias

from ._frames import Column, folded
from .results import Analysis, Result
from .task import Task

_Label: TypeAlias = Mapping[str, Any]
_Cell: TypeAlias = Callable[[Analysis], object]


# What a lone question is called if nobody has named it. Examples have their classes there too.
UNNAMED = "label"


def _levels(labels: Sequence[_Label]) -> int:
    return max((1 + _levels(label["children"]) for label in labels), default=0)


def class_suffixes(question: str, task: Task) -> list[str]:
    """What follows a classification's name in the column of each level, and of its confidence."""
    deeper = (f" {level}" for level in range(2, _levels(task.to_dict()["labels"]) + 1))
    return ["", *deeper, " 置信度" if re.search("[\u4000-\u9fff]", question) else " confidence"]


class Names:
    """Gives each new column a name that no other has, in any letter case."""

    def __init__(self, existing: Iterable[Any]) -> None:
        # Under several rows of headers, a new column's name stands in the first.
        self._taken = {folded(one[0] if isinstance(one, tuple) else one) for one in existing}

    def claim(self, wanted: str, suffixes: Sequence[str] = ("",)) -> str:
        """The first of NAME, NAME_2 and so on that is free with each of `suffixes` after it."""
        name, number = wanted, 1
        while any(folded(name + suffix) in self._taken for suffix in suffixes):
            number += 1
            name = f"{wanted}_{number}"
        self._taken.update(folded(name + suffix) for suffix in suffixes)
        return name


def _paths(results: Sequence[Result]) -> Iterator[tuple[list[str], float]]:
    """Each class that has no chosen subclass, from the top down, with its whole confidence."""
    for result in results:
        for below, confidence in _paths(result.children) if result.children else [([], 1.0)]:
            yield [result.type, *below], result.confidence * confidence


def _class_cell(level: int | None, many: bool, analysis: Analysis) -> object:
    """The classes at `level`, or for None their confidence."""
    cells = [
        round(confidence, 4) if level is None else path[level] if level < len(path) else None
        for path, confidence in _paths(analysis)
    ]
    return cells if many else next(iter(cells), None)


def _value(span: Result) -> str | None:
    ends = (end for end in (span.value, span.value_end) if end is not None)
    return "~".join(end if isinstance(end, str) else f"{end:f}" for end in ends) or None


def _span_cell(path: Sequence[str], detail: str, spans: Sequence[Result]) -> list[Any]:
    """Has an entry for each span of the top label, so that all columns below it stay in step."""
    own = [span for span in spans if span.type == path[0]]
    if len(path) > 1:
        return [_span_cell(path[1:], detail, span.children) for span in own]
    return [_value(span) if detail == "value" else getattr(span, detail) for span in own]


def _provenance_cell(key: str, analysis: Analysis) -> object:
    if key == "nearest":
        return json.dumps([one.to_dict() for one in analysis.nearest], ensure_ascii=False)
    return getattr(analysis, key)


class AnswerColumns:
    """One question's."""

    def __init__(
        self,
        question: str,
        task: Task,
        options: Mapping[str, Any],
        provenance: Sequence[str],
        names: Names,
    ) -> None:
        self.columns: list[Column] = []
        self._cells: list[_Cell] = []
        self._names = names
        schema = task.to_dict()
        if schema["kind"] == "classify":
            many = schema["multi"] or options.get("top", 1) > 1
            *levels, confidence = suffixes = class_suffixes(question, task)
            name = names.claim(question, suffixes)
            for level, suffix in enumerate(levels):
                self._add(name + suffix, partial(_class_cell, level, many), many)
            self._add(name + confidence, partial(_class_cell, None, many), many, float)
        else:
            self._conversation = bool(options.get("conversation") or options.get("speaker"))
            self._add_spans(schema["labels"], [], "")
        for key in provenance:
            name = names.claim(key if question == UNNAMED else f"{question} {key}")
            self._add(name, partial(_provenance_cell, key), 0)

    def append(self, analysis: Analysis | None) -> None:
        """None is a row that failed."""
        for column, cell in zip(self.columns, self._cells, strict=True):
            column.cells.append(None if analysis is None else cell(analysis))

    def _add(self, name: str, cell: _Cell, depth: int, kind: type[str] | type[float] = str) -> None:
        self.columns.append(Column(name, kind, depth))
        self._cells.append(cell)

    def _add_spans(self, labels: Sequence[_Label], above: list[str], prefix: str) -> None:
        for label in labels:
            path, kind = [*above, label["name"]], label.get("type", "text")
            shown = {
                # In a conversation, any label may find 我 and have a name for its value.
                "value": kind != "text" or self._conversation,
                "currency": kind == "amount",
                "speaker": self._conversation,
                "time": self._conversation,
            }
            details = {"": "text"} | {f"_{key}": key for key, wanted in shown.items() if wanted}
            name = self._names.claim(prefix + label["name"], list(details))
            for suffix, detail in details.items():
                self._add(name + suffix, partial(_span_cell, path, detail), len(path))
            self._add_spans(label["children"], path, f"{name}.")
