"""The adapter's two parts: each one's scores and loss."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from .adapter import HEAD_WIDTH, TRIMS, Adapter, Part
from .base import Base
from .encoder import Encoder
from .products import Freeze
from .prompts import PADDING, ClassPrompt, SpanPrompt, pad, stack

# Added to every span score in training. Calibration finds the one that the engine adds.
TRAINING_OFFSET = -6.0


def ranking_loss(scores: Tensor, true: Tensor, valid: Tensor) -> Tensor:
    """Along the last axis, pushes true scores above 0 and the rest below, however few are true."""

    def excess(values: Tensor, among: Tensor) -> Tensor:
        return functional.pad(values.masked_fill(~among, -torch.inf), (0, 1)).logsumexp(-1).sum()

    return excess(scores, valid & ~true) + excess(-scores, valid & true)


def rivalry_loss(scores: Tensor, true: Tensor, valid: Tensor) -> Tensor:
    """Along the last axis, a softmax's loss wherever something is true."""
    rows = true.any(-1)
    scores, true, valid = scores[rows], true[rows], valid[rows]
    everything = scores.masked_fill(~valid, -torch.inf).logsumexp(-1)
    return (everything - scores.masked_fill(~true, -torch.inf).logsumexp(-1)).sum()


def trainable(adapter: Adapter, part: Part, device: torch.device) -> dict[str, Tensor]:
    return {
        name: tensor.to(device, copy=True).requires_grad_()
        for name, tensor in adapter.of(part).items()
    }


@dataclass(frozen=True)
class SpanScores:
    """Indexed by prompt first. Scores lack any offset."""

    starts: Tensor  # [label, token]
    ends: Tensor
    pairs: Tensor  # [first token, last token]
    start_trims: Tensor  # [token, trim]
    end_trims: Tensor


class Extractor:
    name: Part = "extract"

    def __init__(self, base: Base, adapter: Adapter, freeze: Freeze, device: torch.device) -> None:
        self.device = device
        self.parameters = trainable(adapter, self.name, device)
        layers = int(adapter.metadata["extract_layers"])
        self.encoder = Encoder(base, layers, adapter.separate(self.name), self.parameters, freeze)

    def project(self, name: str, rows: Tensor) -> Tensor:
        return functional.linear(rows, self.parameters[name], self.parameters[f"{name}b"])

    def rotate(self, rows: Tensor) -> Tensor:
        pairs = torch.arange(HEAD_WIDTH // 2, device=self.device)
        tokens = torch.arange(rows.shape[1], device=self.device)
        angles = tokens[:, None] * 10000 ** (-pairs / len(pairs))
        turned = torch.view_as_complex(rows.unflatten(-1, (-1, 2))) * (1j * angles).exp()
        return torch.view_as_real(turned).flatten(-2)

    def scores(self, prompts: Sequence[SpanPrompt]) -> SpanScores:
        ids, positions, segments = stack(prompts, self.device)
        query, key = segments[:, :, None], segments[:, None, :]
        visible = (query == key) | (key == 0) | ((query == 0) & (key != PADDING))
        state = self.encoder(ids, positions, segments, visible)
        state = functional.layer_norm(state, state.shape[-1:])

        numbers = torch.arange(1, int(segments.max()) + 1, device=self.device)
        members = (key == numbers[:, None]).float()
        labels = members @ state / members.sum(-1, keepdim=True).clamp(min=1)
        start_keys, end_keys = self.project("start.k", state), self.project("end.k", state)
        firsts, lasts = (self.rotate(self.project(name, state)) for name in ("span.q", "span.k"))
        scale = HEAD_WIDTH**-0.5
        return SpanScores(
            self.project("start.q", labels) @ start_keys.mT * scale,
            self.project("end.q", labels) @ end_keys.mT * scale,
            firsts @ lasts.mT * scale,
            self.project("start.trim", start_keys),
            self.project("end.trim", end_keys),
        )

    def loss(self, prompts: Sequence[SpanPrompt]) -> Tensor:
        """Summed over the prompts."""
        scores = self.scores(prompts)
        edge_tokens = torch.zeros(scores.pairs.shape[:2], dtype=torch.bool)
        starts, ends, pairs = (
            torch.zeros(table.shape, dtype=torch.bool)
            for table in (scores.starts, scores.ends, scores.pairs)
        )
        trims: list[list[int]] = []  # Side, prompt, token, trim, and the token's characters.
        for index, prompt in enumerate(prompts):
            edge_tokens[index, list(prompt.edge_tokens)] = True
            for label, spans in enumerate(prompt.answers):
                for first, last in spans:
                    starts[index, label, first.token] = ends[index, label, last.token] = True
                    pairs[index, first.token, last.token] = True
                    for side, edge in enumerate((first, last)):
                        start, end = prompt.edge_tokens[edge.token]
                        if edge.trim < min(TRIMS, end - start):
                            trims.append([side, index, edge.token, edge.trim, end - start])

        edge_tokens, starts, ends, pairs = (
            table.to(self.device) for table in (edge_tokens, starts, ends, pairs)
        )
        known = [[int(n not in p.unknown) for n in range(len(p.answers))] for p in prompts]
        edges = pad(known, 0, self.device).bool()[:, :, None] & edge_tokens[:, None, :]
        # Labels share the pairs' scores, so any token may begin a span of an unknown label.
        partial = torch.tensor([bool(prompt.unknown) for prompt in prompts], device=self.device)
        firsts = starts.any(1).where(partial[:, None], edge_tokens)
        ordered = (firsts[:, :, None] & edge_tokens[:, None, :]).triu()
        return (
            ranking_loss(scores.starts + TRAINING_OFFSET, starts, edges)
            + ranking_loss(scores.ends + TRAINING_OFFSET, ends, edges)
            + ranking_loss(
                scores.pairs.flatten(1) + TRAINING_OFFSET, pairs.flatten(1), ordered.flatten(1)
            )
            + rivalry_loss(scores.starts.mT, (starts & edges).mT, edges.mT)
            + rivalry_loss(scores.ends.mT, (ends & edges).mT, edges.mT)
            + self.trim_loss(scores, trims)
        )

    def trim_loss(self, scores: SpanScores, trims: list[list[int]]) -> Tensor:
        table = torch.tensor(trims, dtype=torch.long, device=self.device).view(-1, 5)
        side, prompt, token, trim, characters = table.T
        logits = torch.stack([scores.start_trims, scores.end_trims])[side, prompt, token]
        impossible = torch.arange(TRIMS, device=self.device) >= characters[:, None]
        logits = logits.masked_fill(impossible, -torch.inf)
        return functional.cross_entropy(logits, trim, reduction="sum")


class Classifier:
    name: Part = "classify"

    def __init__(self, base: Base, adapter: Adapter, freeze: Freeze, device: torch.device) -> None:
        self.device = device
        self.parameters = trainable(adapter, self.name, device)
        separate = adapter.separate(self.name)
        self.encoder = Encoder(base, base.layers, separate, self.parameters, freeze)
        self.pooler = base.affine("pooler.dense")
        self.classifier = base.affine("classifier")

    def scores(self, prompts: Sequence[ClassPrompt]) -> Tensor:
        """[prompt, class]. Those past a prompt's last class mean nothing."""
        ids, positions, segments = stack(prompts, self.device)
        query, key = segments[:, :, None], segments[:, None, :]
        visible = (query == key) | ((key == 0) & (positions[:, None, :] > 0))
        state = self.encoder(ids, positions, segments, visible)
        firsts = [[p.segments.index(n + 1) for n in range(len(p.answers))] for p in prompts]
        state = state.take_along_dim(pad(firsts, 0, self.device)[:, :, None], 1)
        pooled = functional.gelu(functional.linear(state, *self.pooler))
        entailment, _, contradiction = functional.linear(pooled, *self.classifier).unbind(-1)
        return entailment - contradiction

    def loss(self, prompts: Sequence[ClassPrompt]) -> Tensor:
        """Summed over the prompts."""
        answers = pad([list(map(int, prompt.answers)) for prompt in prompts], PADDING, self.device)
        table = self.scores(prompts), answers == 1, answers != PADDING
        return ranking_loss(*table) + rivalry_loss(*table)
