import argparse
import json
import logging
import sys
from contextlib import redirect_stdout
from dataclasses import asdict
from importlib import import_module
from importlib.metadata import distributions
from pathlib import Path

import torch
from huggingface_hub import snapshot_download

from xiyi_training.base import DEFAULT_COMMIT, DEFAULT_NAME

from . import ours, report, samples
from .setting import ROOT, WORK, Comparison, Setting, processor

# Each part's module. Only those that run are imported, so only their peers need be installed.
PARTS = {
    "passes": "passes",
    "classification": "classification",
    "requests": "whole_requests",
    "hardware": "hardware",
    "own-request": "own_models.request",
    "own-sentences": "own_models.sentences",
    "own-peak": "own_models.peak",
    "risk": "risk",
    "bert": "bert",
    "serving": "serving",
    "decoding": "decoding",
    "formats": "formats",
    "arrivals": "arrivals",
}
PEERS = (
    "torch",
    "transformers",
    "sentence-transformers",
    "onnxruntime",
    "openvino",
    "nncf",
    "fastapi",
    "uvicorn",
    "llama-cpp-python",
)
MODEL_FILES = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]


def main() -> None:
    parser = argparse.ArgumentParser(
        "bench/run",
        description="Times xiyi beside its peers.",
        epilog="XIYI_BUILD names a build folder to time as it is. Nothing is then built.",
        allow_abbrev=False,
    )
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--turns", type=int, default=10, help="of the short measurements")
    parser.add_argument("--answers", type=int, default=300, help="that are compared with fp32's")
    parser.add_argument("--seconds", type=float, default=4, help="of a turn of load on a server")
    parser.add_argument(
        "--eval",
        type=Path,
        help="the evaluation samples, which the own-* parts need; default: the project's rows",
    )
    arguments = parser.parse_args()

    WORK.mkdir(exist_ok=True)
    logging.disable(logging.INFO)  # Peers turn it on, for all libraries.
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
    installed = [each for name in PEERS for each in distributions(name=name)]
    versions = ", ".join(f"{each.name} {each.version}" for each in installed)
    print(f"{caption}; texts from {setting.samples.source}\n{versions}", flush=True)

    for part in arguments.parts:
        if part.startswith("own-") and not setting.samples.news:
            print(f"\n{part} is skipped: it needs the real sentences of --eval", flush=True)
            continue
        with redirect_stdout(sys.stderr):  # The quantisers talk.
            module = import_module(f".{PARTS[part]}", __package__)
            comparisons: list[Comparison] = module.compare(setting)
        print(f"\n{report.tables(comparisons)}", flush=True)
        path = WORK / f"{instruction_set}-{part}.json"
        results = {"machine": caption, "comparisons": list(map(asdict, comparisons))}
        path.write_text(json.dumps(results, indent=1))
        if part == "passes":
            report.draw(comparisons, caption, path.with_suffix(".svg"))


main()
