"""Classification sets: NAME.jsonl to score, NAME.examples.jsonl, and NAME.schema.json."""

import json
import random
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

# A text and its class.
Row = tuple[str, str]


@dataclass(frozen=True)
class Sample:
    name: str
    labels: list[str]
    test: list[Row]
    examples: list[Row]

    @property
    def work(self) -> float:
        """The characters that the model reads for a text. Labels pass half of its layers."""
        texts = sum(len(text) for text, _ in self.test) / len(self.test)
        return texts + len("".join(self.labels)) / 2

    def first(self, each: int) -> list[Row]:
        """That many examples of each class, or as many as there are."""
        seen: Counter[str] = Counter()
        kept = []
        for row in self.examples:
            seen[row[1]] += 1
            if seen[row[1]] <= each:
                kept.append(row)
        return kept

    def uneven(self, seed: int) -> list[Row]:
        """Of all rows, the nth class of a random order keeps one in n, or in n² if they are few."""
        draw = random.Random(seed)
        order = draw.sample(self.labels, len(self.labels))
        power = 2 if len(order) <= 3 else 1
        shares = {label: (rank + 1) ** -power for rank, label in enumerate(order)}
        return [row for row in self.test + self.examples if draw.random() < shares[row[1]]]


def read_rows(path: Path) -> list[Row]:
    return [(row["text"], row["label"]) for row in map(json.loads, path.read_bytes().splitlines())]


def read_samples(folder: Path) -> list[Sample]:
    samples = []
    for path in sorted(folder.glob("*.schema.json")):
        name = path.name.removesuffix(".schema.json")
        if labels := json.loads(path.read_bytes()).get("labels"):
            rows = (read_rows(folder / f"{name}{end}.jsonl") for end in ("", ".examples"))
            samples.append(Sample(name, labels, *rows))
    return samples
