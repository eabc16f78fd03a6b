import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

from . import business, samples
from .command import Command
from .descriptions import descriptions

PARTS: dict[str, Callable[[Command, Path], None]] = {
    "classes": partial(samples.real, classes=True),
    "spans": partial(samples.real, classes=False),
    "public": samples.public,
    "written": samples.written,
    "judgements": business.judgements,
    "absent": business.absent,
    "identifiers": business.identifiers,
    "values": business.values,
    "chats": business.chats,
    "meetings": business.meetings,
    "many-classes": samples.many_classes,
    "descriptions": descriptions,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        "bench/quality/run", description="Scores the answers. Other options go to the command."
    )
    parser.add_argument("folder", type=Path, help="the samples, with real/, business/ and values/")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--command", type=Path, required=True, help="another xiyi to measure")
    arguments, options = parser.parse_known_args()
    for part in arguments.parts:
        print(f"== {part}", flush=True)
        PARTS[part](Command(arguments.command, options), arguments.folder)


main()
