"""Finds the scale and offset that turn a part's scores into honest confidences."""

import math
from collections.abc import Callable, Iterator, Sequence

import torch
from torch import Tensor
from torch.nn import functional

from .mixture import plain_classes, plain_spans
from .parts import TRAINING_OFFSET, Classifier, Extractor
from .prompts import Prompter, SpanPrompt
from .rows import ClassRow, DataError, SpanRow
from .trainer import batches_of

# No threshold worth trying lies below this score.
LOWEST_SCORE = -TRAINING_OFFSET - 3
BATCH_TOKENS = 512
LOWEST_SCALE = 0.05
# As in src/analysis/adapted/classification.cc.
FEW_CLASSES = 3
# In a fit to a user's few rows, the usual value counts for as much as this many.
PRIOR_ROWS = 4


def minimise(loss: Callable[[Tensor], Tensor], start: list[float]) -> list[float]:
    values = torch.tensor(start, requires_grad=True)
    optimizer = torch.optim.LBFGS([values], max_iter=100, line_search_fn="strong_wolfe")

    def evaluate() -> Tensor:
        # The slight pull towards the start keeps a fit to faultless answers finite.
        value = loss(values) + 1e-3 * (values - torch.tensor(start)).square().sum()
        (values.grad,) = torch.autograd.grad(value, values)
        return value.detach()

    optimizer.step(evaluate)
    return [float(value) for value in values.detach()]


def best_disjoint(
    starts: Tensor, ends: Tensor, pairs: Tensor, prompt: SpanPrompt
) -> Iterator[tuple[float, int, int]]:
    """One label's candidates: each one's score, first token and last token."""
    scores = torch.minimum(pairs, torch.minimum(starts[:, None], ends))
    candidates = [
        (float(scores[first, last]), first, last)
        for first, last in (scores > LOWEST_SCORE).triu().nonzero().tolist()
        if first in prompt.edge_tokens and last in prompt.edge_tokens
    ]
    taken: set[int] = set()
    for score, first, last in sorted(candidates, reverse=True):
        if taken.isdisjoint(range(first, last + 1)):
            taken.update(range(first, last + 1))
            yield score, first, last


def fit_spans(judged: Sequence[tuple[float, bool]], expected: int) -> tuple[float, float]:
    """A confidence of one half goes where F1 is best, and the scale fits the spans above it."""
    if not any(right for _, right in judged):
        raise DataError("the adapter finds no span of the development data to calibrate on")
    scores, right = torch.tensor(sorted(judged, reverse=True)).T
    f1 = 2 * right.cumsum(0) / (torch.arange(1, len(right) + 1) + expected)
    # F1 is flat and noisy near its top, so take the middle of the top.
    kept = int((f1 >= f1.max() - 0.005).nonzero().median()) + 1
    threshold = float(scores[kept - 1]) - 1e-3
    margins = scores[:kept] - threshold
    (scale,) = minimise(
        lambda x: functional.binary_cross_entropy_with_logits(x * margins, right[:kept]), [1.0]
    )
    scale = max(scale, LOWEST_SCALE)
    return scale, -scale * threshold


def judge_spans(
    model: Extractor, prompter: Prompter, rows: Sequence[SpanRow]
) -> tuple[list[tuple[float, bool]], int]:
    """Each candidate's score and whether it is right, and the number of true spans."""
    judged, expected = [], 0
    for batch in batches_of([plain_spans(prompter, row) for row in rows], BATCH_TOKENS):
        with torch.no_grad():
            scores = model.scores(batch)
        for n, prompt in enumerate(batch):
            for label, answers in enumerate(prompt.answers):
                true = {(first.token, last.token) for first, last in answers}
                expected += len(true)
                found = best_disjoint(
                    scores.starts[n, label], scores.ends[n, label], scores.pairs[n], prompt
                )
                judged += [(score, (first, last) in true) for score, first, last in found]
    return judged, expected


def calibrate_spans(
    model: Extractor, prompter: Prompter, rows: Sequence[SpanRow]
) -> tuple[float, float]:
    return fit_spans(*judge_spans(model, prompter, rows))


def fit_factor(summed_loss: Callable[[Tensor], Tensor], usual: float) -> float:
    """A positive factor, which few rows cannot take far from the usual one."""
    (logarithm,) = minimise(
        lambda x: summed_loss(usual * x[0].clamp(-5, 5).exp()) + PRIOR_ROWS / 2 * x[0] ** 2, [0.0]
    )
    return max(usual * math.exp(logarithm), LOWEST_SCALE)


def fit_span_scale(judged: Sequence[tuple[float, bool]], threshold: float, usual: float) -> float:
    kept = [(score - threshold, right) for score, right in judged if score > threshold]
    margins, right = torch.tensor(kept, dtype=torch.float).view(-1, 2).T
    return fit_factor(
        lambda x: functional.binary_cross_entropy_with_logits(x * margins, right, reduction="sum"),
        usual,
    )


def class_scores(model: Classifier, prompter: Prompter, row: ClassRow) -> Tensor:
    with torch.no_grad():
        return model.scores([plain_classes(prompter, row)])[0].cpu()


def fit_class_factor(judged: Sequence[tuple[ClassRow, list[float]]]) -> float:
    """For all logits alike. Rows with no class imply a catch-all, whose logit is 0."""
    if not judged:
        return 1
    table = [torch.tensor(logits) for _, logits in judged]
    logits = torch.nn.utils.rnn.pad_sequence(table, batch_first=True, padding_value=-1e4)
    true = torch.zeros_like(logits)
    for n, (row, _) in enumerate(judged):
        true[n, [row.classes.index(label) for label in row.true]] = 1
    if logits.shape[1] == 1 or any(row.multi for row, _ in judged):
        loss = functional.binary_cross_entropy_with_logits
        return fit_factor(lambda x: loss(x * logits, true, reduction="sum"), 1)
    if not true.any(1).all():
        logits = functional.pad(logits, (0, 1))
        true = torch.cat([true, 1 - true.sum(1, keepdim=True)], 1)
    return fit_factor(lambda x: functional.cross_entropy(x * logits, true, reduction="sum"), 1)


class Choices:
    """Single-label rows with their scores. A task that has classless rows has a catch-all."""

    def __init__(
        self, model: Classifier, prompter: Prompter, tasks: Sequence[Sequence[ClassRow]]
    ) -> None:
        scores, catch_alls, answers, kinds = [], [], [], []
        for task in tasks:
            lone = len(task[0].classes) == 1
            catch_all = 0.0 if lone or any(not row.true for row in task) else -1e4
            for row in (row for row in task if not row.multi):
                scores.append(class_scores(model, prompter, row))
                catch_alls.append([catch_all])
                answers.append(row.classes.index(row.true[0]) + 1 if row.true else 0)
                few = (
                    not lone
                    and len(row.classes) + (catch_all == 0) <= FEW_CLASSES
                    and not row.subject
                )
                kinds.append([[float(len(row.classes) == 1)], [float(few)]])
        if not scores:
            raise DataError("the development data has no single-label row to calibrate on")
        self.scores = torch.nn.utils.rnn.pad_sequence(scores, batch_first=True, padding_value=-1e4)
        self.catch_alls, self.answers = torch.tensor(catch_alls), torch.tensor(answers)
        self.lone, self.few = torch.tensor(kinds).unbind(1)

    def loss(self, fit: Tensor) -> Tensor:
        scale, offset, lone_offset, few_scale = fit
        logits = scale * self.scores + offset + self.lone * lone_offset
        logits = logits * (1 + self.few * (few_scale - 1))
        return functional.cross_entropy(torch.cat([self.catch_alls, logits], 1), self.answers)


def calibrate_classes(
    model: Classifier, prompter: Prompter, tasks: Sequence[Sequence[ClassRow]]
) -> dict[str, float]:
    """The adapter's numbers under which the rows are likeliest."""
    fit = minimise(Choices(model, prompter, tasks).loss, [1.0, 0.0, 0.0, 1.0])
    return {
        "classify_scale": max(fit[0], LOWEST_SCALE),
        "classify_offset": fit[1],
        "classify_lone_offset": fit[2],
        "classify_few_scale": max(fit[3], LOWEST_SCALE),
    }
