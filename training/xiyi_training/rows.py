"""Labelled rows, whatever file they came from."""

from dataclasses import dataclass

# Code points, end exclusive.
Span = tuple[int, int]


class DataError(ValueError):
    """A fault in the data, for the user to mend."""


@dataclass(frozen=True)
class Label:
    # Synonyms. The first is the label's own name.
    names: tuple[str, ...]
    # What a class covers.
    examples: tuple[str, ...] = ()
    # Classes of one group are easily confused.
    group: str = ""


@dataclass(frozen=True)
class Parent:
    label: Label
    text: str


@dataclass(frozen=True)
class SpanRow:
    text: str
    # A label that is listed here and has no spans is known to be absent.
    labels: tuple[Label, ...]
    spans: dict[Label, list[Span]]
    parent: Parent | None = None
    # Those of the labels of which the row says nothing.
    unknown: tuple[Label, ...] = ()


@dataclass(frozen=True)
class ClassRow:
    text: str
    classes: tuple[Label, ...]
    # Empty when the catch-all should win.
    true: tuple[Label, ...]
    multi: bool = False


@dataclass
class Source:
    """The rows of one file, grouped by task. The rows of a task share their labels."""

    name: str
    span_tasks: list[list[SpanRow]]
    class_tasks: list[list[ClassRow]]
