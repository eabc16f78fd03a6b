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
CONVERSATION = "对话"
PARENT_MARKS = "«»"
ANCESTOR_MARKS = "‹›"
# Of an ancestor, in the prefix. Its marks show the rest.
QUOTED_CHARACTERS = 16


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


@dataclass(frozen=True)
class Ancestor:
    wording: str
    text: str
    span: Span | None


class Prompter:
    def __init__(self, folder: Path, marks_parents: bool = False) -> None:
        self.marks_parents = marks_parents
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

    def prefix(self, ancestors: Sequence[Ancestor], conversation: bool) -> list[int]:
        if not self.marks_parents:
            return self.ids_of(
                f"{ancestors[-1].wording}: {ancestors[-1].text}" if ancestors else ""
            )
        ids = list(self.ids_of(CONVERSATION)) if conversation else []
        for ancestor in ancestors:
            ids += self.ids_of(f"{ancestor.wording}: {ancestor.text[:QUOTED_CHARACTERS]}")
        return ids

    def marked(self, text: str, ancestors: Sequence[Ancestor]) -> list[tuple[int, Span | None]]:
        """The text's tokens, with marks around those of each ancestor. A mark has no characters."""
        ids, offsets = self.encode(text)
        before: list[list[int]] = [[] for _ in range(len(ids) + 1)]
        for depth, ancestor in enumerate(ancestors if self.marks_parents else ()):
            start, end = ancestor.span or (0, 0)
            if inside := [n for n, (s, e) in enumerate(offsets) if s < end and e > start]:
                marks = PARENT_MARKS if depth + 1 == len(ancestors) else ANCESTOR_MARKS
                before[inside[0]].append(self.ids_of(marks[0])[-1])
                before[inside[-1] + 1].insert(0, self.ids_of(marks[1])[-1])
        tokens: list[tuple[int, Span | None]] = []
        for n, inserted in enumerate(before):
            tokens += [(mark, None) for mark in inserted]
            tokens += zip(ids[n : n + 1], offsets[n : n + 1], strict=True)
        return tokens

    def for_spans(
        self,
        text: str,
        labels: Sequence[tuple[str, Sequence[Span]]],
        ancestors: Sequence[Ancestor] = (),
        conversation: bool = False,
    ) -> SpanPrompt:
        prompt = SpanPrompt()
        prompt.append([self.cls, *self.prefix(ancestors, conversation)], 0, 0)
        position = len(prompt)
        for segment, (wording, _) in enumerate(labels, 1):
            prompt.append([self.cls, *self.ids_of(wording)], position, segment)
        marked = self.marked(text, ancestors)
        tokens = prompt.edge_tokens = {
            len(prompt) + 1 + index: (span[0] + text[span[0]].isspace(), span[1])
            for index, (token, span) in enumerate(marked)
            if span and token != self.word_start
        }
        ids = [token for token, _ in marked]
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
