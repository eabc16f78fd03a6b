"""Batch jobs on a Ray cluster. It needs `pip install "xiyi[ray]"`; see docs/ray.md.

>>> xiyi.ray.classify("s3://bucket/tickets", "s3://bucket/labelled", ["物流", "发票", "其他"])

`files` is a file or a folder of Parquet, CSV, TSV or JSON Lines, which all nodes can read. Each row
is written once, in no set order, to files of the same kind in the folder `output`.
"""

import datetime
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, TypeAlias, Unpack

import pyarrow as pa
import ray
from pyarrow import fs

from ._engine import anchored
from ._methods import Options, TranslationOptions
from ._tables import FORMATS, Answer, Columns, Format
from .analyzer import Analyzer
from .errors import Error, FileError, IncompleteError, InvalidArgumentError
from .examples import with_examples
from .masking import MaskOptions
from .results import Analysis, Translation
from .task import Classes, Schema, Task
from .translator import Translator

Location: TypeAlias = str | os.PathLike[str]

# A block is what an actor does at a time, and does again if it is lost. The last ones leave other
# actors idle, so a block should take seconds, not minutes.
_BLOCK_BYTES = 32 << 10
_FEWEST_BLOCKS_AN_ACTOR = 64
_MOST_BLOCKS = 50_000
_MOST_CPUS_AN_ACTOR = 8


@dataclass
class _Job:
    open: Callable[[int], Any]  # An engine with so many threads.
    answer: Callable[[Any, list[Any], list[Any]], Iterator[Answer | Error]]  # Of texts and days.
    keys: Sequence[str]
    gpu: bool = False


class _Actor:
    def __init__(self, job: _Job, kind: Format, columns: Columns, threads: int) -> None:
        self._job, self._kind, self._columns = job, kind, columns
        self._engine = job.open(threads)

    def __call__(self, rows: pa.Table) -> pa.Table:
        def answering(texts: list[Any], days: list[Any]) -> Iterator[Answer | Error]:
            return self._job.answer(self._engine, texts, days)

        return self._kind.answered(rows, self._columns, self._job.keys, answering)


def _files(location: Location) -> tuple[fs.FileSystem, str, list[fs.FileInfo]]:
    """Its file system and path, and its files but for the likes of _SUCCESS and .checkpoints/."""
    if "://" in str(location):
        system, path = fs.FileSystem.from_uri(str(location))
    else:
        system, path = fs.LocalFileSystem(), str(Path(location).absolute())
    if (itself := system.get_file_info(path)).is_file:
        return system, path, [itself]

    def counts(file: fs.FileInfo) -> bool:
        below = PurePosixPath(file.path).relative_to(path).parts
        return bool(file.is_file) and not any(part[0] in "._" for part in below)

    inside = system.get_file_info(fs.FileSelector(path, recursive=True, allow_not_found=True))
    return system, path, list(filter(counts, inside))


def _format_of(source: Location, files: Sequence[fs.FileInfo]) -> Format:
    if not files:
        raise FileError(f"there are no files at {source}")
    kinds = sorted(
        {file.base_name.lower().removesuffix(".gz").rpartition(".")[2] for file in files}
    )
    if len(kinds) != 1 or kinds[0] not in FORMATS:
        raise InvalidArgumentError(
            f"the files of {source} must all end in one of {list(FORMATS)}, not in {kinds}"
        )
    return FORMATS[kinds[0]]


def _run(
    job: _Job,
    source: Location,
    output: Location,
    columns: Columns,
    cpus: int | None,
    actors: int | None,
) -> None:
    reading, _, files = _files(source)
    kind = _format_of(source, files)
    writing, folder, present = _files(output)
    if present:
        raise FileError(f"{output} already has files, among which rows would come twice")
    if not ray.is_initialized():
        ray.init()

    nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    sizes = [int(node.get("CPU", 0)) for node in nodes]
    if cpus is None:
        cpus = min([_MOST_CPUS_AN_ACTOR, *filter(None, sizes)])
    if cpus < 1:
        raise InvalidArgumentError(f"cpus must be at least 1, but is {cpus}")
    if actors is None:
        fitting = [size // cpus for size in sizes]
        if job.gpu:
            fitting = [
                min(n, int(node.get("GPU", 0))) for n, node in zip(fitting, nodes, strict=True)
            ]
        actors = sum(fitting)
    if actors < 1:
        needs = f"{cpus} CPUs and a GPU" if job.gpu else f"{cpus} CPUs"
        raise InvalidArgumentError(f"no node has {needs}; give actors= to wait for some")

    blocks = sum(file.size for file in files) // _BLOCK_BYTES
    blocks = min(max(blocks, _FEWEST_BLOCKS_AN_ACTOR * actors), _MOST_BLOCKS)
    rows = kind.read([file.path for file in files], reading, blocks).map_batches(
        _Actor,
        fn_constructor_args=(job, kind, columns, cpus),
        batch_size=None,
        batch_format="pyarrow",
        compute=ray.data.ActorPoolStrategy(size=actors, max_tasks_in_flight_per_actor=2),
        num_cpus=cpus,
        num_gpus=int(job.gpu),
    )
    kind.write(rows, folder, filesystem=writing)


def _analyzer_job(
    given: Mapping[str, Any],
    answer: Callable[[Analyzer, list[Any], list[Any]], Iterator[Answer | Error]],
    keys: Sequence[str],
) -> _Job:
    gpu = given.get("device", "").startswith("cuda")

    def open_analyzer(threads: int) -> Analyzer:
        # Ray says how many cores an actor has, but not which.
        shared: dict[str, Any] = {"threads": threads, "pin_threads": False} | (
            {} if gpu else {"goal": "throughput"}
        )
        return Analyzer(**shared | dict(given))

    return _Job(open_analyzer, answer, keys, gpu)


def _by_day(
    analyze: Callable[..., Iterator[Analysis | Error]], texts: list[Any], days: list[Any]
) -> list[Analysis | Error]:
    """The rows of one day share a call. A cell that holds no day is only its own rows' error."""
    places: dict[str, list[int]] = {}
    for place, cell in enumerate(days):
        written = "" if cell is None else str(cell).strip()
        stamp = re.match(r"(\d{4}-\d\d-\d\d)[T ]\d", written)
        places.setdefault(stamp[1] if stamp else written, []).append(place)
    outcomes: dict[int, Analysis | Error] = {}
    for day, group in places.items():
        own = [texts[place] for place in group]
        try:
            answers = list(analyze(own, today=day) if day else analyze(own))
        except InvalidArgumentError as error:
            if not day:
                raise
            list(analyze([]))  # Raises if the call is wrong whatever its day.
            answers = [error] * len(group)
        outcomes.update(zip(group, answers, strict=True))
    return [outcomes[place] for place in range(len(texts))]


def extract(
    files: Location,
    output: Location,
    task: Task | Schema,
    *,
    column: str = "text",
    today_column: str | None = None,
    cpus: int | None = None,
    actors: int | None = None,
    settings: Mapping[str, Any] | None = None,
    **options: Unpack[Options],
) -> None:
    """Adds `results`, `label` if the task classifies, and `error` where a row fails. Examples and
    an upstream add `answered_by`, `unconfirmed` and `nearest`.

    `actors` have `cpus` threads each, and by default fill the cluster. `settings` are the arguments
    of each one's Analyzer. `today_column` holds the day from which each row's relative dates count.
    """
    given, asked = anchored(settings or {}), with_examples(anchored(options))
    if today_column is not None and "today" in asked:
        raise InvalidArgumentError("give today or today_column, not both")
    if asked.get("today") == "now":  # One day for the job, whatever its nodes' clocks and zones.
        asked["today"] = datetime.date.today()
    # It may be a name, which only an analyzer can look up. So it may classify.
    if isinstance(task, str) and given.get("tasks"):
        labelled = True
    else:
        if not isinstance(task, Task):
            task = Task(task) if isinstance(task, str) else Task.from_schema(task)
        labelled = task._native.classifies()
    confirms = "ask_below" in asked or "upstream" in given
    shown = {
        "answered_by": confirms or "examples" in asked,
        "unconfirmed": confirms,
        "nearest": asked.get("nearest"),
    }
    answered = ["results", *(key for key, wanted in shown.items() if wanted)]

    def answer(analyzer: Analyzer, texts: list[Any], days: list[Any]) -> Iterator[Answer | Error]:
        def analyze(some: list[Any], **day: Any) -> Iterator[Analysis | Error]:
            return analyzer.extract_iter(some, task, **asked, **day)

        for text, outcome in zip(texts, _by_day(analyze, texts, days), strict=True):
            if isinstance(outcome, Error):
                yield outcome
            else:
                spans = bool(outcome) and outcome[0].start is not None
                label = {"label": None if spans else outcome.label} if labelled else {}
                # The offsets of a list of turns select from its transcript.
                kept = answered if isinstance(text, str) else ["text", *answered]
                yield label | {k: v for k, v in outcome.to_dict().items() if k in kept}

    keys = ("label", *answered, "error") if labelled else (*answered, "error")
    columns = Columns(column, day=today_column)
    _run(_analyzer_job(given, answer, keys), files, output, columns, cpus, actors)


def classify(
    files: Location, output: Location, labels: Classes, *, multi: bool = False, **others: Any
) -> None:
    """As `extract`, with labels as for `Analyzer.classify`."""
    extract(files, output, Task.from_classes(labels, multi=multi), **others)


def mask(
    files: Location,
    output: Location,
    *,
    column: str = "text",
    keep: Sequence[str] = (),
    cpus: int | None = None,
    actors: int | None = None,
    settings: Mapping[str, Any] | None = None,
    **options: Unpack[MaskOptions],
) -> None:
    """Writes `masked`, `spans` and `error`. Other columns may be personal too, so only those that
    `keep` names are copied, unmasked.
    """
    kept, keys = [keep] if isinstance(keep, str) else list(keep), ("masked", "spans", "error")
    for name in kept:
        if name.strip().casefold() in (column.strip().casefold(), "turns"):
            raise InvalidArgumentError(f"keep cannot name {name}, which holds the text to mask")
        if name.casefold() in keys:
            raise InvalidArgumentError(f"keep cannot name {name}, where answers go")

    def answer(analyzer: Analyzer, texts: list[Any], _days: list[Any]) -> Iterator[Answer | Error]:
        for outcome in analyzer.mask_iter(texts, **options):
            yield outcome if isinstance(outcome, Error) else outcome.to_dict()

    job = _analyzer_job(anchored(settings or {}), answer, keys)
    _run(job, files, output, Columns(column, kept=kept), cpus, actors)


def translate(
    files: Location,
    output: Location,
    to: str,
    *,
    column: str = "text",
    cpus: int | None = None,
    actors: int | None = None,
    settings: Mapping[str, Any] | None = None,
    **options: Unpack[TranslationOptions],
) -> None:
    """As `extract`, with a Translator. It adds `translation`, `notes` and `error`."""
    given, asked = anchored(settings or {}, translator=True), anchored(options)

    def cells(made: Translation) -> Answer:
        notes = {"notes": made.to_dict()["notes"]} if made.notes else {}
        return {"translation": made.translation} | notes

    def answer(
        translator: Translator, texts: list[Any], _days: list[Any]
    ) -> Iterator[Answer | Error]:
        for outcome in translator.translate_iter(texts, to, **asked):
            if isinstance(outcome, IncompleteError):
                yield cells(outcome.translation) | {"error": str(outcome)}
            else:
                yield outcome if isinstance(outcome, Error) else cells(outcome)

    def open_translator(threads: int) -> Translator:
        shared: dict[str, Any] = {"threads": threads}
        return Translator(**shared | given)

    job = _Job(open_translator, answer, ("translation", "notes", "error"))
    _run(job, files, output, Columns(column), cpus, actors)
