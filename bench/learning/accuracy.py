"""Accuracy and confidence, with examples of each kind."""

import json
import random
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import mean

import xiyi

from . import peers
from .samples import Row, Sample

DRAWS = range(5)


class Trial:
    def __init__(self, analyzer: xiyi.Analyzer, sample: Sample, folder: Path) -> None:
        self.analyzer = analyzer
        self.sample = sample
        # `xiyi suggest` finds the readings of a file's texts in the cache.
        self.pool = folder / f"{sample.name}.jsonl"
        self.pool.write_text("".join(json.dumps({"text": t}) + "\n" for t, _ in sample.examples))

    def judge(self, rows: list[Row], examples: Sequence[Row | str]) -> list[tuple[float, bool]]:
        """Each row's confidence and whether it is right, the least sure first."""
        given = [{"text": one} if isinstance(one, str) else one for one in examples]
        texts = [text for text, _ in rows]
        answers = self.analyzer.classify_batch(texts, self.sample.labels, examples=given or None)
        pairs = zip(answers, rows, strict=True)
        return sorted((answer[0].confidence, answer.label == row[1]) for answer, row in pairs)

    def accuracy(self, rows: list[Row], examples: Sequence[Row | str]) -> float:
        return mean(right for _, right in self.judge(rows, examples))

    def suggested(self, count: int) -> list[Row]:
        schema = json.dumps({"labels": self.sample.labels})
        command = [sys.executable, "-m", "xiyi", "suggest", "--schema", schema]
        command += ["--input", str(self.pool), "--examples", str(self.pool), "--count", str(count)]
        sheet = subprocess.run(command, check=True, capture_output=True).stdout
        labels = dict(self.sample.examples)
        return [
            (text, labels[text]) for text in (json.loads(x)["text"] for x in sheet.splitlines())
        ]

    def figures(self) -> dict[str, float]:
        sample, test = self.sample, self.sample.test
        everything = test + sample.examples
        # With unlabelled rows first, the model reads each text once for all that follows.
        self.analyzer.classify(test[0][0], sample.labels, examples=xiyi.Examples(self.pool))
        found = {
            "No examples": self.accuracy(test, []),
            "Unlabelled rows": self.accuracy(test, [text for text, _ in test]),
        }
        uneven = [sample.uneven(seed) for seed in DRAWS]
        seen = list({row for rows in uneven for row in rows})
        answers = self.analyzer.classify_batch([text for text, _ in seen], sample.labels)
        right = {row: answer.label == row[1] for row, answer in zip(seen, answers, strict=True)}
        found["Gain from uneven unlabelled rows"] = mean(
            self.accuracy(rows, [text for text, _ in rows]) - mean(map(right.__getitem__, rows))
            for rows in uneven
        )
        for each in (1, 5, 20):
            found[f"{each} a class"] = self.accuracy(test, sample.first(each))
        for each in (5, 20):
            found[f"TF-IDF, {each} a class"] = peers.tf_idf(sample.first(each), test)
            found[f"MiniLM, {each} a class"] = peers.minilm(sample.first(each), test)

        judged = self.judge(test, sample.first(5))
        wrong = [not right for _, right in judged]
        found["Wrong rows in the least sure 30%"] = sum(wrong[: len(wrong) * 3 // 10]) / sum(wrong)
        sure = [right for confidence, right in judged if confidence >= 0.9]
        found["Rows at 0.9 or more"] = len(sure) / len(judged)
        found["Of all rows, those at 0.9 and right"] = sum(sure) / len(judged)

        count = min(max(3 * len(sample.labels), 20), len(everything) // 6)
        found["Suggested rows"] = self.accuracy(test, self.suggested(count))
        found["As many random rows"] = mean(
            self.accuracy(test, random.Random(seed).sample(sample.examples, count))
            for seed in DRAWS
        )
        return found


def report(analyzer: xiyi.Analyzer, samples: list[Sample]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        columns = [Trial(analyzer, sample, Path(folder)).figures() for sample in samples]
    print("| |", " | ".join(sample.name for sample in samples), "| Mean |")
    print("|---" * (len(samples) + 2) + "|")
    for title in columns[0]:
        values = [column[title] for column in columns]
        print(f"| {title} |", " | ".join(f"{v:.2f}" for v in values), f"| {mean(values):.3f} |")
