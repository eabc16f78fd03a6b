"""Marked-up descriptions of tasks, which data/descriptions/README.md explains."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

from .rows import DataError

# In the order of the engine's tags, in src/analysis/tagging/tagger.cc.
ROLES = "f f2 f3 f2> c c2 c3 c2> +c o p n n> t t> q h d r +r y s e m x".split()  # noqa: SIM905
MARK = re.compile(r"\{([+a-z0-9>]{1,4})\|([^{}]*)\}")
SHARES_RENAMED = (0, 0, 0.2, 0.5)
PUNCTUATIONS: tuple[dict[str, str], ...] = (
    *[{}] * 7,
    {"。": "，"},
    {"、": "，"},
    {"，": " ", "。": " "},
)


@dataclass(frozen=True)
class Mark:
    role: str
    start: int
    end: int


@dataclass(frozen=True)
class Description:
    text: str
    marks: tuple[Mark, ...]


def read_description(line: str) -> Description:
    pieces = MARK.split(line.replace("\\n", "\n"))
    text, marks = pieces[0], []
    for role, words, after in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        if role not in ROLES:
            raise DataError(f"there is no role {role}")
        if not words or words != words.strip() or "\n" in words:
            raise DataError(f"the mark {words!r} is blank, has space at an end, or spans lines")
        marks.append(Mark(role, len(text), len(text) + len(words)))
        text += words + after
    if re.search(r"\{[+a-z0-9>]{1,4}\\?\|", text):
        raise DataError("a mark is not closed, or holds another")
    return Description(text, tuple(marks))


def read_descriptions(folder: Path) -> list[Description]:
    rows = []
    for path in sorted(folder.glob("*.txt")):
        for number, line in enumerate(path.read_text("utf-8-sig").split("\n"), 1):
            try:
                rows += [read_description(line)] if line.strip() else []
            except DataError as error:
                raise DataError(f"{path}, line {number}: {error}") from None
    if not rows:
        raise DataError(f"{folder} holds no descriptions")
    return rows


def is_chinese(text: str) -> bool:
    return not text.isascii()


class Varier:
    """Gives a description other names and punctuation, so that no row is seen twice alike."""

    def __init__(self, rows: Sequence[Description], random: Random) -> None:
        self.random = random
        self.names: dict[tuple[str, bool], list[str]] = defaultdict(list)
        for row in rows:
            for mark in row.marks:
                if kind := self.kind_of(mark, row):
                    self.names[kind].append(row.text[mark.start : mark.end])

    @staticmethod
    def kind_of(mark: Mark, row: Description) -> tuple[str, bool] | None:
        """None for what another's words could not stand in for."""
        words = row.text[mark.start : mark.end]
        plain = words.replace(" ", "").isalpha() and 1 < len(words) < 30
        if mark.role[0] not in "fc" or not plain or row.text.count(words) > 1:
            return None
        return mark.role[0], is_chinese(words)

    def __call__(self, row: Description) -> Description:
        share = self.random.choice(SHARES_RENAMED)
        punctuation = str.maketrans(self.random.choice(PUNCTUATIONS))
        text, marks, done = "", [], 0
        for mark in row.marks:
            text += row.text[done : mark.start].translate(punctuation)
            words, kind = row.text[mark.start : mark.end], self.kind_of(mark, row)
            if kind and self.random.random() < share:
                words = self.random.choice(self.names[kind])
            marks.append(Mark(mark.role, len(text), len(text) + len(words)))
            text, done = text + words, mark.end
        rest = row.text[done:].translate(punctuation).rstrip("。.")
        if (text + rest)[-1:].isalpha() and self.random.random() < 0.3:
            rest += "。" if is_chinese(row.text) else "."
        return Description(text + rest, tuple(marks))
