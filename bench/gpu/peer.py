"""Times transformers' DeBERTa in half precision on the shapes that bench/gpu/run times.

Needs PyTorch with CUDA, and transformers. Its weights are random, and it has no head.
"""

import statistics
import time
from collections.abc import Callable

import torch
from transformers import DebertaV2Config, DebertaV2Model

SHAPES = ((64, 1), (64, 16), (64, 128), (64, 256), (512, 1), (512, 16))
CONFIG = {
    "vocab_size": 21128,
    "hidden_size": 768,
    "num_hidden_layers": 12,
    "num_attention_heads": 12,
    "intermediate_size": 3072,
    "relative_attention": True,
    "position_buckets": 256,
    "pos_att_type": ["p2c", "c2p"],
    "share_att_key": True,
    "norm_rel_ebd": "layer_norm",
    "position_biased_input": False,
}


def milliseconds(call: Callable[[], object]) -> float:
    times = []
    for _ in range(40):
        start = time.perf_counter()
        call()
        torch.cuda.synchronize()
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times[10:])


def as_graph(call: Callable[[], object]) -> Callable[[], object]:
    """Without Python and launches, which are most of a small batch's time."""
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        call()
    return graph.replay


def main() -> None:
    model = DebertaV2Model(DebertaV2Config(**CONFIG)).half().cuda().eval()
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    print(f"{'tokens':>6} {'batch':>6} {'eager ms':>9} {'graph ms':>9} {'requests/s':>11}")
    for tokens, batch in SHAPES:
        ids = torch.randint(model.config.vocab_size, (batch, tokens), device="cuda")

        def run(ids: torch.Tensor = ids) -> object:
            return model(ids)

        eager, graph = milliseconds(run), milliseconds(as_graph(run))
        rate = 1000 * batch / min(eager, graph)
        print(f"{tokens:6} {batch:6} {eager:9.2f} {graph:9.2f} {rate:11.0f}")


if __name__ == "__main__":
    with torch.inference_mode():
        main()
