"""What each subcommand does."""

import json
import logging
import math
import tomllib
from argparse import Namespace
from pathlib import Path
from random import Random
from typing import get_args

import torch

from .adapter import WORD_IDS, WORD_VECTORS, Adapter, Part
from .base import DEFAULT_NAME, FILES, Base, fetch_default
from .calibration import calibrate_classes, calibrate_spans
from .descriptions import Varier as DescriptionVarier
from .descriptions import read_descriptions
from .export import general_texts, labelled_rows
from .mixture import Row, Varier, draw, read_folders, weight_of
from .parts import Classifier, Extractor
from .products import freeze_in_fp32, freezer_in_int8
from .prompts import ClassPrompt, Prompter, SpanPrompt
from .rows import DataError, Source
from .tagger import Tagger, prompt_of
from .trainer import Model, P, Settings, Trainer
from .word_vectors import word_vectors

log = logging.getLogger(__name__)

CALIBRATION_ROWS = 200
ROW_FILES = ("toml", "jsonl", "json", "txt")


def spread(task: list[Row]) -> list[Row]:
    """Few enough of a task's rows that a large file does not outweigh the others in calibration."""
    return task[:: math.ceil(len(task) / CALIBRATION_ROWS)]


def refuse_read_file(output: Path, arguments: Namespace, model: Path) -> None:
    given = vars(arguments)
    read = [given.get(option) for option in ("start", "weights", "kernels", "test", "replay")]
    read += given.get("rows", ())
    read += [model / name for name in FILES]
    for folder in (*given.get("data", ()), *arguments.dev):
        read += [file for kind in ROW_FILES for file in folder.rglob(f"*.{kind}")]
    if output.is_file() and any(file and file.exists() and file.samefile(output) for file in read):
        raise DataError(f"{output} is a file that this run reads; choose another --output")


class Run:
    def __init__(self, arguments: Namespace) -> None:
        self.arguments = arguments
        self.output: Path = arguments.output
        if not self.output.parent.is_dir() or self.output.is_dir():
            raise DataError(f"{self.output} cannot be written as a file")
        self.development = read_folders(arguments.dev)
        torch.set_num_threads(arguments.threads)
        self.device = torch.device(arguments.device)
        if self.device.type == "cuda" and not torch.cuda.is_available():
            raise DataError("this PyTorch finds no CUDA device")
        int8 = arguments.kernels and self.device.type == "cpu" and arguments.precision == "int8"
        self.freeze = freezer_in_int8(arguments.kernels) if int8 else freeze_in_fp32
        model = arguments.model or fetch_default()
        refuse_read_file(self.output, arguments, model)
        self.base = Base.load(model, self.device)
        if arguments.start:
            self.adapter = Adapter.load(arguments.start)
        else:
            name = arguments.model.resolve().name if arguments.model else DEFAULT_NAME
            self.adapter = Adapter.fresh(self.base, name, arguments.seed)
        for part in get_args(Part):
            if (separate := vars(arguments).get(f"{part}_separate_layers")) is not None:
                self.adapter.metadata[f"{part}_separate_layers"] = str(separate)
        self.checkpoints: list[Path] = []
        self.prompter = Prompter(self.base.folder, self.adapter.metadata["extract_prompts"] == "2")

    def extractor(self) -> Extractor:
        return Extractor(self.base, self.adapter, self.freeze, self.device)

    def classifier(self) -> Classifier:
        return Classifier(self.base, self.adapter, self.freeze, self.device)

    def fit(self, model: Model[P], prompts: list[P], rate: float) -> None:
        log.info("%s: %d rows, %d tokens", model.name, len(prompts), sum(map(len, prompts)))
        settings = Settings(rate, self.arguments.step_tokens, self.arguments.seed)
        self.checkpoints.append(Path(f"{self.output}.{model.name}.checkpoint"))
        Trainer(model, prompts, settings, self.checkpoints[-1]).run(self.arguments.threads)

    def train(self, model: Model[P], prompts: list[P], rate: float) -> None:
        self.fit(model, prompts, rate)
        share, start = self.arguments.start_share, self.adapter.of(model.name)
        trained = {name: tensor.detach().cpu() for name, tensor in model.parameters.items()}
        self.adapter.update(model.name, {k: v.lerp(start[k], share) for k, v in trained.items()})

    def calibrate(self) -> None:
        fits: dict[str, float] = {}
        if rows := [r for one in self.development for task in one.span_tasks for r in spread(task)]:
            scale, offset = calibrate_spans(self.extractor(), self.prompter, rows)
            fits |= {"extract_scale": scale, "extract_offset": offset}
        if tasks := [spread(task) for one in self.development for task in one.class_tasks]:
            fits |= calibrate_classes(self.classifier(), self.prompter, tasks)
        for key, value in fits.items():
            log.info("%s: %.3f", key, value)
            self.adapter.metadata[key] = f"{value:.4f}"

    def finish(self) -> None:
        self.calibrate()
        self.adapter.save(self.output)
        for checkpoint in self.checkpoints:
            checkpoint.unlink()


def prompts_of(
    sources: list[Source], prompter: Prompter, arguments: Namespace
) -> tuple[list[SpanPrompt], list[ClassPrompt]]:
    weights = tomllib.loads(arguments.weights.read_text("utf-8-sig")) if arguments.weights else {}
    spans, classes = [], []
    for source in sources:
        random = Random(f"{arguments.seed} {source.name}")
        varier = Varier(prompter, random, arguments.keep_wordings)
        passes = arguments.epochs * weight_of(source, weights)
        spans += [varier.spans(row, task) for row, task in draw(source.span_tasks, passes, random)]
        classes += [varier.classes(row) for row, _ in draw(source.class_tasks, passes, random)]
    return spans, classes


def train(arguments: Namespace) -> None:
    sources = read_folders(arguments.data)
    run = Run(arguments)
    # A part that is trained learns the newest prompts, whichever it knew.
    prompter = Prompter(run.base.folder, marks_parents=True)
    spans, classes = prompts_of(sources, prompter, arguments)
    if spans and arguments.only != "classify":
        run.prompter = prompter
        run.adapter.metadata["extract_prompts"] = "2"
        run.train(run.extractor(), spans, arguments.extract_rate)
    if classes and arguments.only != "extract":
        run.adapter.metadata["classify_prompts"] = "2"
        run.train(run.classifier(), classes, arguments.classify_rate)
    if not run.checkpoints:
        raise DataError("there is no row to train on")
    run.finish()


def calibrate(arguments: Namespace) -> None:
    Run(arguments).finish()


def words(arguments: Namespace) -> None:
    run = Run(arguments)
    ids, vectors = word_vectors(run.prompter.tokenizer)
    run.adapter.tensors |= {WORD_IDS: ids.float(), WORD_VECTORS: vectors}
    run.finish()


def tagger(arguments: Namespace) -> None:
    rows = [row for folder in arguments.data for row in read_descriptions(folder)]
    run = Run(arguments)
    vary = DescriptionVarier(rows, random := Random(arguments.seed))
    whole, rest = divmod(round(arguments.epochs * len(rows)), len(rows))
    prompts = [
        prompt_of(vary(row), run.prompter) for row in rows * whole + random.sample(rows, rest)
    ]
    model = Tagger(run.base, run.freeze, run.device, arguments.seed)
    if arguments.start:
        model.continue_from(run.adapter)
    run.fit(model, [prompt for prompt in prompts if prompt.tags], arguments.rate)
    run.adapter = model.adapter(run.adapter.metadata["base"])
    run.finish()


def export(arguments: Namespace) -> None:
    for path in arguments.files:
        for row in labelled_rows(path):
            print(json.dumps(row, ensure_ascii=False))


def texts(arguments: Namespace) -> None:
    print(*general_texts(read_folders(arguments.folders)), sep="\n")
