"""Installs what is committed, as a user with no conda would. Each test compiles all of xiyi.

XIYI_TEST_PYTHON names the interpreter, by default this one.
"""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from conftest import ROOT

pytestmark = pytest.mark.slow
PYTHON = os.environ.get("XIYI_TEST_PYTHON", sys.executable)
OF_THE_BUILD = ("PYTHONPATH", "CC", "CXX", "CMAKE_PREFIX_PATH", "CONDA_PREFIX")
BARE = {key: value for key, value in os.environ.items() if key not in OF_THE_BUILD}
BARE["PATH"] = "/usr/bin:/bin"
SERVED = """
import re, subprocess, sys, xiyi
ports = ("--port=0", "--grpc-port=0", "--metrics-port=0")
with subprocess.Popen([sys.argv[1], "serve", *ports], stderr=subprocess.PIPE, text=True) as server:
    url = next(re.search(r"http://\\S+", line)[0] for line in server.stderr if "ready" in line)
    print(xiyi.Client(url).classify("快递三天还没揽收", "物流,发票").label)
    server.terminate()
"""


def run(*command, **options):
    return subprocess.check_output(command, text=True, env=BARE, **options)


@pytest.fixture
def checkout(tmp_path):
    run("git", "clone", "--quiet", ROOT, tmp_path / "checkout")
    return tmp_path / "checkout"


@pytest.fixture
def venv(tmp_path):
    run(PYTHON, "-m", "venv", tmp_path / "venv")
    return tmp_path / "venv/bin"


def works(venv):
    readme = (ROOT / "README.md").read_text()
    example = re.search(r"```python\n(.*?)```", readme, re.DOTALL)[1]
    assert "商品没收到" in run(venv / "python", "-c", example, cwd=venv)
    assert "商品没收到" in run(
        venv / "xiyi", "extract", "商品没收到，申请退款", "--task", "提取退款原因"
    )
    assert run(venv / "python", "-c", SERVED, venv / "xiyi", cwd=venv) == "物流\n"


def finetunes(venv, wheel):
    """Without the extra it names it, and with it, it needs nothing of the checkout."""
    # The shipped adapter leaves the title out.
    rows = [
        {"text": f"{name}在{city}工作", "spans": [{"type": "人名", "text": name}]}
        for name in ("王先生", "李先生", "张先生", "刘先生", "陈先生")
        for city in ("北京", "上海", "成都", "武汉")
    ]
    (venv / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    call = (venv / "xiyi", "finetune", "--data", "rows.jsonl", "--output", "mine.safetensors")
    refused = subprocess.run(call, cwd=venv, env=BARE, capture_output=True, text=True)
    assert refused.returncode == 1
    assert 'pip install "xiyi[finetune]"' in refused.stderr

    run(venv / "pip", "install", "--quiet", f"{wheel}[finetune]")
    assert json.loads(run(*call, cwd=venv))["adapter"] == "mine.safetensors"
    call = (venv / "xiyi", "extract", "赵先生在南京工作", "--schema", '["人名"]')
    answer = json.loads(run(*call, "--adapter", "mine.safetensors", cwd=venv))
    assert [result["text"] for result in answer["results"]] == ["赵先生"]


def test_from_git(default_model, checkout, venv):
    run(venv / "pip", "install", "--quiet", f"git+file://{checkout}")
    shutil.rmtree(checkout)
    works(venv)


def test_a_wheel_from_the_source_distribution(default_model, checkout, venv, tmp_path):
    run(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", checkout)
    shutil.rmtree(checkout)
    (wheel,) = tmp_path.glob("dist/*.whl")
    if sys.executable != PYTHON:
        run(sys.executable, "-m", "venv", "--clear", venv.parent)
    run(venv / "pip", "install", "--quiet", wheel)
    works(venv)
    finetunes(venv, wheel)
