"""A real llama-server on loopback, with SmolLM2. A conftest.py imports the fixtures from here."""

import os
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import httpx
import pytest

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class LlamaServer:
    """It has one slot and one thread, unless `arguments` say otherwise. `url` ends in /v1."""

    key = "sk-llama-test"

    def __init__(self, programs: Path, model: Path, log: Path, *arguments: str) -> None:
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}/v1"
        self.log = log
        self.http = httpx.Client(
            base_url=self.url.removesuffix("/v1"),
            headers={"Authorization": f"Bearer {self.key}"},
            timeout=120,
            trust_env=False,
        )
        line = [programs / "llama-server", "--model", model, "--api-key", self.key, "--offline"]
        line += f"--host 127.0.0.1 --port {port} --threads 1 --parallel 1 --ctx-size 1024".split()
        line += ["--threads-http", "20", "--metrics", "--no-warmup", *arguments]
        # With this variable, /slots shows the prompt.
        environment = {**os.environ, "LLAMA_SERVER_SLOTS_DEBUG": "1"}
        with log.open("wb") as file:
            self.process = subprocess.Popen(line, env=environment, stdout=file, stderr=file)

    def is_ready(self) -> bool:
        assert self.process.poll() is None, self.log.read_text()
        try:
            return self.http.get("/health").is_success
        except httpx.TransportError:
            return False

    def slot(self) -> Any:
        """What the first slot is working on, or worked on last."""
        return self.http.get("/slots").json()[0]

    def metric(self, name: str) -> float:
        lines = self.http.get("/metrics").text.splitlines()
        return next(float(x.split()[1]) for x in lines if x.startswith(f"llamacpp:{name} "))

    def close(self) -> None:
        self.http.close()
        self.process.kill()
        self.process.wait()


@pytest.fixture(scope="session")
def llama_env() -> Path:
    if "XIYI_LLAMA_ENV" not in os.environ:
        pytest.skip("run by tests/llama_server/run")
    return Path(os.environ["XIYI_LLAMA_ENV"])


@pytest.fixture(scope="session")
def smol_gguf(llama_env: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    from huggingface_hub import snapshot_download

    try:
        files = ["config.json", "tokenizer*.json", "model.safetensors"]
        folder = snapshot_download(SMOL, allow_patterns=files)
    except OSError as error:
        pytest.skip(f"{SMOL} cannot be downloaded: {error}")
    path = tmp_path_factory.mktemp("gguf") / "smol.gguf"
    script = Path(__file__).with_name("write_gguf.py")
    subprocess.run([llama_env / "bin/python", script, folder, path], check=True)
    return path


@pytest.fixture(scope="session")
def start_llama_server(
    llama_env: Path, smol_gguf: Path, tmp_path_factory: pytest.TempPathFactory
) -> Iterator[Callable[..., LlamaServer]]:
    """Gives `start(*arguments, model=SmolLM2)`, which returns a server that is ready."""

    def start(*arguments: str, model: Path = smol_gguf) -> LlamaServer:
        log = tmp_path_factory.mktemp("llama") / "log"
        server = LlamaServer(llama_env / "bin", model, log, *arguments)
        running.callback(server.close)
        wait_until(server.is_ready)
        return server

    with ExitStack() as running:
        yield start


@pytest.fixture(scope="session")
def llama_server(start_llama_server: Callable[..., LlamaServer]) -> LlamaServer:
    return start_llama_server()
