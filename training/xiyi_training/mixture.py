"""Which rows a run sees, and how each is put to the model."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path
from random import Random
from typing import TypeVar

from .prompts import Ancestor, ClassPrompt, Prompter, SpanPrompt
from .rows import ClassRow, DataError, Label, Source, Span, SpanRow
from .tables import read_table
from .wordings import described, graded, yes_for
from .written import read_written

Row = TypeVar("Row")

# The engine's default window, in bytes of UTF-8.
WINDOW_BYTES = 3 * 140
# The engine's default for labels_per_pass.
MOST_LABELS = 40


def read_folders(folders: Sequence[Path]) -> list[Source]:
    sources = []
    for folder in folders:
        found = [read_written(path) for path in sorted(folder.rglob("*.toml"))]
        found += [read_table(path) for path in sorted(folder.rglob("*.jsonl"))]
        if not found:
            raise DataError(f"{folder} is not a folder of .toml or .jsonl files")
        sources += found
    return sources


def weight_of(source: Source, weights: dict[str, float]) -> float:
    return next((w for pattern, w in weights.items() if fnmatch(source.name, pattern)), 1)


def draw(tasks: list[list[Row]], passes: float, random: Random) -> Iterator[tuple[Row, list[Row]]]:
    """Rows with their tasks. None comes twice before all have come once."""
    rows = [(row, task) for task in tasks for row in task]
    for done in range(math.ceil(passes)):
        yield from random.sample(rows, round(len(rows) * min(1, passes - done)))


def ancestors_in(row: SpanRow, name: Callable[[Label], str]) -> list[Ancestor]:
    return [Ancestor(name(one.label), one.text, one.span) for one in row.ancestors]


def plain_spans(prompter: Prompter, row: SpanRow) -> SpanPrompt:
    """As the engine would put it, given each label's first name."""
    labels = [(label.names[0], row.spans.get(label, [])) for label in row.labels]
    ancestors = ancestors_in(row, lambda label: label.names[0])
    prompt = prompter.for_spans(row.text, labels, ancestors, row.conversation)
    prompt.unknown = tuple(n for n, label in enumerate(row.labels) if label in row.unknown)
    return prompt


def grades_of(row: ClassRow, subject: str) -> list[tuple[str, bool]]:
    scale = [label.names[0] for label in row.classes]
    return [(graded(subject, c.names[0], scale), c in row.true) for c in row.classes]


def plain_classes(prompter: Prompter, row: ClassRow) -> ClassPrompt:
    if row.subject:
        return prompter.for_classes(row.text, grades_of(row, row.subject[0]))
    classes = [(described(c.names[0], c.examples), c in row.true) for c in row.classes]
    return prompter.for_classes(row.text, classes)


def shifted(span: Span, by: int) -> Span:
    return span[0] + by, span[1] + by


class Varier:
    """Puts a row as one of many users might: with other names, and more or fewer labels."""

    def __init__(self, prompter: Prompter, random: Random, keep_wordings: bool) -> None:
        self.keep_wordings = keep_wordings
        self.prompter = prompter
        self.random = random

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def some(self, labels: Sequence[Label], count: int) -> list[Label]:
        return self.random.sample(labels, min(count, len(labels)))

    def name(self, label: Label, english: bool) -> str:
        if self.keep_wordings:
            return label.names[0]
        fitting = [name for name in label.names if name.isascii() == english]
        return self.random.choice(fitting or label.names)

    def in_english(self, text: str) -> bool:
        return self.chance(0.35 if text.isascii() else 0.05)

    def fill_window(self, row: SpanRow, task: list[SpanRow]) -> SpanRow:
        """Appends other rows of the task, as a long document's window holds several sentences."""
        text, spans = row.text, {label: list(found) for label, found in row.spans.items()}
        for other in self.random.sample(task, min(4, len(task))):
            if other is row or other.ancestors or other.labels != row.labels:
                continue
            joint = "" if text[-1] in "。！？；" else self.random.choice(["\n", "。"])
            if len(f"{text}{joint}{other.text}".encode()) > WINDOW_BYTES:
                break
            shift = len(text + joint)
            text += joint + other.text
            for label, found in other.spans.items():
                spans.setdefault(label, []).extend((s + shift, e + shift) for s, e in found)
        return SpanRow(text, row.labels, spans)

    def add_twin(self, row: SpanRow, task: list[SpanRow]) -> SpanRow:
        """Adds a text whose parent has the same words, so that only marks tell the two apart."""
        parent = row.ancestors[-1]
        for other in self.random.sample(task, min(12, len(task))):
            twin = other.ancestors[-1] if other.ancestors else None
            if not twin or not twin.span or twin.label != parent.label or other.text == row.text:
                continue
            added = other.text[: twin.span[0]] + parent.text + other.text[twin.span[1] :]
            if len(f"{row.text}。{added}".encode()) > WINDOW_BYTES:
                continue
            first, second = (row.text, added) if (leads := self.chance(0.5)) else (added, row.text)
            first += "" if first[-1] in "。！？；" else self.random.choice("\n。；")
            shift = 0 if leads else len(first)
            return replace(
                row,
                text=first + second,
                spans={k: [shifted(span, shift) for span in v] for k, v in row.spans.items()},
                ancestors=tuple(
                    replace(one, span=one.span and shifted(one.span, shift))
                    for one in row.ancestors
                ),
            )
        return row

    def spans(self, row: SpanRow, task: list[SpanRow]) -> SpanPrompt:
        if row.ancestors:
            placed = self.prompter.marks_parents and row.ancestors[-1].span
            if placed and not row.conversation and self.chance(0.4):
                row = self.add_twin(row, task)
        elif row.text and not row.conversation and self.chance(0.15):
            row = self.fill_window(row, task)
        present = list(row.spans)
        absent = [label for label in row.labels if label not in (*row.spans, *row.unknown)]
        if self.chance(0.5 if len(row.labels) <= 16 else 0.08):
            labels = present + self.some(absent, max(0, MOST_LABELS - len(present)))
        else:
            # Leaving a present label out teaches that its spans are not its nearest sibling's.
            labels = [label for label in present if self.chance(0.8)]
            labels += self.some(absent, self.random.randint(0 if labels else 1, 5))
        labels = labels or present
        self.random.shuffle(labels)
        english = self.in_english(row.text)
        ancestors = ancestors_in(row, lambda label: self.name(label, english))
        wordings = [(self.name(label, english), row.spans.get(label, [])) for label in labels]
        return self.prompter.for_spans(row.text, wordings, ancestors, row.conversation)

    def rivals(self, row: ClassRow, count: int) -> list[Label]:
        """A few teach nearly as much as all, if some are of a true class's group or share words."""
        others = [label for label in row.classes if label not in row.true]
        groups = {label.group for label in row.true if label.group}
        rivals = self.some([label for label in others if label.group in groups], 2)
        known = {*row.text, *(c for label in row.true for c in label.names[0])}
        alike = [x for x in others if x not in rivals and not known.isdisjoint(x.names[0])]
        rivals += self.some(alike, count // 3)
        return rivals + self.some([x for x in others if x not in rivals], count - len(rivals))

    def classes(self, row: ClassRow) -> ClassPrompt:
        if row.subject:
            subject = self.name(Label(row.subject), english=False)
            return self.prompter.for_classes(row.text, grades_of(row, subject))
        explained = any(label.examples for label in row.classes) and self.chance(0.7)
        rivals = self.rivals(row, 3 if explained else 6)
        english = self.in_english(row.text)
        as_question = self.chance(0.8 if len(row.classes) == 1 else 0.03)

        def wording(label: Label) -> str:
            name = self.name(label, english)
            if self.keep_wordings:
                return described(name, label.examples)
            if as_question:
                return described(yes_for(name), [name])
            return described(name, label.examples if explained else ())

        classes = [(wording(label), label in row.true) for label in (*row.true, *rivals)]
        return self.prompter.for_classes(row.text, classes)
