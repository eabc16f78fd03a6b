"""Trains the adapter of xiyi's default model. See docs/training.md."""

import argparse
import logging
import os
import sys
from pathlib import Path

from safetensors import SafetensorError

from . import commands, finetuning
from .rows import DataError


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def add_adapter_options(command: argparse.ArgumentParser, training: bool) -> None:
    add = command.add_argument
    add("--dev", type=Path, nargs="+", default=[], required=not training, help="to calibrate on")
    for part in ("extract", "classify"):
        add(f"--{part}-separate-layers", type=int, help="where labels and text stay apart")
    add_shared_options(command, needs_start=not training)


def add_shared_options(command: argparse.ArgumentParser, needs_start: bool) -> None:
    add = command.add_argument
    add("--output", type=Path, required=True, help="the adapter file to write")
    add("--start", type=Path, required=needs_start, help="the adapter to start from")
    add("--model", type=Path, help="a folder with another base model")
    add("--device", default="cpu", help="cpu, or cuda[:N]")
    add("--threads", type=positive, default=len(os.sched_getaffinity(0)))
    add("--precision", choices=["int8", "fp32"], default="int8", help="of the frozen products")
    add(
        "--kernels",
        type=Path,
        default=os.environ.get("XIYI_KERNELS"),
        help="libxiyi_products.so, which int8 needs; default: $XIYI_KERNELS",
    )


def parser() -> argparse.ArgumentParser:
    program = argparse.ArgumentParser("xiyi-train", description=__doc__)
    subcommands = program.add_subparsers(required=True)

    train = subcommands.add_parser("train", help="train an adapter; run it again to resume")
    train.set_defaults(command=commands.train)
    add = train.add_argument
    add("--data", type=Path, nargs="+", required=True, help="folders of rows")
    add("--weights", type=Path, help="TOML: how often each file's rows come in an epoch")
    add("--epochs", type=float, default=1)
    add("--only", choices=["extract", "classify"], help="leave the other part as it is")
    add("--keep-wordings", action="store_true", help="give each label its first name alone")
    add("--extract-rate", type=float, default=8e-4)
    add("--classify-rate", type=float, default=5e-4)
    add("--start-share", type=float, default=0, help="how far weights move back to --start's")
    add("--step-tokens", type=positive, default=1200)
    add("--seed", type=int, default=0)
    add_adapter_options(train, training=True)

    finetune = subcommands.add_parser("finetune", help="the training of `xiyi finetune`")
    finetune.set_defaults(command=finetuning.finetune, dev=[])
    add = finetune.add_argument
    add("--rows", type=Path, action="append", required=True, help="JSON Lines; again for each fold")
    add("--test", type=Path, help="rows to calibrate on, in place of folds")
    add("--replay", type=Path, help="general rows to mix in")
    add("--epochs", type=float)
    add("--start-f1", type=float, default=0, help="the better --start is, the more of it stays")
    add_shared_options(finetune, needs_start=True)

    calibrate = subcommands.add_parser("calibrate", help="only fit an adapter's confidences")
    calibrate.set_defaults(command=commands.calibrate)
    add_adapter_options(calibrate, training=False)

    words = subcommands.add_parser("words", help="give an adapter word vectors, for classes' names")
    words.set_defaults(command=commands.words, dev=[])
    add_shared_options(words, needs_start=True)

    tagger = subcommands.add_parser("tagger", help="train the tagger of task descriptions")
    tagger.set_defaults(command=commands.tagger, dev=[])
    add = tagger.add_argument
    add("--data", type=Path, nargs="+", required=True, help="folders of marked-up descriptions")
    add("--epochs", type=float, default=3)
    add("--rate", type=float, default=1e-3)
    add("--step-tokens", type=positive, default=1000)
    add("--seed", type=int, default=0)
    add_shared_options(tagger, needs_start=False)

    export = subcommands.add_parser("export", help="print TOML tasks as rows for `xiyi eval`")
    export.set_defaults(command=commands.export)
    export.add_argument("files", type=Path, nargs="+")

    texts = subcommands.add_parser("texts", help="print the texts that `xiyi finetune` replays")
    texts.set_defaults(command=commands.texts)
    texts.add_argument("folders", type=Path, nargs="+")
    return program


def main() -> None:
    arguments = parser().parse_args()
    logging.basicConfig(format="xiyi-train: %(message)s")
    logging.getLogger(__package__).setLevel(logging.INFO)
    try:
        arguments.command(arguments)
    except (DataError, OSError, SafetensorError) as error:
        sys.exit(f"xiyi-train: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
