"""DeBERTa-v2 with low-rank changes, computed as the engine computes it."""

from functools import lru_cache

import torch
from torch import Tensor
from torch.nn import functional

from .adapter import LINEARS
from .base import Base
from .products import Freeze
from .prompts import PADDING
from .rows import DataError

# Of 3 KB a token, so 400 MB for whole windows of the default model.
CACHED_SEGMENTS = 1024


class Norm:
    def __init__(self, base: Base, name: str) -> None:
        self.gain, self.bias = base.affine(f"deberta.{name}.LayerNorm")
        self.epsilon = base.epsilon

    def __call__(self, rows: Tensor) -> Tensor:
        return functional.layer_norm(rows, self.gain.shape, self.gain, self.bias, self.epsilon)


class AdaptedLinear:
    def __init__(self, base: Base, name: str, changes: dict[str, Tensor], freeze: Freeze) -> None:
        self.frozen = freeze(*base.affine(f"deberta.{name}"))
        self.a = changes.get(f"{name}.a")
        self.b = changes.get(f"{name}.b")

    def __call__(self, rows: Tensor) -> Tensor:
        output = self.frozen(rows)
        if self.a is None or self.b is None:
            return output
        return output.addmm_(rows @ self.a.T, self.b.T)


class Attention:
    """What all layers share about one batch: who sees whom, and from how far."""

    def __init__(self, base: Base, positions: Tensor, visible: Tensor) -> None:
        rows = base.relative_rows(positions[:, :, None] - positions[:, None, :])
        # Only the stretch of the relative table that this batch uses is multiplied.
        self.used = slice(int(rows.min()), int(rows.max()) + 1)
        self.rows = (rows - self.used.start).expand(base.heads, -1, -1, -1)
        self.mask = torch.where(visible, 0.0, -torch.inf)
        self.shape = (*positions.shape, base.heads, -1)

    def __call__(self, qkv: list[Tensor], queries_afar: Tensor, keys_afar: Tensor) -> Tensor:
        # [head, sequence, token, width]
        query, key, value = (x.view(self.shape).permute(2, 0, 1, 3).contiguous() for x in qkv)

        def against(tokens: Tensor, table: Tensor) -> Tensor:
            return (tokens.flatten(1, 2) @ table[:, self.used].mT).view(*tokens.shape[:3], -1)

        scores = query @ key.mT + against(query, keys_afar).gather(-1, self.rows)
        scores += against(key, queries_afar).gather(-1, self.rows.mT).mT
        weights = self.mask.add(scores, alpha=(3 * query.shape[-1]) ** -0.5).softmax(-1)
        return (weights @ value).permute(1, 2, 0, 3).reshape(qkv[0].shape)


class Layer:
    def __init__(
        self, base: Base, name: str, relative: Tensor, changes: dict[str, Tensor], freeze: Freeze
    ) -> None:
        *self.qkv, self.attention_output, self.expand, self.contract = (
            AdaptedLinear(base, f"{name}.{linear}", changes, freeze) for linear in LINEARS
        )
        self.attention_norm = Norm(base, f"{name}.attention.output")
        self.output_norm = Norm(base, f"{name}.output")
        # Relative positions are projected without the adapter, and so only once.
        self.queries_afar, self.keys_afar = (
            functional.linear(relative, *base.affine(f"deberta.{name}.{linear}"))
            .unflatten(1, (base.heads, -1))
            .transpose(0, 1)
            .contiguous()
            for linear in LINEARS[:2]
        )

    def __call__(self, state: Tensor, attention: Attention) -> Tensor:
        qkv = [linear(state) for linear in self.qkv]
        context = attention(qkv, self.queries_afar, self.keys_afar)
        state = self.attention_norm(state + self.attention_output(context))
        return self.output_norm(state + self.contract(functional.gelu(self.expand(state))))


class Encoder:
    def __init__(
        self, base: Base, layers: int, separate: int, changes: dict[str, Tensor], freeze: Freeze
    ) -> None:
        """In the first `separate` layers, each label and the text see only themselves."""
        if not 0 <= separate < layers:
            raise DataError(f"of {layers} layers, from 0 to {layers - 1} can be separate")
        self.base = base
        self.separate = separate
        self.embeddings = base.weights["deberta.embeddings.word_embeddings.weight"]
        self.norm = Norm(base, "embeddings")
        table = base.weights["deberta.encoder.rel_embeddings.weight"].float()
        relative = Norm(base, "encoder")(table)
        self.layers = [
            Layer(base, f"encoder.layer.{n}", relative, changes, freeze) for n in range(layers)
        ]
        self.fixed = 0
        self.fixed_state = lru_cache(CACHED_SEGMENTS)(self.pass_fixed_layers)

    def fix_separate_layers(self) -> None:
        """Promises that their weights will not change, so a label or a text passes them once."""
        self.fixed = self.separate

    def embed(self, ids: Tensor) -> Tensor:
        return self.norm(self.embeddings[ids.flatten()].float())

    @torch.no_grad()
    def pass_fixed_layers(self, ids: tuple[int, ...], positions: tuple[int, ...]) -> Tensor:
        """One segment by itself, so that its state depends on no batch."""
        tokens = torch.tensor([ids, positions], device=self.embeddings.device)
        alone = Attention(self.base, tokens[1:], tokens.new_ones(1, 1, 1, dtype=torch.bool))
        state = self.embed(tokens[0])
        for layer in self.layers[: self.fixed]:
            state = layer(state, alone)
        return state

    def fixed_states(self, ids: Tensor, positions: Tensor, segments: Tensor) -> Tensor:
        state = torch.zeros(*ids.shape, self.base.width, device=ids.device)
        for n, sequence in enumerate(segments):
            for segment in set(sequence.tolist()) - {PADDING}:
                members = sequence == segment
                places = positions[n, members]
                key = tuple(ids[n, members].tolist()), tuple((places - places[0]).tolist())
                state[n, members] = self.fixed_state(*key)
        return state.flatten(0, 1)

    def __call__(self, ids: Tensor, positions: Tensor, segments: Tensor, visible: Tensor) -> Tensor:
        """`visible[b, i, j]` says whether token i sees token j above the separate layers."""
        # By itself, a label's tokens are consecutive whatever the text's length.
        counted = torch.arange(ids.shape[1], device=ids.device).where(segments > 0, positions)
        if self.fixed:
            state = self.fixed_states(ids, counted, segments)
        else:
            state = self.embed(ids)
            apart = Attention(self.base, counted, segments[:, :, None] == segments[:, None, :])
            for layer in self.layers[: self.separate]:
                state = layer(state, apart)
        together = Attention(self.base, positions, visible)
        for layer in self.layers[self.separate :]:
            state = layer(state, together)
        return state.view(*ids.shape, -1)
