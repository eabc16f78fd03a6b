"""The tagger of task descriptions (src/analysis/tagging): its prompt, scores and loss."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor
from torch.nn import functional

from .adapter import Adapter, low_rank_pairs
from .base import Base
from .descriptions import ROLES, Description
from .encoder import Encoder
from .products import Freeze
from .prompts import PADDING, Prompt, Prompter, pad, stack
from .rows import DataError

PART = "describe"
# The tokenizer reads all white space alike, so these stand for a line break and its indentation.
LINE_MARK = "¶"
INDENT_MARK = "»"
DEEPEST_INDENT = 4
# A token scores its first character, its inner ones and its last with a map each.
PLACES = 3
HEAD_ROWS = 128
FORBIDDEN = -1e4
# Adam moves all weights alike, but the transitions must move further, and a sum of heads less.
TRANSITION_SCALE = 10
HEAD_SCALE = 0.5


def family_of(role: str) -> str:
    letter = role.lstrip("+")[0]
    return {"o": "c", "d": "h"}.get(letter, letter)


# Tag 0 is outside any mark. Then each role has a tag that begins it, and each family one that
# continues it.
FAMILIES = list(dict.fromkeys(map(family_of, ROLES)))
FAMILY_OF_TAG = ["", *map(family_of, ROLES), *FAMILIES]
FIRST_INSIDE = 1 + len(ROLES)
TAGS = len(FAMILY_OF_TAG)


@dataclass
class TagPrompt(Prompt):
    # A unit is a character, or a token of Latin letters. Each has a row of scores and a tag.
    rows: list[int] = field(default_factory=list)
    tags: list[int] = field(default_factory=list)


def units_of(line: str, start: int, end: int) -> list[tuple[int, int]]:
    """Where each unit of a token starts, and its place in the token."""
    starts = [at for at in range(start, end) if not line[at].isspace()]
    if all(line[at].isascii() and line[at].isalpha() for at in starts):
        starts = starts[:1]
    return [(at, 0 if at == starts[0] else 2 if at == starts[-1] else 1) for at in starts]


def prompt_of(row: Description, prompter: Prompter) -> TagPrompt:
    ids, units, offset = [prompter.cls], [], 0
    for line in row.text.split("\n"):
        words = line.lstrip()
        if words and len(ids) > 1:
            units.append((offset - 1, len(ids) * PLACES))
            ids.append(prompter.ids_of(LINE_MARK)[-1])
        indent = sum(1 if blank == " " else 2 for blank in line[: len(line) - len(words)])
        if words:
            ids += prompter.ids_of(INDENT_MARK)[-1:] * min((indent + 1) // 2, DEEPEST_INDENT)
        done = 0
        for token, (start, end) in zip(*prompter.encode(words), strict=True):
            if token != prompter.word_start:
                for at, place in units_of(words, max(start, done), end):
                    units.append((offset + len(line) - len(words) + at, len(ids) * PLACES + place))
                done = max(done, end)
            ids.append(token)
        offset += len(line) + 1

    prompt = TagPrompt(rows=[place for _, place in units], tags=[0] * len(units))
    prompt.append([*ids, prompter.sep], 0, 0)
    for mark in row.marks:
        inside = [n for n, (at, _) in enumerate(units) if mark.start <= at < mark.end]
        for n in inside:
            begins = 1 + ROLES.index(mark.role)
            continues = FIRST_INSIDE + FAMILIES.index(family_of(mark.role))
            prompt.tags[n] = begins if n == inside[0] else continues
    return prompt


class Tagger:
    """A linear-chain CRF over the encoder's states."""

    name = PART

    def __init__(self, base: Base, freeze: Freeze, device: torch.device, seed: int) -> None:
        self.device = device
        self.layers = max(2, base.layers * 3 // 4)
        adapted = range(self.layers // 3, self.layers)
        self.changes = low_rank_pairs(base, adapted, torch.Generator().manual_seed(seed))
        # Rare tags learn from the rest of their family, and a token's places from each other.
        heads = {
            "places": torch.zeros(PLACES, TAGS, base.width + 1),
            "tags": torch.zeros(TAGS, base.width + 1),
            "families": torch.zeros(1 + len(FAMILIES), base.width + 1),
            "kinds": torch.zeros(PLACES, 3, base.width + 1),
            "transitions": torch.zeros(TAGS, TAGS),
        }
        self.parameters = {
            name: tensor.to(device).requires_grad_()
            for name, tensor in (self.changes | heads).items()
        }
        self.encoder = Encoder(base, self.layers, 0, self.parameters, freeze)
        families = torch.tensor([["", *FAMILIES].index(f) for f in FAMILY_OF_TAG], device=device)
        tags = torch.arange(TAGS, device=device)
        self.families, self.kinds = families, (tags > 0).long() + (tags >= FIRST_INSIDE)
        self.allowed = (tags < FIRST_INSIDE) | (families[:, None] == families)

    @torch.no_grad()
    def continue_from(self, start: Adapter) -> None:
        saved = start.of(PART)
        if not saved.keys() >= self.changes.keys():
            raise DataError("--start is no tagger for this model")
        head = torch.cat([saved["head"], saved["headb"][:, None]], 1)[: PLACES * TAGS]
        saved["places"] = head.unflatten(0, (PLACES, TAGS)) / HEAD_SCALE
        saved["transitions"] = saved["transitions"].where(self.allowed.cpu(), 0) / TRANSITION_SCALE
        for name in self.parameters.keys() & saved.keys():
            self.parameters[name].copy_(saved[name])

    def head(self) -> Tensor:
        """[place and tag, width], with the bias as a last column."""
        own = self.parameters
        shared = own["tags"] + own["families"][self.families]
        return (own["places"] + shared + own["kinds"][:, self.kinds]).flatten(0, 1) * HEAD_SCALE

    def transitions(self) -> Tensor:
        """[from, to]. A description starts and ends outside any mark."""
        return (self.parameters["transitions"] * TRANSITION_SCALE).where(self.allowed, FORBIDDEN)

    def scores(self, prompts: Sequence[TagPrompt]) -> Tensor:
        """[prompt, unit, tag]."""
        ids, positions, segments = stack(prompts, self.device)
        state = self.encoder(ids, positions, segments, (segments != PADDING)[:, None, :])
        state, head = functional.layer_norm(state, state.shape[-1:]), self.head()
        scores = functional.linear(state, head[:, :-1], head[:, -1]).view(len(prompts), -1, TAGS)
        return scores.take_along_dim(pad([p.rows for p in prompts], 0, self.device)[..., None], 1)

    def loss(self, prompts: Sequence[TagPrompt]) -> Tensor:
        """Summed over the prompts."""
        tags = pad([[*prompt.tags, 0] for prompt in prompts], PADDING, self.device)
        transitions = self.transitions()
        # Past a prompt's end only tag 0 is possible, which adds the same to every path.
        ended = functional.pad(tags[:, 1:], (0, 1), value=PADDING) == PADDING
        outside = torch.full((TAGS,), FORBIDDEN, device=self.device)
        outside[0] = 0
        scores = outside.where(ended[..., None], functional.pad(self.scores(prompts), (0, 0, 0, 1)))
        tags = tags.clamp(min=0)
        right = scores.take_along_dim(tags[..., None], 2).sum()
        right += transitions[functional.pad(tags[:, :-1], (1, 0)), tags].sum()
        paths = outside.expand(len(prompts), -1)
        for unit in scores.unbind(1):
            paths = (paths[:, :, None] + transitions).logsumexp(1) + unit
        return paths.logsumexp(1).sum() - right

    def adapter(self, base_name: str) -> Adapter:
        head = functional.pad(self.head(), (0, 0, 0, HEAD_ROWS - PLACES * TAGS))
        tensors = {name: self.parameters[name] for name in self.changes}
        tensors |= {"head": head[:, :-1].contiguous(), "headb": head[:, -1].contiguous()}
        metadata = {"format": "xiyi-adapter", "version": "3", "base": base_name}
        made = Adapter({}, metadata | {f"{PART}_layers": str(self.layers)})
        made.update(PART, tensors | {"transitions": self.transitions()})
        return made
