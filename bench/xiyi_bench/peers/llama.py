"""llama.cpp, through its C interface, with all streams in each batch."""

import logging
from pathlib import Path

import llama_cpp
import numpy as np
from numpy.typing import NDArray

MOST_STREAMS = 16
MOST_TOKENS = 2048


class Llama:
    def __init__(self, file: Path, threads: int, vocabulary: int, flash_attention: bool) -> None:
        logging.getLogger("llama-cpp-python").setLevel(logging.ERROR)
        llama_cpp.llama_backend_init()
        model = llama_cpp.llama_model_load_from_file(
            bytes(file), llama_cpp.llama_model_default_params()
        )
        settings = llama_cpp.llama_context_default_params()
        settings.n_ctx = 4 * MOST_TOKENS
        settings.n_batch = MOST_TOKENS
        settings.n_seq_max = MOST_STREAMS
        settings.n_threads = settings.n_threads_batch = threads
        settings.flash_attn_type = int(flash_attention)
        self.context = llama_cpp.llama_init_from_model(model, settings)
        self.batch = llama_cpp.llama_batch_init(MOST_TOKENS, 0, 1)
        self.vocabulary = vocabulary

    def step(self, feeds: list[list[int]], position: int) -> list[NDArray[np.float32]]:
        """The logits that follow each stream's tokens."""
        batch, ends = self.batch, []
        batch.n_tokens = 0
        for stream, ids in enumerate(feeds):
            for offset, token in enumerate(ids):
                row = batch.n_tokens
                batch.token[row], batch.pos[row] = token, position + offset
                batch.n_seq_id[row], batch.seq_id[row][0] = 1, stream
                batch.logits[row] = offset == len(ids) - 1
                batch.n_tokens += 1
            ends.append(batch.n_tokens - 1)
        if llama_cpp.llama_decode(self.context, batch) != 0:
            raise RuntimeError("llama.cpp could not decode")
        rows = (llama_cpp.llama_get_logits_ith(self.context, end) for end in ends)
        return [np.ctypeslib.as_array(row, (self.vocabulary,)) for row in rows]

    def start(self, prompts: list[list[int]]) -> list[NDArray[np.float32]]:
        llama_cpp.llama_memory_clear(llama_cpp.llama_get_memory(self.context), False)
        return self.step(prompts, 0)

    def generate(self, prompts: list[list[int]], tokens: int) -> None:
        """The prompts are of one length."""
        logits = self.start(prompts)
        for position in range(len(prompts[0]), len(prompts[0]) + tokens - 1):
            logits = self.step([[int(row.argmax())] for row in logits], position)
