"""The adapter file, which docs/models.md describes."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import torch
from safetensors import safe_open
from safetensors.torch import save
from torch import Tensor

from .base import Base
from .rows import DataError

Part = Literal["extract", "classify"]

LINEARS = (
    "attention.self.query_proj",
    "attention.self.key_proj",
    "attention.self.value_proj",
    "attention.output.dense",
    "intermediate.dense",
    "output.dense",
)
VERSIONS = ("1", "2", "3")
RANK = 16
HEAD_WIDTH = 128
WORD_IDS = "words.ids"
WORD_VECTORS = "words.vectors"
# An edge may move into its token by fewer characters than this.
TRIMS = 4
# What the engine assumes where the metadata is silent.
DEFAULTS = {
    "extract_layers": "10",
    "extract_separate_layers": "0",
    "extract_scale": "1",
    "extract_offset": "-5",
    "extract_prompts": "1",
    "classify_separate_layers": "0",
    "classify_prompts": "1",
    "classify_scale": "1",
    "classify_offset": "0",
}


def write_atomically(path: Path, contents: bytes) -> None:
    """A failure leaves the earlier file. Links and permissions stay, and so does a device."""
    if path.exists() and not path.is_file():
        path.write_bytes(contents)
        return
    path = path.resolve()
    partial = path.with_name(f"{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            if path.exists():
                shutil.copymode(path, partial)
            file.write(contents)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def random_matrix(rows: int, columns: int, generator: torch.Generator) -> Tensor:
    return torch.randn(rows, columns, generator=generator).div((3 * columns) ** 0.5)


def low_rank_pairs(base: Base, layers: range, generator: torch.Generator) -> dict[str, Tensor]:
    """For each linear map of these layers. They change nothing yet."""
    pairs = {}
    for name in (f"encoder.layer.{n}.{linear}" for n in layers for linear in LINEARS):
        outputs, inputs = base.weights[f"deberta.{name}.weight"].shape
        pairs[f"{name}.a"] = random_matrix(RANK, inputs, generator)
        pairs[f"{name}.b"] = torch.zeros(outputs, RANK)
    return pairs


@dataclass
class Adapter:
    tensors: dict[str, Tensor]
    metadata: dict[str, str]

    @classmethod
    def fresh(cls, base: Base, base_name: str, seed: int) -> "Adapter":
        """Changes nothing yet. Each part adapts the upper layers of those that it runs."""
        generator = torch.Generator().manual_seed(seed)
        extract_layers = max(2, base.layers * 5 // 6)
        layers = {
            "extract": range(extract_layers // 5, extract_layers),
            "classify": range(base.layers * 5 // 12, base.layers),
        }
        tensors = {
            f"{part}.{name}": tensor
            for part, adapted in layers.items()
            for name, tensor in low_rank_pairs(base, adapted, generator).items()
        }
        for name in (f"extract.{h}.{side}" for h in ("start", "end", "span") for side in "qk"):
            tensors[name] = random_matrix(HEAD_WIDTH, base.width, generator)
            tensors[f"{name}b"] = torch.zeros(HEAD_WIDTH)
        metadata = {"base": base_name, "extract_layers": str(extract_layers)}
        return cls(tensors, metadata).upgraded()

    @classmethod
    def load(cls, path: Path) -> "Adapter":
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
            tensors = {name: file.get_tensor(name).float() for name in file.keys()}  # noqa: SIM118
        if metadata.get("format") != "xiyi-adapter" or metadata.get("version") not in VERSIONS:
            raise DataError(f"{path} is not an xiyi adapter of format version 1, 2 or 3")
        return cls(tensors, metadata).upgraded()

    def upgraded(self) -> "Adapter":
        """In the newest format, with the same answers."""
        tensors = dict(self.tensors)
        for edge in ("start", "end"):
            tensors.setdefault(f"extract.{edge}.trim", torch.zeros(TRIMS, HEAD_WIDTH))
            tensors.setdefault(f"extract.{edge}.trimb", -4.0 * torch.arange(TRIMS).sqrt())
        metadata = DEFAULTS | self.metadata | {"format": "xiyi-adapter", "version": VERSIONS[-1]}
        return Adapter(tensors, metadata)

    def separate(self, part: Part) -> int:
        return int(self.metadata[f"{part}_separate_layers"])

    def of(self, part: str) -> dict[str, Tensor]:
        prefix = f"{part}."
        return {
            name.removeprefix(prefix): tensor
            for name, tensor in sorted(self.tensors.items())
            if name.startswith(prefix)
        }

    def update(self, part: str, tensors: dict[str, Tensor]) -> None:
        self.tensors |= {f"{part}.{name}": value.detach().cpu() for name, value in tensors.items()}

    def save(self, path: Path) -> None:
        """In halves, but for token ids, which those cannot hold."""
        stored = {name: t if name == WORD_IDS else t.half() for name, t in self.tensors.items()}
        write_atomically(path, save(stored, self.metadata))
