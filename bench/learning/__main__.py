import argparse
from pathlib import Path

import xiyi

from . import accuracy, cost
from .samples import read_samples


def main() -> None:
    parser = argparse.ArgumentParser(
        "bench/learning/run", description="Measures what examples teach."
    )
    parser.add_argument(
        "folder", type=Path, help="with NAME.jsonl, NAME.examples.jsonl and NAME.schema.json"
    )
    parser.add_argument("--parts", nargs="+", choices=["accuracy", "cost"])
    parser.add_argument("--most", type=int, default=10_000, help="examples that are timed")
    arguments = parser.parse_args()
    parts = arguments.parts or ["accuracy", "cost"]
    samples = read_samples(arguments.folder)
    if not samples:
        parser.error(f"{arguments.folder} has no classification set")

    analyzer = xiyi.Analyzer()
    if "accuracy" in parts:
        accuracy.report(analyzer, samples)
    if "cost" in parts:
        # Learning weighs most where the model has least to do.
        cost.report(analyzer, min(samples, key=lambda sample: sample.work), arguments.most)


main()
