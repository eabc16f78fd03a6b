"""xiyi, through its command and through the probes in bench/."""

import json
import subprocess
from pathlib import Path
from types import TracebackType
from typing import Any, Self

import torch

from xiyi_training.adapter import Adapter
from xiyi_training.base import DEFAULT_NAME, Base

from .setting import PROGRAMS, WORK, Setting

INT8 = "xiyi int8"
FP32 = "xiyi fp32"
# As bench/onnx_probe.cc names them.
ONNX_ENGINES = {
    "xiyi": "xiyi::OnnxModel",
    "bare": "ONNX Runtime {}, bare",
    "default": "ONNX Runtime {}, default settings",
}


class Program:
    """One that answers lines of JSON."""

    def __init__(self, *command: str | Path) -> None:
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def ask(self, command: str, **arguments: object) -> Any:
        requests, answers = self.process.stdin, self.process.stdout
        assert requests and answers
        print(json.dumps({"command": command, **arguments}), file=requests, flush=True)
        return json.loads(answers.readline())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: type[BaseException] | BaseException | TracebackType | None) -> None:
        self.process.communicate()


class Probe(Program):
    def __init__(self, threads: int, **config: str | Path) -> None:
        path = WORK / "probe.json"
        path.write_text(json.dumps({"threads": threads, **config}, default=str))
        super().__init__(PROGRAMS / "probe", path)
        self.instruction_set: str = self.ask("instruction_set")


class OnnxProbe(Program):
    def __init__(self, model: Path, threads: int) -> None:
        super().__init__(PROGRAMS / "onnx_probe", model, str(threads))
        self.version: str = self.ask("version")

    def title(self, engine: str) -> str:
        return ONNX_ENGINES[engine].format(self.version)


def bench(threads: int, texts: list[str], *options: str | Path) -> dict[str, Any]:
    """The report of `xiyi bench`."""
    call = ["bench", "--input", "-", "--input-format", "jsonl", "--threads", str(threads)]
    rows = "\n".join(json.dumps({"text": text}) for text in texts).encode()
    report: dict[str, Any] = json.loads(
        subprocess.check_output([PROGRAMS / "xiyi", *call, *options], input=rows)
    )
    return report


def empty_adapter(setting: Setting) -> Path:
    """With it, xiyi runs the very weights that the peers do."""
    path = WORK / "empty-adapter.safetensors"
    if not path.exists():
        adapter = Adapter.fresh(Base.load(setting.model, torch.device("cpu")), DEFAULT_NAME, 0)
        adapter.tensors = {k: v for k, v in adapter.tensors.items() if ".layer." not in k}
        adapter.save(path)
    return path
