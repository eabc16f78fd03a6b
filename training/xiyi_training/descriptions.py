"""Marked-up descriptions of tasks, which data/descriptions/README.md explains."""

import re
from dataclasses import dataclass
from pathlib import Path

from .rows import DataError

# In the order of the engine's Role, in src/analysis/task/mark.h.
ROLES = "f f2 f3 f2> c c2 c3 c2> +c o p n n> t t> q h d r +r y s e m x".split()  # noqa: SIM905
MARK = re.compile(r"\{([+a-z0-9>]{1,4})\|([^{}]*)\}")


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
