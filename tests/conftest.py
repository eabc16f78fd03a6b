"""Runs the built command. XIYI_BUILD names the build folder, by default build/release."""

import functools
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
RELEASE = ROOT / "build/release"
BUILD = Path(os.environ.get("XIYI_BUILD", RELEASE))
# tests/gpu/simulated_module.cc says what each of its cards does.
SIMULATED_GPUS = {"XIYI_CUDA_MODULE": str(BUILD / "lib/libsimulated_cuda.so")}

# Where ./check lays the Python package. Ray's workers and other children find it there too.
sys.path.insert(0, str(BUILD / "site"))
os.environ["PYTHONPATH"] = str(BUILD / "site")


def parse_lines(data):
    return [json.loads(line) for line in data.split(b"\n") if line]


class Command:
    """`xiyi`, with options that choose a model."""

    def __init__(self, *model, **environment):
        self.model = model
        self.environment = {**os.environ, **{key: str(v) for key, v in environment.items()}}

    def start(self, *arguments, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        line = [BUILD / "bin/xiyi", *arguments, *self.model]
        return subprocess.Popen(line, env=self.environment, **options)

    def run(self, *arguments, stdin=b"", status=0, **options):
        process = self.start(*arguments, stdin=subprocess.PIPE, **options)
        out, err = process.communicate(stdin, timeout=600)
        assert process.returncode == status, err.decode()
        return out, err.decode()

    def rows(self, *arguments, **options):
        return parse_lines(self.run(*arguments, **options)[0])


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny")
    subprocess.run([BUILD / "bin/write_tiny_models", folder], check=True)
    # Free wording needs the default model, which takes minutes to pack under a sanitizer.
    if BUILD.name in ("asan", "tsan"):
        cache = os.environ | {"XIYI_CACHE_DIR": str(folder / "c")}
        subprocess.run([RELEASE / "bin/xiyi", "pull"], env=cache, check=False)
    return folder


@pytest.fixture(scope="session")
def xiyi(tiny):
    """With a tiny seeded model of the default model's family."""
    adapted = tiny / "adapted"
    command = Command(
        "--model", adapted, "--adapter", adapted / "adapter.safetensors", XIYI_CACHE_DIR=tiny / "c"
    )
    command.run("pull")
    return command


@pytest.fixture(scope="session")
def own_model(tiny):
    """Gives the command with `tiny / "bert-KIND"`, which tests/support/tiny_bert.h describes.

    A kind is classifier, multi-label, reranker, tagger or embedder.
    """

    @functools.cache
    def command_of(kind):
        command = Command("--model", tiny / f"bert-{kind}", XIYI_CACHE_DIR=tiny / "c")
        command.run("pull")
        return command

    return command_of


@pytest.fixture(scope="session")
def default_model():
    """With the real weights, in the user's own cache."""
    command = Command()
    process = command.start("pull")
    message = process.communicate()[1].decode()
    if process.returncode != 0 and ("HF_ENDPOINT" in message or "OFFLINE" in message):
        pytest.skip(f"the default model cannot be downloaded: {message}")
    assert process.returncode == 0, message
    return command


@pytest.fixture(scope="session")
def real_gpu(xiyi):
    process = xiyi.start("pull", "--device", "cuda")
    message = process.communicate()[1].decode()
    if "cannot use cuda:0" in message:
        pytest.skip(message.strip())
    assert process.returncode == 0, message


@pytest.fixture(scope="session")
def shared():
    if not (ROOT.parent / "shared").is_dir():
        pytest.skip("needs ../shared")
    return ROOT.parent / "shared"


@pytest.fixture(scope="session")
def tiny_settings(xiyi, tiny):
    """The arguments of a Python analyzer with the same model as `xiyi`."""
    model = tiny / "adapted"
    return {"model": model, "adapter": model / "adapter.safetensors", "cache_dir": tiny / "c"}


@pytest.fixture(scope="session")
def own_settings(tiny):
    """Gives the arguments of a Python predictor with the same model as `own_model` does."""
    return lambda kind: {"model": tiny / f"bert-{kind}", "cache_dir": tiny / "c"}


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """What `cmake --install` lays, moved elsewhere."""
    folder = tmp_path_factory.mktemp("installed")
    command = ["cmake", "--install", BUILD, "--prefix", folder / "first"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return (folder / "first").rename(folder / "moved")
