"""What the model reads for a label, as src/analysis/adapted/wordings.cc words it."""

import re
from collections.abc import Sequence

SCORE = re.compile(r"(\d+)(?:分|星| ?stars?| ?points?)?")
LEVELS = {
    False: ("很低", "较低", "中等", "较高", "很高"),
    True: ("very low", "low", "medium", "high", "very high"),
}


def described(name: str, examples: Sequence[str]) -> str:
    return f"{name}：{'、'.join(examples)}" if examples else name


def yes_for(claim: str) -> str:
    """The task compiler turns a question of yes or no into this class, described by the claim."""
    return "yes" if claim.isascii() else "是"


def graded(subject: str, name: str, scale: Sequence[str]) -> str:
    """A grade with what is graded. A score also says in words where it lies on its scale."""
    english = subject.isascii()
    head = subject + " " * english
    scores = {grade: int(match[1]) for grade in scale if (match := SCORE.fullmatch(grade))}
    if name not in scores or len(set(scores.values())) < 2:
        return head + name
    lowest, highest = min(scores.values()), max(scores.values())
    level = int(4 * (scores[name] - lowest) / (highest - lowest) + 0.5)
    return f"{head}{LEVELS[english][level]} {scores[name]}/{highest}"
