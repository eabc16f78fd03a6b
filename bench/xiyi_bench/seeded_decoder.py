"""HY-MT 1.8B's shape with seeded weights, as a checkpoint and as a GGUF file of the same."""

import json
from pathlib import Path

import gguf
import torch
from safetensors import safe_open
from safetensors.torch import save_file
from tokenizers import Tokenizer, models, pre_tokenizers

from .setting import WORK

LAYERS, VOCABULARY = 32, 120_818
WIDTH, INNER, HEADS, SHARED_HEADS, HEAD_WIDTH = 2048, 6144, 16, 4, 128
THETA, ALPHA, EPSILON = 10_000, 1000, 1e-5
# Of a layer: each tensor's name in the checkpoint, its name in GGUF, and its shape.
TENSORS = {
    "input_layernorm": ("attn_norm", (WIDTH,)),
    "self_attn.q_proj": ("attn_q", (HEADS * HEAD_WIDTH, WIDTH)),
    "self_attn.k_proj": ("attn_k", (SHARED_HEADS * HEAD_WIDTH, WIDTH)),
    "self_attn.v_proj": ("attn_v", (SHARED_HEADS * HEAD_WIDTH, WIDTH)),
    "self_attn.query_layernorm": ("attn_q_norm", (HEAD_WIDTH,)),
    "self_attn.key_layernorm": ("attn_k_norm", (HEAD_WIDTH,)),
    "self_attn.o_proj": ("attn_output", (WIDTH, HEADS * HEAD_WIDTH)),
    "post_attention_layernorm": ("ffn_norm", (WIDTH,)),
    "mlp.gate_proj": ("ffn_gate", (INNER, WIDTH)),
    "mlp.up_proj": ("ffn_up", (INNER, WIDTH)),
    "mlp.down_proj": ("ffn_down", (WIDTH, INNER)),
}


def vocabulary_of(layers: int) -> int:
    """Shrinks with the layers, so that the head keeps its share of the work."""
    return VOCABULARY * layers // LAYERS


def shards_of(layers: int) -> list[dict[str, tuple[str, tuple[int, ...]]]]:
    outer: dict[str, tuple[str, tuple[int, ...]]] = {
        "model.embed_tokens.weight": ("token_embd.weight", (vocabulary_of(layers), WIDTH)),
        "model.norm.weight": ("output_norm.weight", (WIDTH,)),
    }
    return [outer] + [
        {
            f"model.layers.{layer}.{name}.weight": (f"blk.{layer}.{theirs}.weight", shape)
            for name, (theirs, shape) in TENSORS.items()
        }
        for layer in range(layers)
    ]


def checkpoint(layers: int = LAYERS) -> Path:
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
            for name, (_, shape) in shard.items()
        }
        save_file(tensors, folder / f"model-{number}.safetensors")
        index |= dict.fromkeys(tensors, f"model-{number}.safetensors")
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": index}))
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    tokenizer = Tokenizer(models.BPE({letter: i for i, letter in enumerate(alphabet)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.save(str(folder / "tokenizer.json"))
    config = {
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
    (folder / "config.json").write_text(json.dumps(config))
    return folder


def in_q8_0() -> Path:
    path = WORK / "hunyuan-q8_0.gguf"
    if path.exists():
        return path
    writer = gguf.GGUFWriter(path.with_suffix(".part"), "hunyuan-dense")
    writer.add_block_count(LAYERS)
    writer.add_context_length(8192)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(INNER)
    writer.add_head_count(HEADS)
    writer.add_head_count_kv(SHARED_HEADS)
    writer.add_layer_norm_rms_eps(EPSILON)
    writer.add_rope_freq_base(THETA * ALPHA ** (HEAD_WIDTH / (HEAD_WIDTH - 2)))
    writer.add_vocab_size(VOCABULARY)
    writer.add_tokenizer_model("none")
    q8_0 = gguf.GGMLQuantizationType.Q8_0
    for number, shard in enumerate(shards_of(LAYERS)):
        with safe_open(checkpoint() / f"model-{number}.safetensors", "pt") as file:
            for name, (theirs, shape) in shard.items():
                values = file.get_tensor(name).float().numpy()
                if len(shape) > 1:
                    writer.add_tensor(theirs, gguf.quantize(values, q8_0), raw_dtype=q8_0)
                else:
                    writer.add_tensor(theirs, values)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path.with_suffix(".part").rename(path)
