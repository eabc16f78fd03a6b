"""Writes a decoder as a GGUF file, the way that llama.cpp's converter would."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import gguf

# From a checkpoint's names. This architecture has all of a Llama's tensors too.
NAMES = gguf.get_tensor_name_map(gguf.MODEL_ARCH.HUNYUAN_DENSE, n_blocks=32)


def name_in_gguf(name: str) -> str:
    return f"{NAMES[name.removesuffix('.weight')]}.weight"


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
