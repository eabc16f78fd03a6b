"""What each format of weights costs a real decoder's answers, beside llama.cpp.

Every engine predicts each next token of the same passages, and is compared with transformers in
fp32. Nothing is timed.
"""

import re
from dataclasses import dataclass
from pathlib import Path

import torch
from tokenizers import Tokenizer
from transformers import AutoModelForCausalLM

from . import smollm
from .decoding import logits, start_llama, start_ours
from .ours import Program
from .setting import ROOT, Comparison, Figure, Setting

PASSAGES, PASSAGE_TOKENS = 16, 128
OPENING = "<|im_start|>user\n"


@dataclass(frozen=True)
class Distance:
    """From fp32, with a mean for each passage."""

    divergence: torch.Tensor  # KL, in thousandths of a nat.
    agreement: torch.Tensor  # The percentage of equal first choices.


def passages_of(texts: list[str]) -> list[list[int]]:
    tokenizer = Tokenizer.from_file(str(smollm.original() / "tokenizer.json"))
    opening, ids = tokenizer.encode(OPENING).ids, tokenizer.encode(" ".join(texts)).ids
    # They are spread over the whole text, so that they have little in common.
    stride, size = len(ids) // PASSAGES, PASSAGE_TOKENS - len(opening)
    assert stride >= size, "the text is too short"
    return [opening + ids[i * stride :][:size] for i in range(PASSAGES)]


def own_paragraphs() -> list[str]:
    blocks = (ROOT / "docs/architecture.md").read_text("utf-8").split("\n\n")
    return [" ".join(block.split()) for block in blocks if not re.match("[#|]|```", block)]


@torch.inference_mode()
def exact(folder: Path, passages: list[list[int]]) -> list[torch.Tensor]:
    """Log-probabilities."""
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    return [model(torch.tensor([ids])).logits[0].log_softmax(-1) for ids in passages]


class Reference:
    def __init__(self, passages: list[list[int]]) -> None:
        self.passages = passages
        self.expected = exact(smollm.original(), passages)

    def distance(self, engine: Program) -> Distance:
        rows = []
        with engine:
            for ids, expected in zip(self.passages, self.expected, strict=True):
                found = torch.from_numpy(logits(engine, ids)).log_softmax(-1)
                divergence = (expected.exp() * (expected - found)).sum(-1).mean().clamp(min=0)
                same = (expected.argmax(-1) == found.argmax(-1)).float().mean()
                rows.append([1000 * divergence, 100 * same])
        return Distance(*torch.tensor(rows).T)


def paired(title: str, engine: str, ours: Distance, theirs: Distance) -> Comparison:
    """Standard errors are over passages, since a passage's tokens are not independent.

    They leave out the luck of one rounding, which matters where the two sides' weights differ.
    """

    def error(differences: torch.Tensor) -> float:
        return float(differences.std() / len(differences) ** 0.5)

    details = {
        "llama.cpp's": float(theirs.divergence.mean()),
        "SE of the difference": error(ours.divergence - theirs.divergence),
        "Same first choice, %": float(ours.agreement.mean()),
        "llama.cpp's, %": float(theirs.agreement.mean()),
        "SE of the difference, %": error(ours.agreement - theirs.agreement),
    }
    figure = Figure(engine, float(ours.divergence.mean()), details=details)
    return Comparison(title, "millinats of KL", [figure])


def compare(setting: Setting) -> list[Comparison]:
    reference = Reference(passages_of(setting.samples.news or own_paragraphs()))
    original, padded = smollm.original(), smollm.padded()
    # That padding has changed nothing.
    (first,) = exact(padded, reference.passages[:1])
    assert (first - reference.expected[0]).abs().max() < 1e-3

    def ours(model: Path, precision: str) -> Distance:
        return reference.distance(start_ours(model, precision, setting.threads))

    comparisons = []
    # Each file, with the precision that is its like for safetensors. Zeros would flatter int8,
    # whose rotation spreads the other values over them, so it takes the original.
    for folder, kind, like in (
        (original, "F16", None),
        (original, "Q8_0", "int8"),
        (padded, "Q6_K", None),
        (padded, "Q5_K_M", None),
        (padded, "Q4_K_M", "int4"),
    ):
        file = smollm.in_gguf(folder, kind)
        title = kind if folder == original else f"{kind}, padded"
        theirs = reference.distance(start_llama(file, setting.threads))
        if kind == "F16":
            comparisons.append(paired(title, "xiyi fp32, that file", ours(file, "fp32"), theirs))
        comparisons.append(paired(title, "xiyi, that file", ours(file, "int8"), theirs))
        if like:
            engine = f"xiyi {like}, safetensors"
            comparisons.append(paired(title, engine, ours(folder, like), theirs))
    return comparisons
