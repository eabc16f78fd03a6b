"""Vectors for the base's tokens, with which the engine matches a text to classes' names.

Each is a sentence encoder's embedding of the token alone, cut to its principal components.
"""

import json
import re
from collections import defaultdict
from pathlib import Path

import torch
from huggingface_hub import snapshot_download
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

from .base import FILES

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
WIDTH = 64
CHINESE = re.compile("▁?[\u4e00-\u9fff]+")
LATIN = re.compile("▁[a-z]{3,}")
LATIN_TOKENS = 6000
BATCH = 256


class SentenceEncoder:
    """BERT with mean pooling, for sequences of one length."""

    def __init__(self, folder: Path) -> None:
        self.config = json.loads((folder / "config.json").read_bytes())
        self.weights = load_file(folder / "model.safetensors")
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.tokenizer.no_padding()

    def affine(self, name: str) -> tuple[Tensor, Tensor]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]

    def linear(self, name: str, rows: Tensor) -> Tensor:
        return functional.linear(rows, *self.affine(name))

    def norm(self, name: str, rows: Tensor) -> Tensor:
        gain, bias = self.affine(f"{name}.LayerNorm")
        return functional.layer_norm(rows, gain.shape, gain, bias, self.config["layer_norm_eps"])

    def layer(self, name: str, state: Tensor) -> Tensor:
        query, key, value = (
            self.linear(f"{name}.attention.self.{part}", state)
            .unflatten(-1, (self.config["num_attention_heads"], -1))
            .transpose(1, 2)
            for part in ("query", "key", "value")
        )
        context = functional.scaled_dot_product_attention(query, key, value)
        attended = self.linear(f"{name}.attention.output.dense", context.transpose(1, 2).flatten(2))
        state = self.norm(f"{name}.attention.output", state + attended)
        inner = functional.gelu(self.linear(f"{name}.intermediate.dense", state))
        return self.norm(f"{name}.output", state + self.linear(f"{name}.output.dense", inner))

    def __call__(self, ids: Tensor) -> Tensor:
        words, positions, types = (
            self.weights[f"embeddings.{kind}_embeddings.weight"]
            for kind in ("word", "position", "token_type")
        )
        state = self.norm("embeddings", words[ids] + positions[: ids.shape[1]] + types[0])
        for n in range(self.config["num_hidden_layers"]):
            state = self.layer(f"encoder.layer.{n}", state)
        return state.mean(1)


def chosen_tokens(tokenizer: Tokenizer) -> list[int]:
    """All Chinese tokens, and the commonest Latin words. Ids go by falling frequency."""
    tokens = sorted((n, token) for token, n in tokenizer.get_vocab().items())
    latin = [n for n, token in tokens if LATIN.fullmatch(token)][:LATIN_TOKENS]
    return sorted(latin + [n for n, token in tokens if CHINESE.fullmatch(token)])


def word_vectors(tokenizer: Tokenizer) -> tuple[Tensor, Tensor]:
    """The tokens' ids, and a vector of length 1 for each."""
    encoder = SentenceEncoder(Path(snapshot_download(ENCODER, allow_patterns=FILES)))
    tokens = chosen_tokens(tokenizer)
    by_length: dict[int, dict[int, list[int]]] = defaultdict(dict)
    for row, token in enumerate(tokens):
        ids = encoder.tokenizer.encode(tokenizer.id_to_token(token).lstrip("▁")).ids
        by_length[len(ids)][row] = ids
    vectors = torch.empty(len(tokens), encoder.config["hidden_size"])
    for alike in by_length.values():
        batches = torch.tensor(list(alike.values())).split(BATCH)
        vectors[list(alike)] = torch.cat([encoder(batch) for batch in batches])
    left, values, _ = torch.linalg.svd(vectors - vectors.mean(0), full_matrices=False)
    components = left[:, :WIDTH].contiguous() * values[:WIDTH].sqrt()
    return torch.tensor(tokens), functional.normalize(components)
