"""The entities that a runtime finds in real sentences."""

import json
import zlib
from importlib.metadata import version
from pathlib import Path

import numpy as np
from transformers import AutoConfig

from ..exports import kept
from ..passes import HELD_BACK
from ..setting import processor
from .runtimes import Loader, Runtime
from .texts import TAGGER, folder_of, tokenizer

# Its sentence's index, its type, its start and its end.
Entity = tuple[int, str, int, int]


def tag(runtime: Runtime, sentences: list[str]) -> list[Entity]:
    """A word has its first token's tag, as in the strategy that transformers calls "first"."""
    tags = AutoConfig.from_pretrained(folder_of(TAGGER)).id2label
    found: list[Entity] = []
    for index, text in enumerate(sentences):
        tokens = tokenizer()(text)
        best = runtime(np.array([tokens.input_ids]))[0].argmax(-1)
        before = ""
        for word in sorted(set(tokens.word_ids()) - {None}):
            place, _, kind = tags[best[tokens.word_to_tokens(word).start]].partition("-")
            start, end = tokens.word_to_chars(word)
            if kind and kind == before and place == "I":
                start = found.pop()[2]
            if kind:
                found.append((index, kind, start, end))
            before = kind
    return found


def entities_of(name: str, load: Loader, sentences: list[str]) -> set[Entity]:
    """Kept from run to run. A runtime rounds differently on another processor."""

    def write(path: Path) -> None:
        path.write_text(json.dumps(tag(load(None), sentences)))

    versions = [version(package) for package in ("onnxruntime", "openvino", "nncf")]
    key = json.dumps([name, sentences, processor(), HELD_BACK, versions])
    path = kept(f"tagger-entities-{zlib.crc32(key.encode()):08x}.json", write)
    return set(map(tuple, json.loads(path.read_bytes())))
