"""The frozen model that an adapter is trained for."""

import json
from dataclasses import dataclass
from pathlib import Path

import torch
from huggingface_hub import snapshot_download
from safetensors.torch import load_file
from torch import Tensor

DEFAULT_NAME = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"
DEFAULT_COMMIT = "8adb042d524ecd5c26d3e3ba0e3fbcf7e2d0864c"
FILES = ["config.json", "model.safetensors", "tokenizer.json"]


def fetch_default() -> Path:
    return Path(snapshot_download(DEFAULT_NAME, revision=DEFAULT_COMMIT, allow_patterns=FILES))


@dataclass(frozen=True)
class Base:
    folder: Path
    weights: dict[str, Tensor]
    layers: int
    heads: int
    width: int
    epsilon: float
    buckets: int
    longest_distance: int

    @classmethod
    def load(cls, folder: Path, device: torch.device) -> "Base":
        config = json.loads((folder / "config.json").read_bytes())
        longest = config.get("max_relative_positions", -1)
        return cls(
            folder,
            load_file(folder / "model.safetensors", str(device)),
            config["num_hidden_layers"],
            config["num_attention_heads"],
            config["hidden_size"],
            config.get("layer_norm_eps", 1e-7),
            config["position_buckets"],
            longest if longest > 0 else config.get("max_position_embeddings", 512),
        )

    def affine(self, name: str) -> tuple[Tensor, Tensor]:
        """The weight and the bias of a linear map or a norm."""
        return self.weights[f"{name}.weight"].float(), self.weights[f"{name}.bias"].float()

    def relative_rows(self, distances: Tensor) -> Tensor:
        """Near distances have a row each in the relative table, and far ones share rows."""
        near = self.buckets // 2
        size = distances.abs()
        share = (size.clamp(min=near).double() / near).log()
        share /= torch.tensor((self.longest_distance - 1) / near, dtype=torch.double).log()
        bucket = torch.where(size > near, near + (share * (near - 1)).ceil().long(), size)
        return (self.buckets + distances.sign() * bucket).clamp(0, 2 * self.buckets - 1)
