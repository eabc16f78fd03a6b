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
    # Where it is in the row's text, unless it lies outside.
    span: Span | None = None


@dataclass(frozen=True)
class SpanRow:
    text: str
    # A label that is listed here and has no spans is known to be absent.
    labels: tuple[Label, ...]
    spans: dict[Label, list[Span]]
    # The outermost first.
    ancestors: tuple[Parent, ...] = ()
    # Those of the labels of which the row says nothing.
    unknown: tuple[Label, ...] = ()
    # Whether its text is turns, in which only what holds at the end is marked.
    conversation: bool = False


@dataclass(frozen=True)
class ClassRow:
    text: str
    classes: tuple[Label, ...]
    # Empty when the catch-all should win.
    true: tuple[Label, ...]
    multi: bool = False
    # Synonyms for what is graded, if the classes are grades.
    subject: tuple[str, ...] = ()


@dataclass
class Source:
    """The rows of one file, grouped by task. The rows of a task share their labels."""

    name: str
    span_tasks: list[list[SpanRow]]
    class_tasks: list[list[ClassRow]]
