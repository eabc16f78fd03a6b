"""HY-MT 1.8B's shape with seeded weights, as a checkpoint and as a Q4_K_M file."""

import json
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import save_file
from tokenizers import Tokenizer, models, pre_tokenizers

from . import gguf_files
from .setting import WORK

LAYERS, VOCABULARY = 32, 120_818
WIDTH, INNER, HEADS, SHARED_HEADS, HEAD_WIDTH = 2048, 6144, 16, 4, 128
THETA, ALPHA, EPSILON = 10_000, 1000, 1e-5
Q4_K, Q6_K = gguf.GGMLQuantizationType.Q4_K, gguf.GGMLQuantizationType.Q6_K
# Those of the makers' Q4_K_M file. Its other matrices are in Q4_K.
IN_Q6_K = {"token_embd.weight"} | {
    f"blk.{layer}.{name}.weight"
    for layer in (*range(4), *range(6, 28, 3), *range(28, 32))
    for name in ("attn_v", "ffn_down")
}
# The shapes of a layer's tensors.
TENSORS = {
    "input_layernorm": (WIDTH,),
    "self_attn.q_proj": (HEADS * HEAD_WIDTH, WIDTH),
    "self_attn.k_proj": (SHARED_HEADS * HEAD_WIDTH, WIDTH),
    "self_attn.v_proj": (SHARED_HEADS * HEAD_WIDTH, WIDTH),
    "self_attn.query_layernorm": (HEAD_WIDTH,),
    "self_attn.key_layernorm": (HEAD_WIDTH,),
    "self_attn.o_proj": (WIDTH, HEADS * HEAD_WIDTH),
    "post_attention_layernorm": (WIDTH,),
    "mlp.gate_proj": (INNER, WIDTH),
    "mlp.up_proj": (INNER, WIDTH),
    "mlp.down_proj": (WIDTH, INNER),
}


def vocabulary_of(layers: int) -> int:
    """Shrinks with the layers, so that the head keeps its share of the work."""
    return VOCABULARY * layers // LAYERS


def shards_of(layers: int) -> list[dict[str, tuple[int, ...]]]:
    outer: dict[str, tuple[int, ...]] = {
        "model.embed_tokens.weight": (vocabulary_of(layers), WIDTH),
        "model.norm.weight": (WIDTH,),
    }
    return [outer] + [
        {f"model.layers.{layer}.{name}.weight": shape for name, shape in TENSORS.items()}
        for layer in range(layers)
    ]


def config_of(layers: int) -> dict[str, Any]:
    return {
        "model_type": "hunyuan_v1_dense",
        "num_hidden_layers": layers,
        "hidden_size": WIDTH,
        "intermediate_size": INNER,
        "num_attention_heads": HEADS,
        "num_key_value_heads": SHARED_HEADS,
        "head_dim": HEAD_WIDTH,
        "vocab_size": vocabulary_of(layers),
        "max_position_embeddings": 262_144,
        "rms_norm_eps": EPSILON,
        "rope_theta": THETA,
        "rope_scaling": {"type": "dynamic", "alpha": ALPHA},
        "tie_word_embeddings": True,
    }


def checkpoint(layers: int) -> Path:
    """It has no token that ends a reply."""
    folder = WORK / f"hunyuan-{layers}"
    if (folder / "config.json").exists():
        return folder
    folder.mkdir(exist_ok=True)
    torch.manual_seed(0)
    index: dict[str, str] = {}
    for number, shard in enumerate(shards_of(layers)):
        tensors = {
            name: (
                torch.randn(shape).mul_(0.02) if len(shape) > 1 else torch.ones(shape)
            ).bfloat16()
            for name, shape in shard.items()
        }
        save_file(tensors, folder / f"model-{number}.safetensors")
        index |= dict.fromkeys(tensors, f"model-{number}.safetensors")
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": index}))
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    tokenizer = Tokenizer(models.BPE({letter: i for i, letter in enumerate(alphabet)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.save(str(folder / "tokenizer.json"))
    (folder / "config.json").write_text(json.dumps(config_of(layers)))
    return folder


def random_blocks(
    random: np.random.Generator, shape: tuple[int, ...], kind: gguf.GGMLQuantizationType
) -> NDArray[np.uint8]:
    """Their weights have a mean of about 0 and a deviation of about 0.02."""
    inputs, size = gguf.GGML_QUANT_SIZES[kind]
    count = shape[0] * shape[1] // inputs
    blocks: NDArray[np.uint8] = random.integers(256, size=(count, size), dtype=np.uint8)
    if kind == Q6_K:
        blocks[:, -2:] = np.array([1.5e-5], np.float16).view(np.uint8)
    else:
        # Each run's minimum equals its scale, and takes away the middle code.
        blocks[:, :4] = np.array([1.2e-4, 7.5 * 1.2e-4], np.float16).view(np.uint8)
        blocks[:, 8:12] = blocks[:, 4:8]
        blocks[:, 12:16] = blocks[:, 12:16] % 16 * 17
    return blocks.reshape(shape[0], -1)


def in_q4_k_m() -> Path:
    """It has no token that ends a reply."""
    path = WORK / "hunyuan-q4_k_m.gguf"
    if path.exists():
        return path
    random = np.random.default_rng(0)
    spellings = [*sorted(pre_tokenizers.ByteLevel.alphabet()), "ab"]
    tokens = dict.fromkeys(spellings, gguf.TokenType.NORMAL)
    tokens |= {f"[PAD{i}]": gguf.TokenType.UNUSED for i in range(len(tokens), VOCABULARY)}
    with gguf_files.writing(path, "hunyuan-dense", config_of(LAYERS)) as writer:
        gguf_files.add_tokenizer(writer, "hunyuan-dense", tokens, ["a b"])
        for shard in shards_of(LAYERS):
            for name, shape in zip(
                map(gguf_files.name_in_gguf, shard), shard.values(), strict=True
            ):
                if len(shape) == 1:
                    writer.add_tensor(name, np.ones(shape, np.float32))
                else:
                    kind = Q6_K if name in IN_Q6_K else Q4_K
                    writer.add_tensor(name, random_blocks(random, shape, kind), raw_dtype=kind)
    return path
