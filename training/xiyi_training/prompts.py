"""The engine's prompts (src/analysis/adapted), with the answers that they should give."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import torch
from tokenizers import Tokenizer
from torch import Tensor

from .rows import Span

PADDING = -1


@dataclass(frozen=True)
class Edge:
    token: int
    # How many of the token's characters lie outside the span.
    trim: int


@dataclass
class Prompt:
    ids: list[int] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)
    # 0 for the text and the prefix, and n for the nth label.
    segments: list[int] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.ids)

    def append(self, ids: Sequence[int], position: int, segment: int) -> None:
        self.ids += ids
        self.positions += range(position, position + len(ids))
        self.segments += [segment] * len(ids)


@dataclass
class SpanPrompt(Prompt):
    # The characters of each token that may be a span's first or last.
    edge_tokens: dict[int, Span] = field(default_factory=dict)
    # For each label.
    answers: list[list[tuple[Edge, Edge]]] = field(default_factory=list)
    # The indices of labels that are shown, but whose answers are not known.
    unknown: tuple[int, ...] = ()


@dataclass
class ClassPrompt(Prompt):
    answers: list[bool] = field(default_factory=list)


def pad(rows: Sequence[Sequence[int]], filler: int, device: torch.device) -> Tensor:
    longest = max(map(len, rows))
    return torch.tensor([[*row, *[filler] * (longest - len(row))] for row in rows], device=device)


def stack(prompts: Sequence[Prompt], device: torch.device) -> tuple[Tensor, Tensor, Tensor]:
    """Ids, positions and segments."""
    return (
        pad([prompt.ids for prompt in prompts], 0, device),
        pad([prompt.positions for prompt in prompts], 0, device),
        pad([prompt.segments for prompt in prompts], PADDING, device),
    )


class Prompter:
    def __init__(self, folder: Path) -> None:
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        self.tokenizer.encode_special_tokens = True
        self.cls, self.sep, self.word_start = map(
            self.tokenizer.token_to_id, ("[CLS]", "[SEP]", "▁")
        )
        self.ids_of = lru_cache(maxsize=1 << 16)(lambda text: self.encode(text)[0])

    def encode(self, text: str) -> tuple[list[int], list[Span]]:
        encoding = self.tokenizer.encode(text, add_special_tokens=False)
        return encoding.ids, encoding.offsets

    def for_spans(
        self, text: str, prefix: str, labels: Sequence[tuple[str, Sequence[Span]]]
    ) -> SpanPrompt:
        prompt = SpanPrompt()
        prompt.append([self.cls, *self.ids_of(prefix)], 0, 0)
        position = len(prompt)
        for segment, (wording, _) in enumerate(labels, 1):
            prompt.append([self.cls, *self.ids_of(wording)], position, segment)
        ids, offsets = self.encode(text)
        tokens = prompt.edge_tokens = {
            len(prompt) + 1 + index: (start + text[start].isspace(), end)
            for index, (start, end) in enumerate(offsets)
            if ids[index] != self.word_start
        }
        prompt.append([self.sep, *ids, self.sep], max(prompt.positions) + 1, 0)

        for _, spans in labels:
            prompt.answers.append([])
            for start, end in spans:
                if inside := [t for t, (s, e) in tokens.items() if s < end and e > start]:
                    first = Edge(inside[0], max(0, start - tokens[inside[0]][0]))
                    last = Edge(inside[-1], max(0, tokens[inside[-1]][1] - end))
                    prompt.answers[-1].append((first, last))
        return prompt

    def for_classes(self, text: str, classes: Sequence[tuple[str, bool]]) -> ClassPrompt:
        prompt = ClassPrompt(answers=[true for _, true in classes])
        prompt.append([self.cls, *self.encode(text)[0], self.sep], 0, 0)
        position = len(prompt)
        for segment, (wording, _) in enumerate(classes, 1):
            prompt.append([self.cls], 0, segment)
            prompt.append([*self.ids_of(wording), self.sep], position, segment)
        return prompt
