"""Extraction and classification in this process."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict, Unpack

from . import _core
from ._arguments import to_json
from ._engine import Engine, OnProgress, OnWarning
from ._methods import AnalysisMethods, Fields, Outcomes
from ._waiting import Run
from .errors import Error
from .results import Analysis
from .task import Task, checked


class AnalyzerSettings(TypedDict, total=False):
    """The keys of docs/configuration.md. `config` is a file of them, which the others overrule."""

    config: str | os.PathLike[str] | None
    adapter: str | os.PathLike[str] | None
    tasks: str | os.PathLike[str] | None
    precision: Literal["int8", "fp32"]
    device: str
    threads: int
    goal: Literal["latency", "throughput"]
    workers: int
    pin_threads: bool
    instruction_set: str
    cache_dir: str | os.PathLike[str] | None
    verify_cache: bool
    batch_tokens: int
    gpu_batch_tokens: int
    batching: Mapping[str, Any]
    queue_capacity: int
    extract_window: int
    classify_window: int
    labels_per_pass: int
    rex_children_near_parent: bool
    limits: Mapping[str, int]


class Analyzer(Engine[_core.Analyzer], AnalysisMethods):
    """A loaded model. Share one among threads and coroutines: their texts are batched together.

    It pickles as its settings. After unpickling or a fork it loads again on first use.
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
        settings = dict(self._settings)
        file = settings.pop("config", "")
        return _core.Analyzer.load(file, to_json(settings), on_progress, on_warning)

    def _flat_call(self, task: Task, fields: Fields) -> _core.Call:
        """Its answers are lists of `Found`."""
        return self._native().call(task._native, to_json(fields), True)

    def _analyze(
        self, texts: Iterable[str], task: Task | str, fields: Fields
    ) -> Outcomes[Analysis]:
        return _run(self._native(), task, fields).over(texts)

    async def _aanalyze(
        self, texts: Sequence[str], task: Task | str, fields: Fields
    ) -> list[Analysis | Error]:
        run = _run(await self._anative(), task, fields)
        return await run.awaiting(texts, self._slot().inboxes)


def _run(analyzer: _core.Analyzer, task: Task | str, fields: Fields) -> Run[Analysis]:
    given = checked(task) if isinstance(task, str) else task._native
    return Run(analyzer.call(given, to_json(fields), False), Analysis._from_entries, exactly=False)
