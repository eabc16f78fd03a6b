"""The models, and real English texts for them."""

import random
from functools import cache
from pathlib import Path
from typing import Any

from huggingface_hub import snapshot_download
from transformers import AutoTokenizer

from ..setting import Setting

TAGGER = "dslim/bert-base-NER"
# It has no head, so sentence-transformers and xiyi both pool it by the mean.
EMBEDDER = "google-bert/bert-base-multilingual-cased"


@cache
def folder_of(name: str) -> Path:
    files = ["*.json", "vocab.txt", "model.safetensors"]
    return Path(snapshot_download(name, allow_patterns=files, ignore_patterns=["onnx/*"]))


@cache
def tokenizer() -> Any:
    return AutoTokenizer.from_pretrained(folder_of(TAGGER))


def of_length(setting: Setting, tokens: int, count: int) -> list[str]:
    """Sentences, joined and cut so that the tagger reads `tokens`, special ones included."""
    sample = random.Random(tokens).sample
    made: list[str] = []
    while len(made) < count:
        text = " ".join(sample(setting.samples.news, 16))
        cut = tokenizer()(text, truncation=True, max_length=tokens, return_offsets_mapping=True)
        text = text[: cut.offset_mapping[-2][1]]
        if len(tokenizer().encode(text)) == tokens:
            made.append(text)
    return made
