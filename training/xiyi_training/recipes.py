"""How a few rows of spans, or of classes, are taught. docs/training.md gives the measurements."""

from random import Random
from typing import Protocol, TypeVar

from .calibration import class_scores, fit_class_factor, fit_span_scale, judge_spans
from .commands import Run
from .mixture import Varier, draw, plain_spans
from .prompts import ClassPrompt, SpanPrompt
from .rows import ClassRow, Source, SpanRow
from .trainer import Model, P

Row = TypeVar("Row")

WINDOWS_SEEN = 400
FEWEST_EPOCHS = 3
MOST_EPOCHS = 10
STEP_TOKENS = 300


def default_epochs(windows: int) -> float:
    return min(max(WINDOWS_SEEN / windows, FEWEST_EPOCHS), MOST_EPOCHS)


def start_share(start_f1: float, windows: int) -> float:
    """How far trained weights are moved back to the starting ones.

    A few rows know less than an adapter that is already good at their task, and more than one that
    is poor at it.
    """
    trust = min(max((start_f1 - 0.45) / 0.2, 0), 1)
    return 0.4 * trust * min(1, 30 / windows)


def replayed(replay: list[Row], most: float, epochs: float, random: Random) -> list[Row]:
    """At most `most` rows, none more often than the user's own."""
    passes = min(epochs, most / max(1, len(replay)))
    return [row for row, _ in draw([replay], passes, random)]


class Recipe(Protocol[Row, P]):
    model: Model[P]
    rate: float

    def rows_of(self, source: Source) -> list[Row]: ...

    def prompts(
        self, rows: list[Row], replay: list[Row], epochs: float, random: Random
    ) -> list[P]: ...

    def judge(self, rows: list[Row]) -> None:
        """Notes the model's scores on rows that it has not learnt."""

    def calibration(self) -> tuple[float, float]:
        """The scale and offset that fit those scores.

        The rows that they come from also judge the adapter, so they sway its confidences and none
        of its decisions.
        """


class SpanRecipe:
    rate = 8e-4
    replay_share = 0.15
    # The score at which a span's confidence is one half.
    threshold = 4.5
    usual_scale = 0.3

    def __init__(self, run: Run) -> None:
        self.prompter = run.prompter
        self.extractor = run.extractor()
        self.model: Model[SpanPrompt] = self.extractor
        self.judged: list[tuple[float, bool]] = []

    def rows_of(self, source: Source) -> list[SpanRow]:
        return [row for task in source.span_tasks for row in task if row.text.strip()]

    def prompts(
        self, rows: list[SpanRow], replay: list[SpanRow], epochs: float, random: Random
    ) -> list[SpanPrompt]:
        varier = Varier(self.prompter, random, keep_wordings=True)
        prompts = [varier.spans(row, rows) for row, _ in draw([rows], epochs, random)]
        general = replayed(replay, self.replay_share * len(prompts), epochs, random)
        return prompts + [plain_spans(self.prompter, row) for row in general]

    def judge(self, rows: list[SpanRow]) -> None:
        self.judged += judge_spans(self.extractor, self.prompter, rows)[0]

    def calibration(self) -> tuple[float, float]:
        scale = fit_span_scale(self.judged, self.threshold, self.usual_scale)
        return scale, -scale * self.threshold


class ClassRecipe:
    rate = 5e-4
    replay_share = 1.0

    def __init__(self, run: Run) -> None:
        self.prompter = run.prompter
        self.classifier = run.classifier()
        self.model: Model[ClassPrompt] = self.classifier
        self.scale = float(run.adapter.metadata["classify_scale"])
        self.offset = float(run.adapter.metadata["classify_offset"])
        self.judged: list[tuple[ClassRow, list[float]]] = []

    def rows_of(self, source: Source) -> list[ClassRow]:
        return [row for task in source.class_tasks for row in task]

    def prompts(
        self, rows: list[ClassRow], replay: list[ClassRow], epochs: float, random: Random
    ) -> list[ClassPrompt]:
        varier = Varier(self.prompter, random, keep_wordings=True)
        own = [row for row, _ in draw([rows], epochs, random)]
        general = replayed(replay, self.replay_share * len(own), epochs, random)
        return [varier.classes(row) for row in own + general]

    def judge(self, rows: list[ClassRow]) -> None:
        for row in rows:
            scores = class_scores(self.classifier, self.prompter, row)
            self.judged.append((row, (self.scale * scores + self.offset).tolist()))

    def calibration(self) -> tuple[float, float]:
        factor = fit_class_factor(self.judged)
        return factor * self.scale, factor * self.offset
