"""The training loop: seeded, resumable, and with the same steps on any number of threads."""

import hashlib
import io
import logging
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Generic, Protocol, TypeVar

import torch
from torch import Tensor

from .adapter import write_atomically
from .encoder import Encoder
from .prompts import Prompt
from .rows import DataError

P = TypeVar("P", bound=Prompt)
P_contra = TypeVar("P_contra", bound=Prompt, contravariant=True)

log = logging.getLogger(__name__)

# A step's batches are computed side by side, which scales better than sharing out each operation.
BATCHES_A_STEP = 4
CHECKPOINT_SECONDS = 120
REPORT_SECONDS = 30


class Model(Protocol[P_contra]):
    device: torch.device
    encoder: Encoder
    parameters: dict[str, Tensor]

    @property
    def name(self) -> str: ...

    def loss(self, prompts: Sequence[P_contra]) -> Tensor: ...


@dataclass(frozen=True)
class Settings:
    rate: float
    step_tokens: int
    seed: int


def batches_of(prompts: Sequence[P], tokens: int) -> list[list[P]]:
    """Prompts of like length go together, so that next to nothing is padding."""
    batches: list[list[P]] = []
    for prompt in sorted(prompts, key=len):
        if not batches or (len(batches[-1]) + 0.5) * len(prompt) > tokens:
            batches.append([])
        batches[-1].append(prompt)
    return batches


def steps_of(prompts: Sequence[P], settings: Settings) -> list[list[list[P]]]:
    random = Random(settings.seed)
    shuffled = random.sample(prompts, len(prompts))
    batches = batches_of(shuffled, settings.step_tokens // BATCHES_A_STEP)
    random.shuffle(batches)
    return [batches[i : i + BATCHES_A_STEP] for i in range(0, len(batches), BATCHES_A_STEP)]


def prepare_thread(threads: int) -> None:
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)


class Trainer(Generic[P]):
    def __init__(
        self, model: Model[P], prompts: Sequence[P], settings: Settings, checkpoint: Path
    ) -> None:
        self.model = model
        self.parameters = [p for p in model.parameters.values() if p.requires_grad]
        self.rate = settings.rate
        self.steps = steps_of(prompts, settings)
        self.prompts_a_step = len(prompts) / len(self.steps)
        self.done = 0
        self.optimizer = torch.optim.AdamW(self.parameters, betas=(0.9, 0.98), fused=True)
        self.checkpoint = checkpoint
        digest = hashlib.sha256(repr((settings, model.encoder.separate)).encode())
        for prompt in prompts:
            digest.update(repr(prompt).encode())
        for parameter in self.parameters:
            digest.update(parameter.numpy(force=True).tobytes())
        self.identity = digest.hexdigest()
        if checkpoint.exists():
            self.restore()

    def save(self) -> None:
        state = (self.identity, self.done, self.parameters, self.optimizer.state_dict())
        torch.save(state, contents := io.BytesIO())
        write_atomically(self.checkpoint, contents.getvalue())

    def restore(self) -> None:
        identity, self.done, values, optimizer = torch.load(self.checkpoint, self.model.device)
        if identity != self.identity:
            raise DataError(
                f"{self.checkpoint} is from a run with other data or settings; "
                "delete it to start again"
            )
        for parameter, value in zip(self.parameters, values, strict=True):
            parameter.data.copy_(value.data)
        self.optimizer.load_state_dict(optimizer)
        log.info("%s: resuming after step %d", self.model.name, self.done)

    def differentiate(self, batch: list[P]) -> tuple[float, tuple[Tensor, ...]]:
        # Over the mean count, so that a prompt weighs the same whatever its step holds.
        loss = self.model.loss(batch) / self.prompts_a_step
        return loss.item(), torch.autograd.grad(loss, self.parameters, materialize_grads=True)

    def step(self, workers: ThreadPoolExecutor) -> float:
        results = workers.map(self.differentiate, self.steps[self.done])
        losses, gradients = zip(*results, strict=True)
        for parameter, *shares in zip(self.parameters, *gradients, strict=True):
            parameter.grad = torch.stack(shares).sum(0)
        torch.nn.utils.clip_grad_norm_(self.parameters, 1, error_if_nonfinite=True)
        total = len(self.steps)
        warmth = min(1, (self.done + 1) / min(50, total / 10))
        self.optimizer.param_groups[0]["lr"] = self.rate * warmth * (1 - self.done / total)
        self.optimizer.step()
        self.done += 1
        return float(sum(losses))

    def run(self, threads: int) -> None:
        count = min(threads, BATCHES_A_STEP) if self.model.device.type == "cpu" else 1
        share = threads // count
        prepare_thread(share)
        saved = reported = time.monotonic()
        losses: list[float] = []
        with ThreadPoolExecutor(count, initializer=prepare_thread, initargs=(share,)) as workers:
            while self.done < len(self.steps):
                losses.append(self.step(workers))
                now, last = time.monotonic(), self.done == len(self.steps)
                if last or now - reported > REPORT_SECONDS:
                    self.report(losses, now - reported)
                    reported, losses = now, []
                if last or now - saved > CHECKPOINT_SECONDS:
                    self.save()
                    saved = now
        prepare_thread(threads)

    def report(self, losses: list[float], seconds: float) -> None:
        recent = self.steps[self.done - len(losses) : self.done]
        tokens = sum(len(prompt) for step in recent for batch in step for prompt in batch)
        log.info(
            "%s: step %d of %d, loss %.3f, %.0f tokens a second, %.0f min left",
            self.model.name,
            self.done,
            len(self.steps),
            sum(losses) / len(losses),
            tokens / seconds,
            (len(self.steps) - self.done) * seconds / len(losses) / 60,
        )
