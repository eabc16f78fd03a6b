"""Reads rows with offsets, from JSON Lines. docs/training.md gives the formats."""

import json
import re
from pathlib import Path
from typing import Any

from .rows import ClassRow, DataError, Label, Parent, Source, Span, SpanRow


def read_json(path: Path) -> dict[str, Any]:
    contents: dict[str, Any] = json.loads(path.read_bytes()) if path.exists() else {}
    return contents


def ancestors_of(row: dict[str, Any], children: list[Span]) -> tuple[Parent, ...]:
    """A prefix gives no place, so its parent is the occurrence nearest to the children."""
    if "ancestors" in row:
        return tuple(
            Parent(Label((entry["label"],)), entry["text"], entry["span"] and tuple(entry["span"]))
            for entry in row["ancestors"]
        )
    name, _, words = row.get("prefix", "").partition(": ")
    if not name:
        return ()
    places = [match.span() for match in re.finditer(re.escape(words), row["text"]) if words]
    place = min(places, key=lambda p: sum(abs(p[0] - s) for s, _ in children), default=None)
    return (Parent(Label((name,)), words, place),)


class TableReader:
    def __init__(self, path: Path) -> None:
        self.labels = {
            name: Label(tuple(dict.fromkeys([name, *synonyms])))
            for name, synonyms in read_json(path.with_suffix(".labels.json")).items()
        }
        self.classes = {
            key: Label(tuple(entry["names"]), group=entry.get("group", ""))
            for key, entry in read_json(path.with_suffix(".classes.json")).items()
        }
        self.closed_set = tuple(self.labels.values() or self.classes.values())
        self.span_rows: list[SpanRow] = []
        self.class_rows: list[ClassRow] = []
        self.class_tasks: list[list[ClassRow]] = []

    def read(self, row: dict[str, Any]) -> None:
        if "labels" in row:
            self.span_rows.append(self.span_row(row))
        elif "rows" in row:
            self.class_tasks.append(self.whole_task(row))
        elif "choices" in row:
            choices, true = (tuple(Label((n,)) for n in row[key]) for key in ("choices", "classes"))
            self.class_rows.append(ClassRow(row["text"], choices, true, len(true) > 1))
        else:
            true = tuple(self.classes[key] for key in row["classes"])
            self.class_rows.append(ClassRow(row["text"], self.closed_set, true, len(true) > 1))

    def span_row(self, row: dict[str, Any]) -> SpanRow:
        text = row["text"]
        spans = {
            self.labels[name] if self.labels else Label((name,)): [(s, e) for s, e in found or ()]
            for name, found in row["labels"].items()
        }
        unknown = tuple(
            label
            for label, found in zip(spans, row["labels"].values(), strict=True)
            if found is None
        )
        if not all(0 <= s < e <= len(text) for found in spans.values() for s, e in found):
            raise ValueError("a span lies outside the text")
        present = {label: found for label, found in spans.items() if found}
        ancestors = ancestors_of(row, [span for found in present.values() for span in found])
        return SpanRow(text, self.closed_set or tuple(spans), present, ancestors, unknown)

    @staticmethod
    def whole_task(task: dict[str, Any]) -> list[ClassRow]:
        classes = {name: Label((name,), tuple(covers)) for name, covers in task["classes"].items()}
        return [
            ClassRow(text, tuple(classes.values()), (classes[name],) if name else ())
            for text, name in task["rows"]
        ]


def read_table(path: Path) -> Source:
    place = str(path)
    try:
        reader = TableReader(path)
        for number, line in enumerate(path.read_bytes().splitlines(), 1):
            place = f"{path}, line {number}"
            if line.strip():
                reader.read(json.loads(line))
    except KeyError as key:
        raise DataError(f"{place}: {key} is missing, or is not a listed label") from key
    except (AttributeError, TypeError, ValueError) as fault:
        raise DataError(f"{place}: {fault}") from fault
    span_tasks = [reader.span_rows] if reader.span_rows else []
    class_tasks = [reader.class_rows] if reader.class_rows else []
    return Source(path.stem, span_tasks, class_tasks + reader.class_tasks)
