"""The passes that xiyi ran for a request, computed again in PyTorch.

Tokenising and decoding are left out of PyTorch's time. There are two forms of its layers: those of
transformers, which users run, and the trainer's, which project the relative positions only once
and multiply only those within reach.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from transformers import DebertaV2Config, DebertaV2Model

from xiyi_training.base import Base
from xiyi_training.encoder import Attention, Layer, Norm
from xiyi_training.products import freeze_in_fp32
from xiyi_training.prompts import pad

CPU = torch.device("cpu")

# As bench/probe.cc traces it.
Pass = dict[str, Any]


@dataclass(frozen=True)
class Network:
    base: Base
    config: DebertaV2Config
    # The matrices that an adapter changes, with the change merged in.
    merged: dict[str, Tensor]
    separate_layers: int
    head: Callable[[Tensor], Tensor]


@dataclass(frozen=True)
class View:
    """Who sees whom in a batch, and from how far."""

    positions: Tensor
    visible: Tensor


def views_of(passes: Sequence[Pass]) -> tuple[View, View]:
    """In the separate layers, and above them."""
    positions = pad([each["positions"] for each in passes], 0, CPU)
    length = positions.shape[1]
    visible = torch.eye(length, dtype=torch.bool).repeat(len(passes), 1, 1)
    groups = torch.full_like(positions, -1)
    for row, each in enumerate(passes):
        for tokens, *key_ranges in each["segments"]:
            for keys in key_ranges:
                visible[row, slice(*tokens), slice(*keys)] = True
        groups[row, : len(each["ids"])] = 0
        for number, tokens in enumerate(each["labels"], 1):
            groups[row, slice(*tokens)] = number
    return View(positions, groups[:, :, None] == groups[:, None, :]), View(positions, visible)


class Replay:
    def __init__(self, network: Network) -> None:
        """Stock layers. Relative positions have matrices of their own, which no adapter changes."""
        self.network = network
        weights = {k.removeprefix("deberta."): v for k, v in network.base.weights.items()}
        for name in [name for name in weights if "query_proj" in name or "key_proj" in name]:
            weights[name.replace("self.", "self.pos_")] = weights[name]
        weights |= {k.removeprefix("deberta."): v for k, v in network.merged.items()}
        config = DebertaV2Config(**network.config.to_dict() | {"share_att_key": False})
        with torch.device("meta"):
            self.model = DebertaV2Model(config).eval()
        wanted = {name: weights[name].float() for name in self.model.state_dict()}
        self.model.load_state_dict(wanted, assign=True)

    def layers_for(self, view: View) -> Callable[[int, Tensor], Tensor]:
        encoder, base = self.model.encoder, self.network.base
        distances = view.positions[:, :, None] - view.positions[:, None, :]
        buckets = base.relative_rows(distances) - base.buckets
        if len(buckets) > 1:  # The layers take one table for all, or else one for every head.
            buckets = buckets.repeat_interleave(self.network.config.num_attention_heads, 0)
        relative = {"relative_pos": buckets[None], "rel_embeddings": encoder.get_rel_embedding()}
        return lambda n, state: encoder.layer[n](state, view.visible[:, None], **relative)[0]

    @torch.inference_mode()
    def __call__(self, passes: Sequence[Pass]) -> list[Tensor]:
        """Each pass's rows of output."""
        ids = pad([each["ids"] for each in passes], 0, CPU)
        present = pad([[1] * len(each["ids"]) for each in passes], 0, CPU)
        apart, together = (self.layers_for(view) for view in views_of(passes))
        embeddings = self.model.embeddings
        state = first = embeddings.LayerNorm(embeddings.word_embeddings(ids)) * present[:, :, None]
        for n in range(self.network.config.num_hidden_layers):
            state = (apart if n < self.network.separate_layers else together)(n, state)
            if n == 0 and self.model.encoder.conv is not None:
                state = self.model.encoder.conv(first, state, present)
        return [self.network.head(state[row, each["outputs"]]) for row, each in enumerate(passes)]


class TunedReplay(Replay):
    def __init__(self, network: Network) -> None:
        super().__init__(network)
        base = network.base
        table = Norm(base, "encoder")(base.weights["deberta.encoder.rel_embeddings.weight"].float())
        self.layers = []
        for n in range(network.config.num_hidden_layers):
            layer = Layer(base, f"encoder.layer.{n}", table, {}, freeze_in_fp32)
            stock = self.model.encoder.layer[n]
            own = stock.attention.self
            for linear, source in zip(
                (*layer.qkv, layer.attention_output, layer.expand, layer.contract),
                (
                    *(own.query_proj, own.key_proj, own.value_proj),
                    *(stock.attention.output.dense, stock.intermediate.dense, stock.output.dense),
                ),
                strict=True,
            ):
                linear.frozen = source
            self.layers.append(layer)

    def layers_for(self, view: View) -> Callable[[int, Tensor], Tensor]:
        attention = Attention(self.network.base, view.positions, view.visible)
        return lambda n, state: self.layers[n](state.flatten(0, 1), attention).view(state.shape)


def linear_head(weights: Sequence[Tensor], biases: Sequence[Tensor]) -> Callable[[Tensor], Tensor]:
    weight, bias = torch.cat(list(weights)), torch.cat(list(biases))
    return lambda rows: functional.linear(rows, weight, bias)
