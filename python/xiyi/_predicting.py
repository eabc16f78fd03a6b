"""A loaded model of the user's own, and the typed results of its four jobs."""

import os
import sys
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias, TypedDict, TypeVar

from . import _core
from ._arguments import Pair, to_json
from ._engine import Engine, OnProgress, OnWarning
from ._methods import Fields, Outcomes
from ._waiting import Run
from .errors import Error, InvalidArgumentError, TruncationWarning
from .results import Analysis, Found, ModelInfo, Result
from .retrieval import Embedding, Scored, floats_in

T = TypeVar("T")
Job: TypeAlias = _core.Job
# The job's value, the tokens that were read, and those that were cut.
Predicted: TypeAlias = tuple[Any, int, int]
Read: TypeAlias = Callable[[str, Predicted], T]

_PLACES = 4  # Of a confidence, as the command and the server give it.


class PredictOptions(TypedDict, total=False):
    """Keeps results of at least `threshold` confidence, and the `top` best of them. With
    `raw_scores`, a class's confidence is its logit.

    A long text is read whole, in windows. If both texts of a pair are long, the shorter is cut, or
    with `truncate=False` the pair fails. `timeout` is in seconds, for the whole call. A lower
    `priority` goes first.
    """

    threshold: float | None
    top: int | None
    raw_scores: bool | None
    truncate: bool | None
    timeout: float | None
    priority: int | None


def read_classes(text: str, predicted: Predicted) -> Analysis:
    found: Sequence[Found] = predicted[0]
    results = [Result(name, round(confidence, _PLACES)) for name, _, _, confidence, _ in found]
    return Analysis(text, tuple(results), tokens_cut=predicted[2])


def read_entities(text: str, predicted: Predicted) -> Analysis:
    found: Sequence[Found] = predicted[0]
    results = [
        Result(name, round(confidence, _PLACES), text[start:end], start, end)
        for name, start, end, confidence, _ in found
    ]
    return Analysis(text, tuple(results), tokens_cut=predicted[2])


def read_embedding(text: str, predicted: Predicted) -> Embedding:
    return Embedding(text, floats_in(predicted[0]), predicted[2])


def read_score(_text: str, predicted: Predicted) -> Scored:
    return Scored(predicted[0], predicted[2])


def _callers_level() -> int:
    """The `stacklevel` at which a warning of this function's caller names the user's own line."""
    frame, level = sys._getframe(1), 1
    package = __file__.rpartition(os.sep)[0] + os.sep
    while frame.f_back and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    return level


class _Loaded(NamedTuple):
    service: _core.Predictor
    info: ModelInfo


def _run(loaded: _Loaded, job: Job, read: Read[T], fields: Fields) -> Run[T]:
    if read is read_embedding and fields.get("token_states"):
        raise InvalidArgumentError(
            'for each token\'s state, use encode(output_value="token_embeddings")'
        )
    return Run(loaded.service.call(job, to_json(fields)), read, exactly=False)


class Predicting(Engine[_Loaded]):
    @property
    def info(self) -> ModelInfo:
        return self._native().info

    def _load(self, on_progress: OnProgress, on_warning: OnWarning) -> _Loaded:
        settings = dict(self._settings)
        file = settings.pop("config", "")
        service = _core.Predictor.load(file, to_json(settings), on_progress, on_warning)
        told = service.info()
        told["labels"] = tuple(told.get("labels", ()))
        return _Loaded(service, ModelInfo(**told))

    def _predict(
        self, job: Job, read: Read[T], texts: Iterable[str | Pair], fields: Fields
    ) -> Outcomes[T]:
        return _run(self._native(), job, read, fields).over(texts)

    async def _apredict(
        self, job: Job, read: Read[T], texts: Sequence[str | Pair], fields: Fields
    ) -> list[T | Error]:
        run = _run(await self._anative(), job, read, fields)
        return await run.awaiting(texts, self._slot().inboxes)

    def _predict_or_warn(
        self, job: Job, read: Read[T], texts: Iterable[str | Pair], fields: Fields
    ) -> Outcomes[T]:
        """For results that cannot say that their text was cut. A call warns once."""
        warned = False

        def read_or_warn(text: str, predicted: Predicted) -> T:
            nonlocal warned
            _, tokens, cut = predicted
            if cut and not warned:
                warned = True
                warnings.warn(
                    f"the model read {tokens} of a text's {tokens + cut} tokens and left out its "
                    "end, and may cut others of this call too; a Predictor's own results have "
                    "tokens_cut, which tells of each",
                    TruncationWarning,
                    stacklevel=_callers_level(),
                )
            return read(text, predicted)

        return self._predict(job, read_or_warn, texts, fields)
