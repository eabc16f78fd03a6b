"""RexUniNLU at its real shape, with seeded weights."""

import string
from pathlib import Path

import torch
from torch import Tensor
from transformers import DebertaV2Config, DebertaV2Model

from xiyi_training.base import Base

from .exports import kept
from .replay import Network, linear_head

WIDTH = 768
VOCABULARY = 12800
ADDED_TOKENS = 4
SETTINGS = {
    "hidden_size": WIDTH,
    "intermediate_size": 4 * WIDTH,
    "num_hidden_layers": 12,
    "num_attention_heads": 12,
    "vocab_size": VOCABULARY + ADDED_TOKENS,
    "position_biased_input": False,
    "relative_attention": True,
    "position_buckets": 256,
    "pos_att_type": "c2p|p2c",
    "share_att_key": True,
    "norm_rel_ebd": "layer_norm",
    "conv_kernel_size": 3,
    "conv_act": "gelu",
}


class Unbucketed(Base):
    def relative_rows(self, distances: Tensor) -> Tensor:
        return (self.buckets + distances).clamp(0, 2 * self.buckets - 1)


def write(path: Path) -> None:
    torch.manual_seed(0)
    config = DebertaV2Config(**SETTINGS)
    config.save_pretrained(path)
    weights = {f"plm.{name}": value for name, value in DebertaV2Model(config).state_dict().items()}
    # Opposed biases keep links rare, as training does, so that decoding has the usual work.
    for name, bias in (("ffnq", 1.0), ("ffnk", -1.0)):
        weights[f"{name}.weight"] = torch.randn(WIDTH, WIDTH) * 0.02
        weights[f"{name}.bias"] = torch.full((WIDTH,), bias)
    weights["rotary_emb.freqs"] = 10000 ** (-torch.arange(0, WIDTH, 2) / WIDTH)
    torch.save(weights, path / "pytorch_model.bin")

    tokens = ["[PAD]", "[CLS]", "[SEP]", "[UNK]", "[MASK]", *string.digits, *string.ascii_lowercase]
    tokens += [f"##{token}" for token in tokens[5:]]
    tokens += map(chr, range(0x4E00, 0x4E00 + VOCABULARY - len(tokens)))
    (path / "vocab.txt").write_text("\n".join(tokens), "utf-8")


def folder() -> Path:
    return kept("rex", write)


def network(path: Path) -> Network:
    stored = torch.load(path / "pytorch_model.bin")
    weights = {name.replace("plm.", "deberta."): value for name, value in stored.items()}
    config = DebertaV2Config(**SETTINGS)
    base = Unbucketed(path, weights, 12, 12, WIDTH, config.layer_norm_eps, 256, 512)
    head = linear_head(*zip(base.affine("ffnq"), base.affine("ffnk"), strict=True))
    return Network(base, config, {}, 0, head)
