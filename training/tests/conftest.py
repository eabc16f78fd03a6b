import json
import os
import subprocess
from pathlib import Path

import pytest
import torch

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("XIYI_BUILD", ROOT / "build/release"))
KERNELS = BUILD / "lib/libxiyi_products.so"
CPU = torch.device("cpu")


def read_lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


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
