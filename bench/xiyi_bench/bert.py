"""BERT-base in fp32: OnnxModel against PyTorch, and against ONNX Runtime's default settings."""

from functools import partial
from pathlib import Path

import torch
from torch import Tensor
from transformers import AutoModel

from . import ours
from .exports import kept
from .setting import Comparison, Setting, Timed, milliseconds, take_turns

NAME = "google-bert/bert-base-uncased"
TOKENS = 128
BATCH_SIZES = (1, 4, 8, 16)
FEWEST_TURNS = 3


class Pooled(torch.nn.Module):
    def __init__(self, attention: str) -> None:
        super().__init__()
        self.model = AutoModel.from_pretrained(
            NAME, dtype=torch.float32, attn_implementation=attention
        )

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        pooled: Tensor = self.model(input_ids, attention_mask).pooler_output
        return pooled


def batch(rows: int) -> dict[str, Tensor]:
    """Rows after the first end in padding, so that an export that has lost the mask shows."""
    ids = torch.randint(1000, 30000, (rows, TOKENS), generator=torch.Generator().manual_seed(rows))
    mask = torch.arange(TOKENS) < TOKENS - torch.arange(rows)[:, None]
    return {"input_ids": ids * mask, "attention_mask": mask.long()}


def export() -> Path:
    def write(path: Path) -> None:
        inputs = batch(2)
        torch.onnx.export(
            Pooled("eager").eval(),
            tuple(inputs.values()),
            path,
            input_names=list(inputs),
            output_names=["pooled"],
            dynamic_axes={name: {0: "rows"} for name in (*inputs, "pooled")},
            dynamo=False,
        )

    return kept(f"bert-{TOKENS}.onnx", write)


@torch.inference_mode()
def in_batches_of(setting: Setting, probe: ours.OnnxProbe, model: Pooled, rows: int) -> Comparison:
    inputs = batch(rows)
    tensors = [
        {"name": name, "datatype": "INT64", "shape": ids.shape, "data": ids.ravel().tolist()}
        for name, ids in inputs.items()
    ]

    def in_probe(engine: str) -> float:
        return float(probe.ask("time", engines=[engine], inputs=tensors, turns=1, runs=1)[engine])

    # These runs warm each engine for the shape, too.
    expected = model(**inputs).ravel()
    engines: dict[str, Timed] = {}
    for engine in ("xiyi", "default"):
        answer = torch.tensor(probe.ask("run", engine=engine, inputs=tensors))
        torch.testing.assert_close(answer, expected, atol=1e-3, rtol=0)
        engines[probe.title(engine)] = partial(in_probe, engine)
    engines["PyTorch"] = partial(milliseconds, partial(model, **inputs))
    figures = take_turns(engines, max(FEWEST_TURNS, setting.turns // rows))
    return Comparison(f"BERT-base, {rows} × {TOKENS} tokens", "ms", figures)


def compare(setting: Setting) -> list[Comparison]:
    path = export()
    model = Pooled("sdpa").eval()
    with ours.OnnxProbe(path, setting.threads) as probe:
        return [in_batches_of(setting, probe, model, rows) for rows in BATCH_SIZES]
