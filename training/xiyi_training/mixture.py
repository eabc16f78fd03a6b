"""Which rows a run sees, and how each is put to the model."""

import math
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from pathlib import Path
from random import Random
from typing import TypeVar

from .prompts import ClassPrompt, Prompter, SpanPrompt
from .rows import ClassRow, DataError, Label, Source, SpanRow
from .tables import read_table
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


def described(name: str, examples: Sequence[str]) -> str:
    return f"{name}：{'、'.join(examples)}" if examples else name


def yes_for(claim: str) -> str:
    """The task compiler turns a question of yes or no into this class, described by the claim."""
    return "yes" if claim.isascii() else "是"


def plain_spans(prompter: Prompter, row: SpanRow) -> SpanPrompt:
    """As the engine would put it, given each label's first name."""
    prefix = f"{row.parent.label.names[0]}: {row.parent.text}" if row.parent else ""
    labels = [(label.names[0], row.spans.get(label, [])) for label in row.labels]
    prompt = prompter.for_spans(row.text, prefix, labels)
    prompt.unknown = tuple(n for n, label in enumerate(row.labels) if label in row.unknown)
    return prompt


def plain_classes(prompter: Prompter, row: ClassRow) -> ClassPrompt:
    classes = [(described(c.names[0], c.examples), c in row.true) for c in row.classes]
    return prompter.for_classes(row.text, classes)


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
            if other is row or other.parent or other.labels != row.labels:
                continue
            joint = "" if text[-1] in "。！？；" else self.random.choice(["\n", "。"])
            if len(f"{text}{joint}{other.text}".encode()) > WINDOW_BYTES:
                break
            shift = len(text + joint)
            text += joint + other.text
            for label, found in other.spans.items():
                spans.setdefault(label, []).extend((s + shift, e + shift) for s, e in found)
        return SpanRow(text, row.labels, spans)

    def spans(self, row: SpanRow, task: list[SpanRow]) -> SpanPrompt:
        if not row.parent and row.text and self.chance(0.15):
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
        prefix = f"{self.name(row.parent.label, english)}: {row.parent.text}" if row.parent else ""
        wordings = [(self.name(label, english), row.spans.get(label, [])) for label in labels]
        return self.prompter.for_spans(row.text, prefix, wordings)

    def classes(self, row: ClassRow) -> ClassPrompt:
        explained = any(label.examples for label in row.classes) and self.chance(0.7)
        others = [label for label in row.classes if label not in row.true]
        groups = {label.group for label in row.true if label.group}
        # No class sways another's score, so a few rivals teach nearly as much as all of them.
        rivals = self.some([label for label in others if label.group in groups], 2)
        rest = [label for label in others if label not in rivals]
        rivals += self.some(rest, (3 if explained else 7) - len(rivals))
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
