"""Times transformers in half precision on the shapes that bench/gpu/run times.

Needs PyTorch with CUDA, and transformers. The weights are random, there is no head, and inputs and
outputs stay on the card.
"""

import statistics
import time
from collections.abc import Callable

import torch
import transformers
from transformers import BertConfig, BertModel, DebertaV2Config, DebertaV2Model

SHAPES = ((64, 1), (64, 16), (64, 128), (512, 1), (512, 16))
BASE = {
    "vocab_size": 21128,
    "hidden_size": 768,
    "num_hidden_layers": 12,
    "num_attention_heads": 12,
    "intermediate_size": 3072,
}
DEBERTA = BASE | {
    "relative_attention": True,
    "position_buckets": 256,
    "pos_att_type": ["p2c", "c2p"],
    "share_att_key": True,
    "norm_rel_ebd": "layer_norm",
    "position_biased_input": False,
}
MINILM = BASE | {"hidden_size": 384, "num_hidden_layers": 6, "intermediate_size": 1536}
MODELS: dict[str, Callable[[], torch.nn.Module]] = {
    "deberta": lambda: DebertaV2Model(DebertaV2Config(**DEBERTA)),
    "bert-base": lambda: BertModel(BertConfig(**BASE), add_pooling_layer=False),
    "minilm": lambda: BertModel(BertConfig(**MINILM), add_pooling_layer=False),
}


def milliseconds(call: Callable[[], object]) -> float:
    times = []
    for _ in range(30):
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


def report(name: str, model: torch.nn.Module, tokens: int, batch: int) -> None:
    ids = torch.randint(BASE["vocab_size"], (batch, tokens), device="cuda")
    if isinstance(model, DebertaV2Model):
        # Making these copies from the host, which a graph cannot hold. So they are made once.
        states = model.embeddings(ids)
        distances = type(model.encoder).get_rel_pos(model.encoder, states)
        model.encoder.get_rel_pos = lambda *_: distances
    eager = milliseconds(lambda: model(ids))
    graph = milliseconds(as_graph(lambda: model(ids)))
    rate = 1000 * batch / min(eager, graph)
    print(f"{name:10} {tokens:6} {batch:6} {eager:9.2f} {graph:9.2f} {rate:11.0f}", flush=True)


def main() -> None:
    versions = f"PyTorch {torch.__version__}, transformers {transformers.__version__}"
    print(f"{torch.cuda.get_device_name()}, {versions}")
    print(f"{'':10} {'tokens':>6} {'batch':>6} {'eager ms':>9} {'graph ms':>9} {'requests/s':>11}")
    for name, make in MODELS.items():
        model = make().half().cuda().eval()
        for tokens, batch in SHAPES:
            report(name, model, tokens, batch)


if __name__ == "__main__":
    with torch.inference_mode():
        main()
