"""Times one pass of the default model in xiyi and in ONNX Runtime fp32, taking turns."""

import argparse
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnxruntime

BUILD = Path(__file__).resolve().parent.parent / "build"
MODEL = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"
COMMIT = "8adb042d524ecd5c26d3e3ba0e3fbcf7e2d0864c"
PASSES_A_TURN = 5
# Long enough for the other engine's threads to stop spinning.
PAUSE_SECONDS = 0.3

Engine = Callable[[list[int]], float]


def export(tokens: int) -> Path:
    """With a fixed length, so that ONNX Runtime can fold the relative positions into constants."""
    path = BUILD / "bench" / f"default-{tokens}.onnx"
    if not path.exists():
        import torch
        from transformers import AutoModelForSequenceClassification

        model = AutoModelForSequenceClassification.from_pretrained(
            MODEL, revision=COMMIT, dtype=torch.float32
        )
        partial = path.with_suffix(".partial")
        partial.parent.mkdir(exist_ok=True)
        example = (torch.ones(1, tokens, dtype=torch.long),)
        torch.onnx.export(model.eval(), example, partial, input_names=["ids"], dynamo=False)
        partial.rename(path)
    return path


def start_onnxruntime(tokens: int, threads: int) -> Engine:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(export(tokens), options, ["CPUExecutionProvider"])

    def run(ids: list[int]) -> float:
        feed = {"ids": np.array([ids], dtype=np.int64)}
        start = time.perf_counter()
        session.run(None, feed)
        return (time.perf_counter() - start) * 1000

    return run


def start_xiyi(precision: str, threads: int) -> tuple[str, Engine]:
    command = [str(BUILD / "release/bin/time_passes"), precision, str(threads)]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    requests, answers = process.stdin, process.stdout
    assert requests and answers

    def run(ids: list[int]) -> float:
        print(*ids, file=requests, flush=True)
        return float(answers.readline())

    return f"xiyi {precision} ({answers.readline().strip()})", run


def median_times(engines: dict[str, Engine], tokens: int, turns: int) -> dict[str, float]:
    random = np.random.default_rng(0)
    times: dict[str, list[float]] = {name: [] for name in engines}
    for _ in range(turns):
        ids = random.integers(1000, 250_000, tokens).tolist()
        for name, run in engines.items():
            time.sleep(PAUSE_SECONDS)
            run(ids)  # Warms up, and brings these tokens' embeddings from disk.
            times[name] += [run(ids) for _ in range(PASSES_A_TURN)]
    return {name: statistics.median(values) for name, values in times.items()}


def processor() -> str:
    lines = Path("/proc/cpuinfo").read_text().split("\n\n")[0].splitlines()
    facts = {key.strip(): value.strip() for key, _, value in (x.partition(":") for x in lines)}
    return f"{facts.get('model name')}, family {facts.get('cpu family')} model {facts.get('model')}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tokens", type=int, nargs="+", default=[32, 128])
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--turns", type=int, default=10)
    arguments = parser.parse_args()

    peer = f"ONNX Runtime {onnxruntime.__version__} fp32"
    ours = dict(start_xiyi(precision, arguments.threads) for precision in ("int8", "fp32"))
    print(f"{processor()}; {arguments.threads} threads\n")
    print("| Tokens | Engine | Median ms | Speed-up |\n|---|---|---|---|")
    for tokens in arguments.tokens:
        engines = {peer: start_onnxruntime(tokens, arguments.threads), **ours}
        times = median_times(engines, tokens, arguments.turns)
        for name, median in times.items():
            print(f"| {tokens} | {name} | {median:.1f} | {times[peer] / median:.2f} |")


if __name__ == "__main__":
    main()
