"""Time with examples, against the same analyzer's time without."""

import random
import time
from collections.abc import Callable, Iterator
from itertools import islice
from statistics import median

import xiyi

from .samples import Row, Sample


def fresh_rows(sample: Sample) -> Iterator[Row]:
    """Halves of two texts of one class, joined. No text comes twice, so no cache helps."""
    draw = random.Random(0)
    rows = sample.test + sample.examples
    seen: set[str] = set()
    while True:
        first, label = draw.choice(rows)
        second = draw.choice([text for text, other in rows if other == label])
        text = first[: len(first) // 2] + second[len(second) // 2 :] + chr(0x4E00 + len(seen) % 999)
        if text not in seen:
            seen.add(text)
            yield text, label


def seconds(action: Callable[..., object], *arguments: object, **options: object) -> float:
    start = time.perf_counter()
    action(*arguments, **options)
    return time.perf_counter() - start


def report(analyzer: xiyi.Analyzer, sample: Sample, most: int) -> None:
    rows = fresh_rows(sample)
    classify, labels = analyzer.classify, sample.labels
    print(f"| With {sample.name}'s {len(labels)} classes | Examples | None | Ratio |")
    print("|---|---|---|---|")

    examples = xiyi.Examples(list(islice(rows, 1000)))
    classify("你好", labels, examples=examples)
    turns = [
        (seconds(classify, text, labels, examples=examples), seconds(classify, text, labels))
        for text, _ in islice(rows, 300)
    ]
    taught, plain = (1000 * median(times) for times in zip(*turns, strict=True))
    print(
        f"| A text, with 1,000 examples | {taught:.2f} ms | {plain:.2f} ms | {taught / plain:.2f} |"
    )

    for count in (100, most):
        given = list(islice(rows, count))
        taught = seconds(classify, "你好", labels, examples=given)
        plain = seconds(analyzer.classify_batch, [text for text, _ in given], labels)
        times = f"{taught:.1f} s | {plain:.1f} s | {taught / plain:.2f}"
        print(f"| Preparing {count:,}, against classifying them | {times} |", flush=True)
