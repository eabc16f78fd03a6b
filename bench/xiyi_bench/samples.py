"""The texts that all engines get."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from xiyi_training.written import read_written

MINUTES_CHARACTERS = 5000


@dataclass(frozen=True)
class Samples:
    source: str
    classes: list[str]
    # Each with its class.
    headlines: list[tuple[str, str]]
    minutes: str
    minutes_task: str
    # Real English sentences, and others to calibrate quantisers on. The project has none.
    news: list[str] = field(default_factory=list)
    calibration: list[str] = field(default_factory=list)


def fill(documents: list[str]) -> str:
    text = "\n".join(documents)
    return (text * (MINUTES_CHARACTERS // len(text) + 1))[:MINUTES_CHARACTERS]


def from_eval(folder: Path) -> Samples:
    def rows(name: str) -> list[dict[str, str]]:
        return [json.loads(line) for line in (folder / name).read_bytes().splitlines()]

    return Samples(
        "tnews, minutes, ntrex and wmt22",
        json.loads((folder / "tnews.schema.json").read_bytes())["labels"],
        [(row["text"], row["label"]) for row in rows("tnews.jsonl")],
        fill([row["text"] for row in rows("minutes.jsonl")]),
        (folder / "minutes.task.txt").read_text("utf-8").strip(),
        [row["en"] for row in rows("ntrex.jsonl")],
        [row["en"] for row in rows("wmt22_enzh.jsonl")],
    )


def from_written(folder: Path) -> Samples:
    headlines = read_written(folder / "headlines.toml").class_tasks[0]
    minutes = read_written(folder / "minutes.toml").span_tasks
    return Samples(
        "the project's model-written rows",
        [label.names[0] for label in headlines[0].classes],
        [(row.text, row.true[0].names[0]) for row in headlines if row.true],
        fill([row.text for task in minutes for row in task if not row.ancestors]),
        "提取：1. 决策结论 2. 待办事项 3. 每个待办事项的负责人 4. 每个待办事项的日期",
    )
