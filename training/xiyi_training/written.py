"""Reads tasks written as TOML with inline marks. data/README.md gives the format."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from .rows import ClassRow, DataError, Label, Parent, Source, Span, SpanRow

MARKUP = re.compile(r"\{([^{}|]+)\||[{}]")
NO_CLASS = "-"


@dataclass(eq=False)
class Mark:
    name: str
    tags: set[str]
    start: int
    end: int = 0
    enclosing: list["Mark"] = field(default_factory=list)


@dataclass
class Tree:
    label: Label
    children: dict[str, "Tree"] = field(default_factory=dict)


@dataclass
class Found:
    tree: Tree
    span: Span
    children: list["Found"]


def split_names(names: str, separator: str = "|") -> tuple[str, ...]:
    return tuple(name.strip() for name in names.split(separator) if name.strip())


def read_labels(lines: list[str]) -> dict[str, Tree]:
    roots: dict[str, Tree] = {}
    for line in lines:
        *path, own = line.split(" > ")
        siblings = roots
        for name in path:
            if name not in siblings:
                raise DataError(f"the parent of {line} is not listed before it")
            siblings = siblings[name].children
        names = split_names(own)
        if not names or names[0] in siblings:
            raise DataError(f"the label {line} is empty or listed twice")
        siblings[names[0]] = Tree(Label(names))
    return roots


def strip_marks(row: str) -> tuple[str, list[Mark]]:
    row = row.replace("\\n", "\n")
    text, position = "", 0
    marks: list[Mark] = []
    unclosed: list[Mark] = []
    for match in MARKUP.finditer(row):
        text += row[position : match.start()]
        position = match.end()
        if match[1]:
            name, *tags = match[1].split("#")
            marks.append(Mark(name, set(tags), len(text), enclosing=unclosed.copy()))
            unclosed.append(marks[-1])
        elif match[0] == "}" and unclosed:
            mark = unclosed.pop()
            mark.end = len(text)
            if not text[mark.start :] or text[mark.start :] != text[mark.start :].strip():
                raise DataError(f"{mark.name} is empty or has a space at its edge")
        else:
            raise DataError("a brace belongs to no mark")
    if unclosed:
        raise DataError(f"{unclosed[-1].name} is not closed")
    return text + row[position:], marks


def belongs_to(child: Mark, parent: Mark) -> bool:
    return bool(child.tags & parent.tags) or (not child.tags and parent in child.enclosing)


def read_marked(row: str, roots: dict[str, Tree]) -> tuple[str, list[Found]]:
    text, marks = strip_marks(row)
    unplaced = set(marks)

    def place(trees: dict[str, Tree], owner: Mark | None) -> list[Found]:
        level = [
            mark
            for mark in marks
            if mark.name in trees and mark is not owner and (not owner or belongs_to(mark, owner))
        ]
        unplaced.difference_update(level)
        return [
            Found(trees[mark.name], (mark.start, mark.end), place(trees[mark.name].children, mark))
            for mark in level
        ]

    found = place(roots, None)
    if unplaced:
        name = min(mark.name for mark in unplaced)
        raise DataError(f"{name} is not a label, or is a child that is tied to no parent")
    return text, found


def rows_of(
    text: str, level: list[Found], trees: dict[str, Tree], ancestors: tuple[Parent, ...] = ()
) -> list[SpanRow]:
    """The level's row, then those of the spans whose labels have children."""
    rows = [SpanRow(text, tuple(tree.label for tree in trees.values()), {}, ancestors)]
    for found in level:
        rows[0].spans.setdefault(found.tree.label, []).append(found.span)
        if found.tree.children:
            owner = Parent(found.tree.label, text[slice(*found.span)], found.span)
            rows += rows_of(text, found.children, found.tree.children, (*ancestors, owner))
    return rows


def read_classes(lines: list[str]) -> dict[str, Label]:
    classes = {}
    for line in lines:
        names, _, examples = line.partition("：")
        label = Label(split_names(names), split_names(examples, "、"))
        classes[label.names[0]] = label
    return classes


def read_class_row(row: str, classes: dict[str, Label], multi: bool) -> ClassRow:
    answer, _, text = (part.strip() for part in row.partition("|"))
    names = () if answer == NO_CLASS else split_names(answer, "+")
    if not text or any(name not in classes for name in names):
        raise DataError(f"it does not begin with a listed class or {NO_CLASS}, then | and a text")
    if len(names) > 1 and not multi:
        raise DataError("it has several classes, but the task does not say multi = true")
    true = tuple(classes[name] for name in names)
    return ClassRow(text.replace("\\n", "\n"), tuple(classes.values()), true, multi)


def tasks_of(path: Path) -> list[dict[str, Any]]:
    tasks: list[dict[str, Any]] = tomllib.loads(path.read_text("utf-8-sig"))["tasks"]
    return tasks


def lines_of(rows: str) -> Iterator[str]:
    return (line.strip() for line in rows.split("\n") if line.strip())


def read_written(path: Path) -> Source:
    """Raises one error that lists every faulty row."""
    source = Source(path.stem, [], [])
    faults = []
    try:
        for task in tasks_of(path):
            roots = read_labels(task.get("labels", []))
            classes = read_classes(task.get("classes", []))
            span_rows: list[SpanRow] = []
            class_rows: list[ClassRow] = []
            for row in lines_of(task["rows"]):
                try:
                    if classes:
                        class_rows.append(read_class_row(row, classes, task.get("multi", False)))
                    else:
                        span_rows += rows_of(*read_marked(row, roots), roots)
                except DataError as fault:
                    faults.append(f"{path}: {fault}: {row}")
            conversation, subject = task.get("conversation", False), task.get("subject", "")
            span_rows = [replace(row, conversation=conversation) for row in span_rows]
            class_rows = [replace(row, subject=split_names(subject)) for row in class_rows]
            source.span_tasks += [span_rows] if span_rows else []
            source.class_tasks += [class_rows] if class_rows else []
    except KeyError as key:
        raise DataError(f"{path}: the key {key} is missing") from key
    except ValueError as fault:
        raise DataError(f"{path}: {fault}") from fault
    if faults:
        raise DataError("\n".join(faults))
    return source
