"""Extraction and classification in this process."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Unpack

from . import _core
from ._arguments import to_json
from ._engine import Engine, OnProgress, OnWarning, revealed
from ._methods import Fields, Outcomes
from ._waiting import Run
from .errors import Error
from .masking import Masked, MaskMethods
from .predictor import PredictorSettings
from .results import Analysis
from .tables import TableMethods
from .task import Task, _wrapped, checked


class AnalyzerSettings(PredictorSettings, total=False):
    """Those of any encoder, and the keys of docs/configuration.md that concern tasks."""

    adapter: str | os.PathLike[str] | None
    tasks: str | os.PathLike[str] | None
    extract_window: int
    classify_window: int
    labels_per_pass: int
    shortlist: int
    rex_children_near_parent: bool
    upstream: str | None
    upstream_key: str | None
    upstream_model: str | None


class Analyzer(Engine[_core.Analyzer], TableMethods, MaskMethods):
    """A loaded model. Share one among threads and coroutines: their texts are batched together.

    It pickles as its settings. After unpickling or a fork it loads again on first use. The
    upstream's key is by default $XIYI_UPSTREAM_KEY. A pickle holds no key, so an unpickled one
    needs that.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | None = None,
        *,
        on_progress: OnProgress | None = None,
        **settings: Unpack[AnalyzerSettings],
    ) -> None:
        """`model` is "default", "rex" or a folder. The first use downloads and packs it, and tells
        `on_progress(step, done, total)`.
        """
        super().__init__({"model": model, **settings}, on_progress)

    def _load(self, on_progress: OnProgress, on_warning: OnWarning) -> _core.Analyzer:
        settings = revealed(self._settings)
        file = settings.pop("config", "")
        return _core.Analyzer.load(file, to_json(settings), on_progress, on_warning)

    def _flat_call(self, task: Task, fields: Fields) -> _core.Call:
        """Its answers' results are lists of `Found`."""
        return _call(self._native(), task, fields, flat=True)

    def _own_settings(self) -> Mapping[str, Any]:
        return self._settings

    def _questions(self, description: str, fields: Fields) -> dict[str, Task]:
        # Unlike tasks_of, this wait heeds a timeout and Ctrl-C, and it leaves nothing slow to do.
        self._check(description, fields)
        return {name: _wrapped(task) for name, task in self._native().tasks_of(description)}

    def _check(self, task: Task | str, fields: Fields) -> None:
        list(self._analyze([], task, fields))

    def _analyze(
        self, texts: Iterable[str], task: Task | str, fields: Fields
    ) -> Outcomes[Analysis]:
        return _run(self._native(), task, fields).over(texts)

    async def _aanalyze(
        self, texts: Sequence[str], task: Task | str, fields: Fields
    ) -> list[Analysis | Error]:
        run = _run(await self._anative(), task, fields)
        return await run.awaiting(texts, self._slot().inboxes)

    def _mask(self, texts: Iterable[str], fields: Fields) -> Outcomes[Masked]:
        return _masking(self._native(), fields).over(texts)

    async def _amask(self, texts: Sequence[str], fields: Fields) -> list[Masked | Error]:
        run = _masking(await self._anative(), fields)
        return await run.awaiting(texts, self._slot().inboxes)


def _masking(analyzer: _core.Analyzer, fields: Fields) -> Run[Masked]:
    return Run(analyzer.masking(to_json(fields)), Masked._from_row, exactly=False)


def _call(analyzer: _core.Analyzer, task: Task | str, fields: Fields, *, flat: bool) -> _core.Call:
    given = checked(task) if isinstance(task, str) else task._native
    others = dict(fields)
    examples = others.pop("examples")._native if "examples" in others else None
    return analyzer.call(given, to_json(others), examples, flat)


def _run(analyzer: _core.Analyzer, task: Task | str, fields: Fields) -> Run[Analysis]:
    return Run(_call(analyzer, task, fields, flat=False), Analysis._from_outcome, exactly=False)
