"""Batch jobs on a Ray cluster. It needs `pip install "xiyi[ray]"`; see docs/python.md.

>>> xiyi.ray.classify("s3://bucket/tickets", "s3://bucket/labelled", ["物流", "发票", "其他"])

`files` is a file or a folder of Parquet, CSV, TSV or JSON Lines, which all nodes can read. Each row
is written once, in no set order, to files of the same kind in the folder `output`.
"""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any, TypeAlias, Unpack

import pyarrow as pa
import ray
from pyarrow import fs

from ._arguments import Pair, fields_of, only
from ._engine import anchored
from ._methods import Options, TranslationOptions, _compiled
from ._predicting import Job, Read, read_classes, read_embedding, read_entities, read_score
from ._rows import by_day, check_one_query, provenance_keys, with_one_day
from ._tables import FORMATS, Answer, Columns, Format
from .analyzer import Analyzer
from .errors import Error, FileError, IncompleteError, InvalidArgumentError
from .examples import with_examples
from .masking import MaskOptions
from .predictor import Predictor
from .results import Analysis, Translation
from .retrieval import EmbedOptions, ScoreOptions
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
    # Of the texts, and their cells of the other column.
    answer: Callable[[Any, list[Any], list[Any]], Iterator[Answer | Error]]
    keys: Sequence[str]
    gpu: bool = False
    # Gives `keys`, where only an engine can tell them.
    find_keys: Callable[[Any], Sequence[str]] | None = None


class _Actor:
    def __init__(self, job: _Job, kind: Format, columns: Columns, threads: int) -> None:
        self._job, self._kind, self._columns = job, kind, columns
        self._engine = job.open(threads)

    def __call__(self, rows: pa.Table) -> pa.Table:
        def answering(texts: list[Any], others: list[Any]) -> Iterator[Answer | Error]:
            return self._job.answer(self._engine, texts, others)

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


def _with_keys(job: _Job, cpus: int) -> _Job:
    """Asks an engine like the actors', since the driver may have neither their model nor a GPU."""
    if (find_keys := job.find_keys) is None:
        return job

    @ray.remote(num_cpus=cpus, num_gpus=int(job.gpu), max_calls=1)  # type: ignore[untyped-decorator]
    def ask() -> Sequence[str] | Error:
        try:
            return find_keys(job.open(cpus))
        except Error as error:
            return error

    return replace(job, keys=only([ray.get(ask.remote())]))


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
        fn_constructor_args=(_with_keys(job, cpus), kind, columns, cpus),
        batch_size=None,
        batch_format="pyarrow",
        compute=ray.data.ActorPoolStrategy(size=actors, max_tasks_in_flight_per_actor=2),
        num_cpus=cpus,
        num_gpus=int(job.gpu),
    )
    kind.write(rows, folder, filesystem=writing)


def _encoder_job(
    engine: Callable[..., object],
    given: Mapping[str, Any],
    answer: Callable[[Any, list[Any], list[Any]], Iterator[Answer | Error]],
    keys: Sequence[str],
) -> _Job:
    gpu = given.get("device", "").startswith("cuda")

    def open_engine(threads: int) -> object:
        # Ray says how many cores an actor has, but not which.
        shared: dict[str, Any] = {"threads": threads, "pin_threads": False} | (
            {} if gpu else {"goal": "throughput"}
        )
        return engine(**shared | dict(given))

    return _Job(open_engine, answer, keys, gpu)


def _cells_of(job: Job, outcome: Any) -> Answer:
    if job == Job.EMBED:
        return {"embedding": outcome.embedding}
    if job == Job.RERANK:
        return {"score": outcome.score}
    label = {"label": outcome.label} if job == Job.CLASSIFY else {}
    return label | {"results": outcome.to_dict()["results"]}


_PREDICTIONS: dict[Job, tuple[Read[Any], list[str]]] = {
    Job.CLASSIFY: (read_classes, ["label", "results"]),
    Job.EXTRACT: (read_entities, ["results"]),
    Job.EMBED: (read_embedding, ["embedding"]),
    Job.RERANK: (read_score, ["score"]),
}


def _predict(
    kind: Job,
    files: Location,
    output: Location,
    columns: Columns,
    query: str | None = None,
    /,
    *,
    cpus: int | None = None,
    actors: int | None = None,
    settings: Mapping[str, Any] | None = None,
    **options: Any,
) -> None:
    given, fields = anchored(settings or {}), fields_of(options)
    if not given.keys() & {"model", "config"}:
        raise InvalidArgumentError(
            'without a task or labels, name a model of your own: settings={"model": …}'
        )

    def answer(
        predictor: Predictor, texts: list[Any], others: list[Any]
    ) -> Iterator[Answer | Error]:
        if query is not None:
            others = [query] * len(texts)
        items = map(Pair, texts, others) if (columns.other, query) != (None, None) else texts
        for outcome in predictor._predict(kind, _PREDICTIONS[kind][0], items, fields):
            if isinstance(outcome, Error):
                yield outcome
            else:
                cut = {"tokens_cut": outcome.tokens_cut} if outcome.tokens_cut else {}
                yield _cells_of(kind, outcome) | cut

    def find_keys(predictor: Predictor) -> list[str]:
        list(answer(predictor, [], []))  # A wrong model or option is raised before any row runs.
        return [*_PREDICTIONS[kind][1], "tokens_cut", "error"]

    job = replace(_encoder_job(Predictor, given, answer, []), find_keys=find_keys)
    _run(job, files, output, columns, cpus, actors)


def extract(
    files: Location,
    output: Location,
    task: Task | Schema | None = None,
    *,
    column: str = "text",
    today_column: str | None = None,
    cpus: int | None = None,
    actors: int | None = None,
    settings: Mapping[str, Any] | None = None,
    **options: Unpack[Options],
) -> None:
    """Adds `results`, `label` if the task classifies, and `error` where a row fails. Examples and
    an upstream add `answered_by`, `unconfirmed` and `nearest`. Several questions add `tasks`.

    `actors` have `cpus` threads each, and by default fill the cluster. `settings` are the arguments
    of each one's Analyzer. `today_column` holds the day from which each row's relative dates count.

    Without a task, the model that `settings` name finds its own entities, in a Predictor.
    """
    if task is None:
        if today_column is not None:
            raise InvalidArgumentError("today_column needs a task")
        placing: dict[str, Any] = {"cpus": cpus, "actors": actors, "settings": settings}
        return _predict(Job.EXTRACT, files, output, Columns(column), **placing, **options)
    given = anchored(settings or {})
    asked = with_one_day(with_examples(anchored(options)), today_column)
    compiled = _compiled(task)  # A string is read by the workers, with their model and named tasks.
    answered = ["results", *provenance_keys(asked, given)]

    def keys_for(questions: Sequence[Task]) -> list[str]:
        if len(questions) > 1:
            return ["tasks", "error"]
        # A named task may be changed into a classification while the job runs.
        may_be_named = isinstance(compiled, str) and given.get("tasks")
        labelled = may_be_named or questions[0]._native.classifies()
        return [*(["label"] if labelled else []), *answered, "error"]

    def find_keys(analyzer: Analyzer) -> list[str]:
        if isinstance(compiled, Task):
            return keys_for([compiled])
        return keys_for(list(analyzer._questions(compiled, fields_of(asked)).values()))

    def answer(analyzer: Analyzer, texts: list[Any], days: list[Any]) -> Iterator[Answer | Error]:
        def analyze(some: list[Any], **day: Any) -> Iterator[Analysis | Error]:
            return analyzer.extract_iter(some, compiled, **asked, **day)

        keys = find_keys(analyzer)
        for text, outcome in zip(texts, by_day(analyze, texts, days), strict=True):
            if isinstance(outcome, Error):
                yield outcome
            else:
                spans = bool(outcome) and outcome[0].start is not None
                label = {"label": None if spans else outcome.label} if "label" in keys else {}
                # The offsets of a list of turns select from its transcript.
                kept = keys if isinstance(text, str) else ["text", *keys]
                yield label | {k: v for k, v in outcome.to_dict().items() if k in kept}

    job = _encoder_job(
        Analyzer, given, answer, keys_for([compiled]) if isinstance(compiled, Task) else []
    )
    job.find_keys = None if job.keys else find_keys
    _run(job, files, output, Columns(column, today_column), cpus, actors)


def classify(
    files: Location,
    output: Location,
    labels: Classes | None = None,
    *,
    multi: bool = False,
    pair_column: str | None = None,
    **others: Any,
) -> None:
    """As `extract`, with labels as for `Analyzer.classify`.

    Without labels, the model that `settings` name answers in its own, in a Predictor.
    `pair_column` may then hold each row's second text.
    """
    if labels is not None:
        if pair_column is not None:
            raise InvalidArgumentError("pair_column is for a model's own labels, so give no labels")
        return extract(files, output, Task.from_classes(labels, multi=multi), **others)
    if multi:
        raise InvalidArgumentError(
            "multi needs labels; a model knows whether its own are multi-label"
        )
    columns = Columns(others.pop("column", "text"), pair_column, "pair_column")
    _predict(Job.CLASSIFY, files, output, columns, **others)


def embed(
    files: Location,
    output: Location,
    *,
    column: str = "text",
    cpus: int | None = None,
    actors: int | None = None,
    settings: Mapping[str, Any],
    **options: Unpack[EmbedOptions],
) -> None:
    """Adds `embedding`, `tokens_cut` and `error`. `settings` are a Predictor's, with its model."""
    placing: dict[str, Any] = {"cpus": cpus, "actors": actors, "settings": settings}
    _predict(Job.EMBED, files, output, Columns(column), **placing, **options)


def rerank(
    files: Location,
    output: Location,
    query: str | None = None,
    *,
    column: str = "text",
    query_column: str | None = None,
    cpus: int | None = None,
    actors: int | None = None,
    settings: Mapping[str, Any],
    **options: Unpack[ScoreOptions],
) -> None:
    """As `embed`, but it adds `score`, for `query` or for each row's own in `query_column`."""
    check_one_query(query, query_column, options)
    placing: dict[str, Any] = {"cpus": cpus, "actors": actors, "settings": settings}
    columns = Columns(column, query_column, "query_column")
    _predict(Job.RERANK, files, output, columns, query, **placing, **options)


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

    job = _encoder_job(Analyzer, anchored(settings or {}), answer, keys)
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
