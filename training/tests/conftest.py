import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from xiyi_training.__main__ import parser

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("XIYI_BUILD", ROOT / "build/release"))
KERNELS = BUILD / "lib/libxiyi_products.so"
CPU = torch.device("cpu")


def read_lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def filler(random):
    return "".join(random.choices("甲乙丙丁的好", k=random.randint(1, 4)))


def train(*words):
    arguments = parser().parse_args([*map(str, words)])
    arguments.command(arguments)


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """A folder with a tiny seeded base model and an adapter for it."""
    folder = tmp_path_factory.mktemp("tiny")
    subprocess.run([BUILD / "bin/write_tiny_models", folder], check=True)
    return folder / "adapted"


@pytest.fixture(scope="session")
def shared():
    if not (ROOT.parent / "shared").is_dir():
        pytest.skip("needs ../shared")
    return ROOT.parent / "shared"


@pytest.fixture(scope="session")
def xiyi_train(tmp_path_factory):
    """`xiyi-train`, without training/run's set-up."""
    script = tmp_path_factory.mktemp("trainer") / "xiyi-train"
    script.write_text(
        f"#!/bin/sh\nPYTHONPATH='{ROOT}/training' XIYI_KERNELS='{KERNELS}' "
        f"exec '{sys.executable}' -m xiyi_training \"$@\""
    )
    script.chmod(0o700)
    return script


@pytest.fixture
def xiyi(tiny, tmp_path, xiyi_train):
    """Gives the command's JSON, or its messages if it is to fail."""

    def run(*words, status=0, trainer=xiyi_train):
        environment = {"XIYI_CACHE_DIR": str(tmp_path / "cache"), "XIYI_TRAINER": str(trainer)}
        done = subprocess.run(
            [BUILD / "bin/xiyi", *words, "--model", tiny],
            env=os.environ | environment,
            capture_output=True,
            text=True,
        )
        assert done.returncode == status, done.stderr
        return json.loads(done.stdout) if status == 0 else done.stderr

    return run
