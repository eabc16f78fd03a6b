"""SmolLM2-135M-Instruct, which is real and small, in each format."""

import json
import shutil
from pathlib import Path

import gguf
import torch
from huggingface_hub import snapshot_download
from safetensors.torch import load_file, save_file

from . import gguf_files
from .peers.llama import quantise
from .setting import WORK

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"
COMMIT = "12fd25f77366fa6b3b4b768ec3050bf629380bac"
# The width, the heads and the keys and values. No other dimension has one of these sizes.
WIDER = {576: 768, 192: 256}


def original() -> Path:
    patterns = ["config.json", "model.safetensors", "tokenizer.json"]
    return Path(snapshot_download(NAME, revision=COMMIT, allow_patterns=patterns))


def padded() -> Path:
    """The same function, widened with zeros to a multiple of 256, which K-quants need."""
    source, folder = original(), WORK / "smollm-padded"
    if (folder / "config.json").exists():
        return folder
    folder.mkdir(exist_ok=True)
    config = json.loads((source / "config.json").read_bytes())
    # A mean square shrinks by this, which the norms' epsilon and gains must undo.
    share = config["hidden_size"] / WIDER[config["hidden_size"]]
    config["rms_norm_eps"] *= share
    for key in ("hidden_size", "num_attention_heads", "num_key_value_heads"):
        config[key] = round(config[key] / share)
    tensors = {}
    for name, tensor in load_file(source / "model.safetensors").items():
        values = tensor if tensor.ndim > 1 else tensor.float() * share**0.5
        tensors[name] = values.new_zeros([WIDER.get(size, size) for size in values.shape])
        tensors[name][tuple(map(slice, values.shape))] = values
    save_file(tensors, folder / "model.safetensors")
    shutil.copyfile(source / "tokenizer.json", folder / "tokenizer.json")
    (folder / "config.json").write_text(json.dumps(config))
    return folder


def write_f16(folder: Path, path: Path) -> None:
    config = json.loads((folder / "config.json").read_bytes())
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    ids = tokenizer["model"]["vocab"]
    tokens = dict.fromkeys(sorted(ids, key=ids.get), gguf.TokenType.NORMAL)
    tokens |= {each["content"]: gguf.TokenType.CONTROL for each in tokenizer["added_tokens"]}
    head_width = config["hidden_size"] // config["num_attention_heads"]
    with gguf_files.writing(path, "llama", config) as writer:
        gguf_files.add_tokenizer(writer, "smollm", tokens, tokenizer["model"]["merges"])
        writer.add_eos_token_id(config["eos_token_id"])
        for name, tensor in load_file(folder / "model.safetensors").items():
            values = tensor.to(torch.float16 if tensor.ndim > 1 else torch.float32)
            if name.endswith(("q_proj.weight", "k_proj.weight")):
                # For a Llama, llama.cpp's RoPE pairs neighbouring rows.
                values = values.unflatten(0, (-1, 2, head_width // 2)).transpose(1, 2).flatten(0, 2)
            writer.add_tensor(gguf_files.name_in_gguf(name), values.numpy())


def in_gguf(folder: Path, kind: str) -> Path:
    """Of the original or the padded copy."""
    path = WORK / f"{'smollm' if folder.name == COMMIT else folder.name}-{kind}.gguf"
    if not path.exists():
        if kind == "F16":
            write_f16(folder, path)
        else:
            quantise(in_gguf(folder, "F16"), path, kind)
    return path
