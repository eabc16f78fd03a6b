"""Written tasks as rows for `xiyi eval`, each with its own schema, or as general texts."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from .rows import ClassRow, Label, Source
from .wordings import yes_for
from .written import Found, Tree, lines_of, read_labels, read_marked, read_written, tasks_of

Json = dict[str, Any]

CATCH_ALL = "(none)"
# src/service/quality/general_texts.cc looks for this name.
NO_CLASS = Label(("其他",))
TEXTS_A_LABEL = 4
TEXTS_OF_NO_CLASS = 32
LONGEST_TEXT = 36


def schema_of(trees: dict[str, Tree]) -> Json:
    return {name: schema_of(tree.children) or None for name, tree in trees.items()}


def append_spans(level: list[Found], parent: int | None, spans: list[Json]) -> list[Json]:
    for found in level:
        start, end = found.span
        name = found.tree.label.names[0]
        spans.append({"type": name, "start": start, "end": end, "parent": parent})
        append_spans(found.children, len(spans) - 1, spans)
    return spans


def class_rows(task: list[ClassRow]) -> Iterator[Json]:
    classes = task[0].classes
    labels: list[Json] = [
        {"name": label.names[0], "description": "、".join(label.examples)} for label in classes
    ]
    for entry in labels if task[0].subject else ():
        entry["subject"] = task[0].subject[0]
    if len(classes) == 1:
        labels = [{"name": yes_for(classes[0].names[0]), "description": classes[0].names[0]}]
    names = {label: entry["name"] for label, entry in zip(classes, labels, strict=True)}
    if not task[0].multi and any(not row.true for row in task):
        labels.append({"name": CATCH_ALL, "catch_all": True})
    for row in task:
        true = [names[label] for label in row.true]
        answer = {"labels": true} if row.multi else {"label": true[0] if true else CATCH_ALL}
        yield {"text": row.text, **answer, "schema": {"labels": labels, "multi": row.multi}}


def labelled_rows(path: Path) -> Iterator[Json]:
    for rows in read_written(path).class_tasks:
        yield from class_rows(rows)
    for task in tasks_of(path):
        if roots := read_labels(task.get("labels", [])):
            for line in lines_of(task["rows"]):
                text, found = read_marked(line, roots)
                spans = append_spans(found, None, [])
                yield {"text": text, "spans": spans, "schema": schema_of(roots)}


def general_texts(sources: Sequence[Source]) -> Iterator[str]:
    """The lines of assets/general_texts.tsv: a label's wording, then short texts that have it."""
    filed: dict[str, tuple[Label, dict[str, None]]] = {}

    def add(label: Label, text: str) -> None:
        if len(text) <= LONGEST_TEXT and text.isprintable():
            filed.setdefault(label.names[0], (label, {}))[1][text] = None

    for source in sources:
        for span_row in (row for task in source.span_tasks for row in task):
            for label in span_row.spans:
                add(label, span_row.text)
        for class_row in (row for task in source.class_tasks for row in task):
            for label in class_row.true or [NO_CLASS]:
                add(label, class_row.text)
    for _, (label, texts) in sorted(filed.items()):
        # Spread over all that there are, since neighbours are of one trade.
        count = TEXTS_OF_NO_CLASS if label.names[0] == NO_CLASS.names[0] else TEXTS_A_LABEL
        chosen = list(texts)[:: max(1, len(texts) // count)][:count]
        if len(chosen) == count:
            yield "\t".join(["、".join(label.names + label.examples), *chosen])
