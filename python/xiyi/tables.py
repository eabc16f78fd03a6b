"""The analysis of a pandas frame or an Arrow table, which an Analyzer and a Client both have."""

import asyncio
import itertools
import threading
import time
from abc import abstractmethod
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias, TypeVar, Unpack

from ._arguments import fields_of, only
from ._columns import UNNAMED, AnswerColumns, Names, class_suffixes
from ._form import form_of
from ._frames import Column, Frame, folded, frame_of, required_frame, text_columns, texts_in
from ._methods import AnalysisMethods, Fields, Options, _compiled
from ._rows import by_day, provenance_keys, with_one_day
from .errors import CancelledError, Error, InvalidArgumentError
from .examples import _LABEL_COLUMNS, _TEXT_COLUMNS, Examples, _column, _label, with_examples
from .results import Analysis
from .task import Schema, Task

Table = TypeVar("Table")
AnyTask: TypeAlias = Task | Schema | type

_CLASS_SEPARATOR = "；"


@dataclass
class _Call:
    """All rows go through it. Only a named task has several questions."""

    task: Task | str
    questions: dict[str, Task]  # By the name of their columns, in the order of their answers.
    fields: Fields


def _asked(task: Any, tasks: Any) -> Mapping[Any, Any]:
    """By name, which a lone task lacks."""
    if (task is None) == (not tasks):
        raise InvalidArgumentError("give either a task, or tasks={name: task}")
    if isinstance(task, Mapping) and any(isinstance(one, Task | type) for one in task.values()):
        tasks = task  # It cannot be a schema.
    if not tasks:
        return {None: task}
    if not isinstance(tasks, Mapping) or not all(name and isinstance(name, str) for name in tasks):
        raise InvalidArgumentError("tasks must map names to tasks")
    return tasks


def _classes_of(levels: Sequence[Any], multi: bool) -> object:
    """An example's label, from its cell for each level."""
    if levels[0] is None or not any(levels[1:]):
        return levels[0]
    lists = [
        cell if isinstance(cell, list) else str(cell).split(_CLASS_SEPARATOR) if multi else [cell]
        for cell in map(_label, levels)
        if cell is not None
    ]
    return [">".join(map(str, filter(None, path))) for path in itertools.zip_longest(*lists)]


def _examples_in(frame: Frame, columns: Sequence[Any], label: str, task: Task) -> Examples:
    """Its classes are in the column `label`, and their subclasses in those that are named after."""
    present = set(map(folded, frame.names))
    if not present.issuperset(map(folded, columns)):
        if (usual := _column(frame.names, None, _TEXT_COLUMNS)) is None:
            raise InvalidArgumentError(f"the examples have no {columns} among {frame.names}")
        columns = [usual]
    levels = (label + suffix for suffix in class_suffixes(label, task)[:-1])
    cells = map(frame.cells, itertools.takewhile(lambda name: folded(name) in present, levels))
    multi = task.to_dict()["multi"]
    labels = [_classes_of(row, multi) for row in zip(*cells, strict=True)]
    marks = frame.cells("model_labelled") if "model_labelled" in present else [None] * len(labels)
    return Examples(
        {"text": only([text]), "label": classes, "model_labelled": mark}
        for text, classes, mark in zip(texts_in(frame, columns), labels, marks, strict=True)
        if classes is not None or not isinstance(text, Error)
    )


def _share_examples(calls: Sequence[_Call], columns: Sequence[Any], names: Names) -> None:
    """A table gives each classification the column that its answers would be written to."""
    given = calls[0].fields
    count = sum(len(call.questions) for call in calls)
    frame = frame_of(given.get("examples"))
    if count > 1 and ("save_examples" in given or ("examples" in given and frame is None)):
        raise InvalidArgumentError(
            f"there are {count} questions, so examples must be a table with a column for each, "
            "and cannot be saved; or make each a named task"
        )
    if frame is None:
        return
    classifying = [
        (call, name, task)
        for call in calls
        for name, task in call.questions.items()
        if task._native.classifies()
    ]
    taught: dict[int, Examples] = {}
    for call, name, task in classifying:
        usual = _LABEL_COLUMNS if len(classifying) == 1 else ()
        written = names.claim(name, class_suffixes(name, task))
        label = _column(frame.names, None, (folded(written), folded(name), *usual))
        if label is not None:
            taught[id(call)] = _examples_in(frame, columns, str(label).strip(), task)
    if not taught and count > 1:
        raise InvalidArgumentError(
            f"none of the examples' columns {frame.names} is named after a classification: "
            f"{[name for _, name, _ in classifying]}"
        )
    for call in calls if taught else ():
        if id(call) in taught:
            call.fields = given | {"examples": taught[id(call)]}
        else:
            call.fields = {key: given[key] for key in given.keys() - {"examples", "nearest"}}


class TableMethods(AnalysisMethods):
    @abstractmethod
    def _questions(self, description: str, fields: Fields) -> dict[str, Task]:
        """What it stands for, by the names of their answers. A lone question's is not used."""

    @abstractmethod
    def _check(self, task: Task | str, fields: Fields) -> None:
        """Raises if no text could run so."""

    def _own_settings(self) -> Mapping[str, Any]:
        return {}

    def extract_table(
        self,
        table: Table,
        task: AnyTask | None = None,
        *,
        tasks: Mapping[str, AnyTask] | None = None,
        column: Hashable | list[Any] = "text",
        today_column: Hashable | None = None,
        **options: Unpack[Options],
    ) -> Table:
        """A new pandas DataFrame or pyarrow Table, with the columns of `table` and then answers.

        `task` is as for `extract`. In its place, `tasks` maps names for their columns to several.
        `column` holds the texts; the cells of a list of columns are joined by line breaks.
        `today_column` holds the day from which each row's relative dates count.

        A classification T adds "T", "T 2" and so on for its levels, and its confidence. Each label
        of an extraction adds lists of its spans. A row that fails has only its "error".
        """
        return self._table(table, task, tasks, column, today_column, options, threading.Event())

    async def aextract_table(
        self,
        table: Table,
        task: AnyTask | None = None,
        *,
        tasks: Mapping[str, AnyTask] | None = None,
        column: Hashable | list[Any] = "text",
        today_column: Hashable | None = None,
        **options: Unpack[Options],
    ) -> Table:
        """On a thread, since converting a large table would hold up the event loop."""
        left = threading.Event()
        try:
            return await asyncio.to_thread(
                self._table, table, task, tasks, column, today_column, options, left
            )
        finally:
            left.set()

    def _calls(self, name: str | None, task: Any, fields: Fields) -> Iterator[_Call]:
        timing = {key: fields[key] for key in fields.keys() & {"timeout_ms", "priority"}}
        # An empty text costs nothing, and its answer has a reading unless the task is a name.
        named = isinstance(task, str) and not self.extract("", task, ask_below=0, **timing).reading
        if isinstance(task, type):
            questions = form_of(task).questions
        elif isinstance(compiled := _compiled(task), Task):
            questions = {UNNAMED: compiled}
        else:
            questions = self._questions(compiled, timing)
        if len(questions) == 1 and (name is not None or isinstance(task, str)):
            (lone,) = questions.values()
            questions = {name or (task if named else UNNAMED): lone}
        elif name is not None:
            cut = len(task) + 1 if named else 0  # A named task's are NAME/QUESTION.
            questions = {f"{name}/{title[cut:]}": one for title, one in questions.items()}
        if named:
            yield _Call(task, questions, fields)
        else:
            yield from (_Call(one, {title: one}, fields) for title, one in questions.items())

    def _table(
        self,
        table: Table,
        task: AnyTask | None,
        tasks: Mapping[str, AnyTask] | None,
        column: Any,
        today_column: Any,
        options: Options,
        left: threading.Event,
    ) -> Table:
        began = time.monotonic()
        frame = required_frame(table)
        asked = _asked(task, tasks)
        columns = text_columns(frame, column)
        texts = texts_in(frame, columns)
        days = [None] * len(texts)
        if today_column is not None:
            days = frame.cells(today_column, "today_column")

        fields = fields_of(with_one_day(fields_of(options), today_column))
        calls = [call for name, own in asked.items() for call in self._calls(name, own, fields)]
        _share_examples(calls, columns, Names(frame.names))
        for call in calls:
            call.fields = with_examples(call.fields)
            self._check(call.task, call.fields)

        def analyze(call: _Call, some: list[Any], **day: str) -> Iterator[Analysis | Error]:
            own: Any = call.fields | day
            if "timeout_ms" in own:  # It is for the whole table.
                spent = int(1000 * (time.monotonic() - began))
                own["timeout_ms"] = max(1, own["timeout_ms"] - spent)
            with closing(self._extract(some, call.task, own)) as outcomes:
                for outcome in outcomes:
                    if left.is_set():
                        raise CancelledError("the caller has left")
                    yield outcome

        names, added = Names(frame.names), list[Column]()
        errors = Column(names.claim("error"), cells=[None] * len(texts))
        for call in calls:
            provenance = provenance_keys(call.fields, self._own_settings())
            each = [
                AnswerColumns(title, question, call.fields, provenance, names)
                for title, question in call.questions.items()
            ]
            for row, outcome in enumerate(by_day(partial(analyze, call), texts, days)):
                answers: Sequence[Analysis | None] = [None] * len(each)
                if isinstance(outcome, Error):
                    errors.cells[row] = errors.cells[row] or str(outcome)
                else:
                    answers = list(outcome.tasks.values()) or [outcome]
                for answer_columns, answer in zip(each, answers, strict=True):
                    answer_columns.append(answer)
            added += (one for answer_columns in each for one in answer_columns.columns)
        extended: Table = frame.extended([*added, errors])
        return extended
