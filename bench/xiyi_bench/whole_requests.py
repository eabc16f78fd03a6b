"""Whole requests against the same computation in PyTorch: long minutes, and RexUniNLU."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional
from transformers import DebertaV2Config

from xiyi_training.adapter import Adapter
from xiyi_training.base import Base

from . import ours, seeded_rex
from .replay import CPU, Network, Pass, Replay, TunedReplay, linear_head
from .setting import ROOT, Comparison, Setting, Timed, milliseconds, take_turns, warm_median

BATCH_SIZES = (1, 4, 8, 16)
SLOW_TURNS = 3
REX_SCHEMA = '{"人物":null,"地理位置":null,"组织机构":null}'


def extractor(folder: Path) -> Network:
    base = Base.load(folder, CPU)
    adapter = Adapter.load(ROOT / "assets/adapter.safetensors")
    part = adapter.of("extract")
    merged = {}
    for name in (name.removesuffix(".a") for name in part if name.endswith(".a")):
        key = f"deberta.{name}.weight"
        merged[key] = base.weights[key].float() + part[f"{name}.b"] @ part[f"{name}.a"]
    maps = [f"{head}.{side}" for head in ("start", "end", "span") for side in "qk"]
    head = linear_head([part[name] for name in maps], [part[f"{name}b"] for name in maps])
    layers = int(adapter.metadata["extract_layers"])
    return Network(
        base,
        DebertaV2Config.from_pretrained(folder, num_hidden_layers=layers),
        merged,
        adapter.separate("extract"),
        lambda rows: head(functional.layer_norm(rows, rows.shape[-1:])),
    )


def in_batches(replay: Replay, passes: Sequence[Pass], size: int) -> list[Tensor]:
    return [rows for n in range(0, len(passes), size) for rows in replay(passes[n : n + size])]


def time_of(replay: Replay, passes: Sequence[Pass], size: int) -> float:
    return milliseconds(partial(in_batches, replay, passes, size))


def in_pytorch(network: Network, passes: list[Pass]) -> dict[str, Timed]:
    """At the best batch size, with like lengths together. Fails unless it computes xiyi's rows."""
    passes = sorted(passes, key=lambda each: len(each["ids"]))
    some = passes[len(passes) // 2 :][: max(BATCH_SIZES)]
    engines: dict[str, Timed] = {}
    for name, form in (("PyTorch, stock layers", Replay), ("PyTorch, tuned", TunedReplay)):
        replay = form(network)
        ends = [passes[0], passes[-1]]
        for rows, each in zip(replay(ends), ends, strict=True):
            torch.testing.assert_close(rows[-1], torch.tensor(each["last_row"]), atol=5e-3, rtol=0)
        sizes = [size for size in BATCH_SIZES if size <= len(some)]
        best = min(sizes, key=partial(time_of, replay, some))
        engines[name] = partial(time_of, replay, passes, best)
    return engines


def in_xiyi(setting: Setting, text: str, *options: str | Path) -> Timed:
    call = partial(ours.bench, setting.threads, [text], "--latency-only", "--seconds", "0.3")
    return lambda: float(call(*options)["latency_ms"]["p50"])


def minutes(setting: Setting) -> Comparison:
    text, task = setting.samples.minutes, setting.samples.minutes_task
    with ours.Probe(setting.threads, precision="fp32") as probe:
        passes = probe.ask("trace", text=text, task=task)
    engines = {ours.INT8: in_xiyi(setting, text, "--task", task)}
    engines |= in_pytorch(extractor(setting.model), passes)
    return Comparison(f"{len(text):,} characters of minutes", "ms", take_turns(engines, SLOW_TURNS))


def rex(setting: Setting) -> Comparison:
    text = setting.samples.headlines[0][0]
    folder = seeded_rex.folder()
    with ours.Probe(setting.threads, model=folder, precision="fp32") as probe:
        passes = probe.ask("trace", text=text, schema=REX_SCHEMA)
    peers = in_pytorch(seeded_rex.network(folder), passes)
    engines = {ours.INT8: in_xiyi(setting, text, "--model", folder, "--schema", REX_SCHEMA)}
    engines |= {name: warm_median(run, 3) for name, run in peers.items()}
    title = f"RexUniNLU, one request of {len(passes[0]['ids'])} tokens"
    return Comparison(title, "ms", take_turns(engines, setting.turns))


def compare(setting: Setting) -> list[Comparison]:
    return [minutes(setting), rex(setting)]
