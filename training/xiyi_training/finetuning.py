"""What `xiyi finetune` runs: an adapter from all of a user's rows, and one without each fold."""

import hashlib
import logging
import re
from argparse import Namespace
from pathlib import Path
from random import Random
from typing import Generic, TypeVar

from .adapter import Adapter, write_atomically
from .commands import Run
from .recipes import STEP_TOKENS, ClassRecipe, Recipe, SpanRecipe, default_epochs, start_share
from .rows import DataError
from .tables import read_table
from .trainer import P, Settings, Trainer

Row = TypeVar("Row")

log = logging.getLogger(__name__)


def adapter_without(fold: Path) -> Path:
    return fold.with_name(f"without-{fold.stem}.safetensors")


def identity_of(arguments: Namespace) -> str:
    """Differs whenever the adapters would."""
    digest = hashlib.sha256(repr((arguments.epochs, arguments.start_f1, arguments.model)).encode())
    for path in (arguments.start, arguments.replay, *arguments.rows):
        digest.update(hashlib.sha256(path.read_bytes() if path else b"").digest())
    return digest.hexdigest()


class Finetuning(Generic[Row, P]):
    def __init__(self, run: Run, recipe: Recipe[Row, P]) -> None:
        self.run, self.recipe, self.model = run, recipe, recipe.model
        self.arguments = run.arguments
        self.folds = [self.read(path) for path in self.arguments.rows]
        self.replay = self.read(self.arguments.replay)
        windows = sum(map(len, self.folds))
        self.epochs = self.arguments.epochs or default_epochs(windows)
        self.start_share = start_share(self.arguments.start_f1, windows)
        # Where labels and text are apart, a few rows have little to teach.
        self.model.encoder.fix_separate_layers()
        for name, parameter in self.model.parameters.items():
            layer = re.match(r"encoder\.layer\.(\d+)\.", name)
            parameter.requires_grad_(not layer or int(layer[1]) >= self.model.encoder.fixed)

    def read(self, path: Path | None) -> list[Row]:
        return self.recipe.rows_of(read_table(path)) if path else []

    def load(self, adapter: Adapter) -> None:
        for name, tensor in adapter.of(self.model.name).items():
            self.model.parameters[name].data.copy_(tensor)

    def train(self, rows: list[Row], output: Path) -> Adapter:
        """Leaves the model with the adapter's weights. One that is finished is only read."""
        checkpoint = output.with_suffix(".checkpoint")
        if not output.exists():
            log.info("%s: training on %d windows", output.stem, len(rows))
            self.load(self.run.adapter)
            if rows:
                prompts = self.recipe.prompts(rows, self.replay, self.epochs, Random(0))
                settings = Settings(self.recipe.rate, STEP_TOKENS, seed=0)
                Trainer(self.model, prompts, settings, checkpoint).run(self.arguments.threads)
            for name, tensor in self.run.adapter.of(self.model.name).items():
                weights = self.model.parameters[name].data
                weights.lerp_(tensor.to(weights.device), self.start_share)
            adapter = Adapter(dict(self.run.adapter.tensors), dict(self.run.adapter.metadata))
            adapter.update(self.model.name, self.model.parameters)
            adapter.save(output)
        checkpoint.unlink(missing_ok=True)
        adapter = Adapter.load(output)
        self.load(adapter)
        return adapter

    def finish(self) -> None:
        adapters = {}
        if len(self.folds) > 1:
            for path, held in zip(self.arguments.rows, self.folds, strict=True):
                rest = [row for fold in self.folds if fold is not held for row in fold]
                output = adapter_without(path)
                adapters[output] = self.train(rest, output)
                self.recipe.judge(held)
        rows = [row for fold in self.folds for row in fold]
        adapters[self.run.output] = self.train(rows, self.run.output)
        self.recipe.judge(self.read(self.arguments.test))

        scale, offset = self.recipe.calibration()
        for output, adapter in adapters.items():
            adapter.metadata[f"{self.model.name}_scale"] = f"{scale:.4f}"
            adapter.metadata[f"{self.model.name}_offset"] = f"{offset:.4f}"
            if self.model.name == "extract":
                adapter.metadata["extract_tuned"] = "1"
            else:
                # The scale is now fitted to this very task.
                adapter.metadata.pop("classify_few_scale", None)
            adapter.save(output)


def forget_other_run(arguments: Namespace) -> None:
    """Removes what a run with other rows or settings has left under these names."""
    identity, mark = identity_of(arguments), arguments.output.with_suffix(".identity")
    if mark.exists() and mark.read_text() == identity:
        return
    for output in (*map(adapter_without, arguments.rows), arguments.output):
        output.unlink(missing_ok=True)
        output.with_suffix(".checkpoint").unlink(missing_ok=True)
    write_atomically(mark, identity.encode())


def finetune(arguments: Namespace) -> None:
    sources = [read_table(path) for path in arguments.rows]
    run = Run(arguments)
    forget_other_run(arguments)
    if any(source.span_tasks for source in sources):
        Finetuning(run, SpanRecipe(run)).finish()
    elif any(source.class_tasks for source in sources):
        Finetuning(run, ClassRecipe(run)).finish()
    else:
        raise DataError("there is no row to train on")
