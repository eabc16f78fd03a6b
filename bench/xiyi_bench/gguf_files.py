"""Writes a decoder as a GGUF file, the way that llama.cpp's converter would."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import gguf

# By their names in a checkpoint, without "model." and a layer's number.
NAMES = {
    "embed_tokens": "token_embd",
    "norm": "output_norm",
    "input_layernorm": "attn_norm",
    "self_attn.q_proj": "attn_q",
    "self_attn.k_proj": "attn_k",
    "self_attn.v_proj": "attn_v",
    "self_attn.query_layernorm": "attn_q_norm",
    "self_attn.key_layernorm": "attn_k_norm",
    "self_attn.o_proj": "attn_output",
    "post_attention_layernorm": "ffn_norm",
    "mlp.gate_proj": "ffn_gate",
    "mlp.up_proj": "ffn_up",
    "mlp.down_proj": "ffn_down",
}


def name_in_gguf(name: str) -> str:
    parts = name.split(".")[1:-1]
    if parts[0] == "layers":
        return f"blk.{parts[1]}.{NAMES['.'.join(parts[2:])]}.weight"
    return f"{NAMES[parts[0]]}.weight"


@contextmanager
def writing(path: Path, architecture: str, config: Mapping[str, Any]) -> Iterator[gguf.GGUFWriter]:
    """`config` is as in config.json. The caller adds the tokenizer and the tensors."""
    writer = gguf.GGUFWriter(path.with_suffix(".part"), architecture)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    width = config["hidden_size"] // config["num_attention_heads"]
    alpha = (config["rope_scaling"] or {}).get("alpha", 1)
    writer.add_rope_freq_base(config["rope_theta"] * alpha ** (width / (width - 2)))
    yield writer
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    path.with_suffix(".part").rename(path)


def add_tokenizer(
    writer: gguf.GGUFWriter, name: str, tokens: Mapping[str, gguf.TokenType], merges: list[str]
) -> None:
    """Byte-level BPE, with `tokens` in the order of their ids."""
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(name)
    writer.add_token_list(list(tokens))
    writer.add_token_types(list(tokens.values()))
    writer.add_token_merges(merges)
