"""The command that is measured."""

import json
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def read_rows(path: Path) -> list[Json]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def schema(labels: object) -> tuple[str, str]:
    return "--schema", json.dumps(labels, ensure_ascii=False)


def f1(right: int, found: int, expected: int) -> float:
    return 2 * right / (found + expected)


@dataclass(frozen=True)
class Command:
    program: Path
    options: Sequence[str]

    def run(self, *words: str | Path, lines: str = "") -> list[Json]:
        call = [self.program, *words, *self.options, "--format", "jsonl"]
        done = subprocess.run(call, input=lines, stdout=subprocess.PIPE, text=True, check=True)
        return [json.loads(line) for line in done.stdout.split("\n") if line]

    def results(self, rows: Sequence[Json], *options: str | Path) -> list[list[Json]]:
        lines = "".join(json.dumps({"text": row["text"]}) + "\n" for row in rows)
        answers = self.run(
            "extract", "--input", "-", "--input-format", "jsonl", *options, lines=lines
        )
        return [answer["results"] for answer in answers]
