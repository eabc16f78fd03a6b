"""Samples that `xiyi eval` scores."""

import json
import time
from pathlib import Path
from statistics import mean, median

from .command import Command, Json, read_rows, schema

PUBLIC = (
    *("cluener", "msra", "resume", "crosswoz_slots", "xsid_slots", "fewfc", "finre"),
    *("tnews", "eprstmt"),
)
BUSINESS = ("tickets", "refunds", "minutes")
ROUNDS = 3


def report(name: str, scores: Json) -> float:
    """Prints a sample's line, and returns its accuracy or exact F1."""
    exact = scores["exact"]
    line = f"{name:22} {exact['f1']:.3f}  precision {exact['precision']:.2f}"
    line += f"  recall {exact['recall']:.2f}  ECE {scores['calibration']['error']:.2f}"
    if "overlap" in scores:
        line += f"  by overlap {scores['overlap']['f1']:.3f}"
    sure = [one for one in scores["calibration"]["bins"] if one["confidence"] >= 0.9]
    line += "".join(f"  right at 0.9: {one['right']:.2f} of {one['results']}" for one in sure)
    print(line, flush=True)
    return float(exact["f1"])


def real(command: Command, folder: Path, classes: bool) -> None:
    scores = [
        report(name, command.run("eval", folder / f"real/{name}.jsonl")[0])
        for path in sorted(folder.glob("real/*.schema.json"))
        if ("labels" in json.loads(path.read_bytes())) == classes
        for name in [path.name.removesuffix(".schema.json")]
    ]
    print(f"{'mean':22} {mean(scores):.3f}")


def public(command: Command, folder: Path) -> None:
    for name in PUBLIC:
        report(name, command.run("eval", folder / f"{name}.jsonl")[0])


def written(command: Command, folder: Path) -> None:
    for name in BUSINESS:
        task = ("--task-file", folder / f"{name}.task.txt")
        report(name, command.run("eval", folder / f"{name}.jsonl", *task)[0])


def many_classes(command: Command, folder: Path) -> None:
    """The same texts with all of the sample's classes, and with every eighth."""
    rows = read_rows(folder / "real/city_offices.jsonl")[:60]
    classes = json.loads((folder / "real/city_offices.schema.json").read_bytes())["labels"]

    def seconds(texts: list[Json], labels: list[str]) -> float:
        began = time.perf_counter()
        command.results(texts, *schema({"labels": labels}))
        return time.perf_counter() - began

    def each(labels: list[str]) -> float:
        return (seconds(rows, labels) - seconds(rows[:1], labels)) / (len(rows) - 1)

    pairs = [(each(classes), each(classes[::8])) for _ in range(ROUNDS)]
    many, few = (1000 * median(side) for side in zip(*pairs, strict=True))
    print(
        f"{len(classes)} classes {many:.0f} ms, {len(classes[::8])} {few:.0f} ms: {many / few:.2f}x"
    )
