"""Zero-shot classification against the transformers pipeline: warm, and from a process's start."""

import subprocess
import sys
from functools import partial

import torch
from transformers import pipeline

from . import ours
from .passes import HYPOTHESIS
from .setting import PROGRAMS, Comparison, Setting, Timed, milliseconds, take_turns

# The pipeline batches the pairs of a text and a class, so a text is as many as there are classes.
BATCH_SIZES = (1, 8, 16, 32, 64)
ROWS = 12
SLOW_TURNS = 3

FIRST_ANSWER = """
import sys, torch, transformers
model, threads, template, text, *classes = sys.argv[1:]
torch.set_num_threads(int(threads))
classify = transformers.pipeline("zero-shot-classification", model, dtype=torch.float32)
print(classify(text, classes, hypothesis_template=template, batch_size=len(classes)), flush=True)
"""


def warm(setting: Setting) -> Comparison:
    classes = setting.samples.classes
    texts = [text for text, _ in setting.samples.headlines[:ROWS]]
    classify = pipeline("zero-shot-classification", str(setting.model), dtype=torch.float32)

    def in_pipeline(rows: list[str], batch_size: int) -> float:
        call = partial(classify, hypothesis_template=HYPOTHESIS, batch_size=batch_size)
        return milliseconds(lambda: call(rows, classes)) / len(rows)

    def in_xiyi() -> float:
        report = ours.bench(setting.threads, texts, "--labels", ",".join(classes), "--seconds", "1")
        return float(1000 / report["throughput"]["requests_per_second"])

    in_pipeline(texts[:1], len(classes))
    best = min(BATCH_SIZES, key=partial(in_pipeline, texts[:5]))
    engines: dict[str, Timed] = {
        ours.INT8: in_xiyi,
        f"transformers pipeline, batches of {best}": partial(in_pipeline, texts, best),
    }
    return Comparison(f"{len(classes)} classes, a row", "ms", take_turns(engines, SLOW_TURNS))


def until_first_line(*command: object) -> float:
    """Leaves out the time that the process takes to end."""
    processes = []

    def answer() -> None:
        words = list(map(str, command))
        process = subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        processes.append(process)
        if not (process.stdout and process.stdout.readline()):
            raise RuntimeError(f"{words[0]} gave no answer")

    time = milliseconds(answer)
    processes[0].communicate()
    return time


def cold(setting: Setting) -> Comparison:
    """All files are in the system's cache."""
    text, classes = setting.samples.headlines[0][0], setting.samples.classes
    labels = ("--labels", ",".join(classes))

    def warm_request() -> float:
        report = ours.bench(setting.threads, [text], *labels, "--seconds", "0.3")
        return float(report["latency_ms"]["p50"])

    xiyi = (PROGRAMS / "xiyi", "classify", text, *labels, "--threads", setting.threads)
    python = (sys.executable, "-c", FIRST_ANSWER, setting.model, setting.threads, HYPOTHESIS, text)
    engines: dict[str, Timed] = {
        ours.INT8: partial(until_first_line, *xiyi),
        "transformers pipeline": partial(until_first_line, *python, *classes),
        "xiyi, the same request when warm": warm_request,
    }
    return Comparison("Process start to first answer", "ms", take_turns(engines, SLOW_TURNS))


def compare(setting: Setting) -> list[Comparison]:
    return [warm(setting), cold(setting)]
