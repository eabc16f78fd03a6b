"""llama.cpp, through its C interface, with all streams in each batch.

`llama.py FILE THREADS [--flash-attention] [--no-mmap]` answers lines of JSON as decoder_probe does.
It is a process of its own, so that its memory can be told.
"""

import argparse
import json
import logging
import re
import sys
import time
from pathlib import Path
from typing import Any

import llama_cpp
import numpy as np
from numpy.typing import NDArray

MOST_STREAMS = 16
# The least that llama.cpp gives a stream.
STREAM_TOKENS = 256
BATCH_TOKENS = 2048

logging.getLogger("llama-cpp-python").setLevel(logging.ERROR)


def quantise(source: Path, target: Path, kind: str) -> None:
    """As llama-quantize does, without an importance matrix."""
    settings = llama_cpp.llama_model_quantize_default_params()
    settings.ftype = getattr(llama_cpp, f"LLAMA_FTYPE_MOSTLY_{kind}")
    part = target.with_suffix(".part")
    if llama_cpp.llama_model_quantize(bytes(source), bytes(part), settings) != 0:
        raise RuntimeError(f"llama.cpp could not quantise {source}")
    part.rename(target)


def memory(field: str) -> int:
    status = Path("/proc/self/status").read_text()
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", status)[0])


class Llama:
    def __init__(self, file: Path, threads: int, flash_attention: bool, no_mmap: bool) -> None:
        self.interpreter_bytes = memory("VmRSS")
        llama_cpp.llama_backend_init()
        loading = llama_cpp.llama_model_default_params()
        loading.use_extra_bufts = True  # It repacks the weights for this processor.
        if no_mmap:
            loading.load_mode = llama_cpp.LLAMA_LOAD_MODE_NONE
        model = llama_cpp.llama_model_load_from_file(bytes(file), loading)
        if not model:
            raise RuntimeError(f"llama.cpp could not load {file}")
        settings = llama_cpp.llama_context_default_params()
        settings.n_ctx = MOST_STREAMS * STREAM_TOKENS
        settings.n_batch = BATCH_TOKENS
        settings.n_seq_max = MOST_STREAMS
        settings.n_threads = settings.n_threads_batch = threads
        settings.flash_attn_type = int(flash_attention)
        self.context = llama_cpp.llama_init_from_model(model, settings)
        self.batch = llama_cpp.llama_batch_init(BATCH_TOKENS, 0, 1)
        self.vocabulary = llama_cpp.llama_vocab_n_tokens(llama_cpp.llama_model_get_vocab(model))

    def step(self, feeds: list[list[int]], position: int, last: int) -> list[NDArray[np.float32]]:
        """The logits that follow each of the `last` tokens of each stream."""
        if position == 0:
            llama_cpp.llama_memory_clear(llama_cpp.llama_get_memory(self.context), False)
        batch = self.batch
        batch.n_tokens = 0
        for stream, ids in enumerate(feeds):
            for offset, token in enumerate(ids):
                row = batch.n_tokens
                batch.token[row], batch.pos[row] = token, position + offset
                batch.n_seq_id[row], batch.seq_id[row][0] = 1, stream
                batch.logits[row] = offset + last >= len(ids)
                batch.n_tokens += 1
        if llama_cpp.llama_decode(self.context, batch) != 0:
            raise RuntimeError("llama.cpp could not decode")
        wanted = (row for row in range(batch.n_tokens) if batch.logits[row])
        rows = (llama_cpp.llama_get_logits_ith(self.context, row) for row in wanted)
        return [np.ctypeslib.as_array(row, (self.vocabulary,)) for row in rows]

    def logits(self, ids: list[int], file: str) -> int:
        np.stack(self.step([ids], 0, len(ids))).tofile(file)
        return int(self.vocabulary)

    def play(self, requests: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """They come at once, and their prompts and their replies are each of one length."""
        start = time.perf_counter()
        feeds, position = [request["ids"] for request in requests], 0
        replies: list[list[int]] = [[] for _ in requests]
        for _ in range(requests[0]["max_tokens"]):
            for reply, row in zip(replies, self.step(feeds, position, 1), strict=True):
                reply.append(int(row.argmax()))
            feeds, position = [reply[-1:] for reply in replies], position + len(feeds[0])
        return [{"ids": reply, "done": time.perf_counter() - start} for reply in replies]

    def memory(self) -> int:
        """The most that was resident so far, less Python's own."""
        return memory("VmHWM") - self.interpreter_bytes


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("file", type=Path)
    parser.add_argument("threads", type=int)
    parser.add_argument("--flash-attention", action="store_true")
    parser.add_argument("--no-mmap", action="store_true")
    llama = Llama(**vars(parser.parse_args()))
    for arguments in map(json.loads, sys.stdin):
        print(json.dumps(getattr(llama, arguments.pop("command"))(**arguments)), flush=True)


if __name__ == "__main__":
    main()
