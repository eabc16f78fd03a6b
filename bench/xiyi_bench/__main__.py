import argparse
import json
import logging
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

import nncf
import torch
from huggingface_hub import snapshot_download

from xiyi_training.base import DEFAULT_COMMIT, DEFAULT_NAME

from . import (
    arrivals,
    bert,
    classification,
    decoding,
    hardware,
    ours,
    passes,
    report,
    risk,
    samples,
    serving,
    whole_requests,
)
from .setting import ROOT, WORK, Comparison, Setting

PARTS: dict[str, Callable[[Setting], list[Comparison]]] = {
    "passes": passes.compare,
    "classification": classification.compare,
    "requests": whole_requests.compare,
    "hardware": hardware.compare,
    "risk": risk.compare,
    "bert": bert.compare,
    "serving": serving.compare,
    "decoding": decoding.compare,
    "arrivals": arrivals.compare,
}
PEERS = (
    "torch",
    "transformers",
    "onnxruntime",
    "openvino",
    "nncf",
    "fastapi",
    "uvicorn",
    "llama-cpp-python",
)
MODEL_FILES = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]


def processor() -> str:
    lines = Path("/proc/cpuinfo").read_text().split("\n\n")[0].splitlines()
    facts = {key.strip(): value.strip() for key, _, value in (x.partition(":") for x in lines)}
    return f"{facts.get('model name')}, family {facts.get('cpu family')} model {facts.get('model')}"


def main() -> None:
    parser = argparse.ArgumentParser("bench/run", description="Times xiyi beside its peers.")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--turns", type=int, default=10, help="of the short measurements")
    parser.add_argument("--answers", type=int, default=300, help="that are compared with fp32's")
    parser.add_argument("--seconds", type=float, default=4, help="of a turn of load on a server")
    parser.add_argument(
        "--eval", type=Path, help="a folder with tnews and minutes; default: the project's own rows"
    )
    arguments = parser.parse_args()

    WORK.mkdir(exist_ok=True)
    nncf.set_log_level(logging.WARNING)
    torch.set_num_threads(arguments.threads)
    setting = Setting(
        Path(snapshot_download(DEFAULT_NAME, revision=DEFAULT_COMMIT, allow_patterns=MODEL_FILES)),
        samples.from_eval(arguments.eval)
        if arguments.eval
        else samples.from_written(ROOT / "training/data/dev"),
        arguments.threads,
        arguments.turns,
        arguments.answers,
        arguments.seconds,
    )
    with ours.Probe(setting.threads) as probe:
        instruction_set = probe.instruction_set
    caption = f"{processor()}; {instruction_set}; {setting.threads} threads"
    versions = ", ".join(f"{name} {version(name)}" for name in PEERS)
    print(f"{caption}; texts from {setting.samples.source}\n{versions}", flush=True)

    for part in arguments.parts:
        with redirect_stdout(sys.stderr):  # The quantisers talk.
            comparisons = PARTS[part](setting)
        print(f"\n{report.tables(comparisons)}", flush=True)
        path = WORK / f"{instruction_set}-{part}.json"
        results = {"machine": caption, "comparisons": list(map(asdict, comparisons))}
        path.write_text(json.dumps(results, indent=1))
        if part == "passes":
            report.draw(comparisons, caption, path.with_suffix(".svg"))


main()
