"""How often a task's description is read as its writer meant it."""

import json
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from .command import Command, Json, read_rows

UNSEEN = Path(__file__).resolve().parents[2] / "training/data/descriptions/unseen"


def paths(labels: list[Json], parent: str = "") -> Iterator[str]:
    for label in labels:
        yield parent + label["name"]
        yield from paths(label["children"], f"{parent}{label['name']}>")


def reading(command: Command, description: str) -> list[Json] | None:
    """Its questions, or None if it is refused."""
    call = [str(command.program), "explain", "--task", description, *command.options]
    done = subprocess.run(call, capture_output=True, text=True, check=False)
    if done.returncode != 0 and "not understood" in done.stderr:
        return None
    done.check_returncode()
    shown = json.loads(done.stdout)
    tasks = [task["schema"] for task in shown["tasks"].values()] if "tasks" in shown else [shown]
    return [task | {"labels": list(paths(task["labels"]))} for task in tasks]


def is_meant(found: list[Json], row: Json) -> bool:
    """A row of the shared samples has one question, whose names are given without their parents."""

    def key(question: Json, labels: list[str]) -> tuple[str, bool, list[str]]:
        return question["kind"], question.get("multi", False), sorted(labels)

    if "questions" in row:
        return sorted(key(q, q["labels"]) for q in found) == sorted(
            key(q, q["labels"]) for q in row["questions"]
        )
    names = [[path.rpartition(">")[2] for path in question["labels"]] for question in found]
    accepted = [row["labels"], *([name] for name in row.get("accept", ()))]
    return len(found) == 1 and any(key(found[0], names[0]) == key(row, one) for one in accepted)


def descriptions(command: Command, folder: Path) -> None:
    shared = [folder / "business/descriptions.jsonl", folder / "descriptions.jsonl"]
    for path in (*sorted(UNSEEN.glob("*.jsonl")), *shared):
        rows, began = read_rows(path), time.monotonic()
        counts = Counter(
            "refused" if found is None else "right" if is_meant(found, row) else "wrong"
            for row in rows
            for found in [reading(command, row["task"])]
        )
        shares = ", ".join(f"{counts[kind]} {kind}" for kind in ("right", "wrong", "refused"))
        each = (time.monotonic() - began) / len(rows) * 1000
        print(f"{path.parent.name}/{path.name}: {shares}; {each:.0f} ms a command", flush=True)
