"""Signals, forks, pickles, exits and other extensions, each in an interpreter of its own."""

import os
import pickle
import signal
import subprocess
import sys
import textwrap
import tomllib

import pytest
from conftest import BUILD, ROOT

import xiyi

PRELUDE = """
import os, pickle, sys, threading, time
analyzer = pickle.loads(bytes.fromhex(sys.argv[1]))
ask = lambda text="周三开会": analyzer.classify(text, "甲,乙")
ENDLESS = iter(lambda: "下周三下午在三楼会议室讨论预算。" * 1000, None)
"""


def start(analyzer, program):
    line = [sys.executable, "-c", PRELUDE + textwrap.dedent(program), pickle.dumps(analyzer).hex()]
    return subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def output(process):
    out, err = process.communicate(timeout=120)
    assert process.returncode == 0, err
    return out


def test_a_pickle_is_the_settings_and_works_from_another_folder(tiny, tiny_settings, monkeypatch):
    monkeypatch.chdir(tiny)
    analyzer = xiyi.Analyzer(**{key: path.relative_to(tiny) for key, path in tiny_settings.items()})
    monkeypatch.undo()
    assert len(pickle.dumps(analyzer)) < 600
    assert output(start(analyzer, "print(ask())")) == f"{analyzer.classify('周三开会', '甲,乙')}\n"


def test_a_child_of_fork_loads_its_own_and_exits(analyzer):
    program = """
        import xiyi
        expected = ask()
        unfinished = analyzer.classify_iter(["一"] * 1000, "甲,乙")
        next(unfinished)
        if child := os.fork():
            print(os.waitpid(child, 0)[1], len(list(unfinished)), ask() == expected)
        else:
            assert ask() == expected
            try:
                list(unfinished)
            except xiyi.Error as error:
                print(error)
            del analyzer, unfinished
    """
    assert output(start(analyzer, program)) == (
        "this call began before a fork; begin it again in the child\n0 999 True\n"
    )


def test_ctrl_c_ends_a_call_while_other_threads_run(analyzer):
    program = """
        expected = ask()
        def announce():
            time.sleep(0.2)
            print("working", flush=True)
        threading.Thread(target=announce).start()
        try:
            analyzer.classify_batch(ENDLESS, "甲,乙")
        except KeyboardInterrupt:
            print(ask() == expected)
    """
    process = start(analyzer, program)
    assert process.stdout.readline() == "working\n"
    process.send_signal(signal.SIGINT)
    assert output(process) == "True\n"


def test_a_predictor_survives_a_pickle_a_fork_and_ctrl_c(predictor):
    program = """
        import signal
        assert "numpy" not in sys.modules
        expected = analyzer.embed("good film")
        if not (child := os.fork()):
            sys.exit(analyzer.embed("good film") != expected)
        print(os.waitpid(child, 0)[1])
        threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            analyzer.embed_batch(ENDLESS)
        except KeyboardInterrupt:
            print(analyzer.embed("good film").to_dict())
    """
    embedder = predictor("embedder")
    assert output(start(embedder, program)) == f"0\n{embedder.embed('good film').to_dict()}\n"


def test_the_interpreter_exits_under_busy_daemon_threads(analyzer):
    program = """
        def work():
            while True:
                ask()
        ask()
        for _ in range(4):
            threading.Thread(target=work, daemon=True).start()
        time.sleep(0.1)
    """
    assert output(start(analyzer, program)) == ""


@pytest.mark.parametrize("order", ["xiyi, {}", "{}, xiyi"])
@pytest.mark.parametrize(
    ("python", "others"),
    [
        (sys.executable, "numpy, onnxruntime, ssl"),
        (ROOT / "build/training-env/bin/python", "numpy, torch"),
    ],
)
def test_it_imports_beside_others(analyzer, python, others, order):
    program = f"import {order.format(others)}\n{PRELUDE}print(ask())"
    line = [python, "-c", program, pickle.dumps(analyzer).hex()]
    assert subprocess.check_output(line, text=True) == f"{analyzer.classify('周三开会', '甲,乙')}\n"


def test_the_package_uses_only_its_own_libraries():
    for file in [*BUILD.glob("site/xiyi/_core*.so"), *BUILD.glob("site/xiyi/bin/*")]:
        lines = subprocess.check_output(["ldd", file], text=True).splitlines()
        paths = [os.path.realpath(line.split()[2]) for line in lines if "=>" in line]
        assert [path for path in paths if str(ROOT) in path and "/site/" not in path] == []
        assert any("libxiyi-crypto" in path for path in paths)


def test_the_command_and_the_package_have_the_projects_version():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert xiyi.__version__ == version
    assert version in subprocess.check_output(
        [sys.executable, "-m", "xiyi", "--version"], text=True
    )


def test_a_type_checker_sees_the_types(tmp_path):
    (tmp_path / "use.py").write_text(
        textwrap.dedent("""
        from dataclasses import dataclass
        from typing import assert_type
        import xiyi

        @dataclass
        class Order:
            number: str

        async def use(one: xiyi.Analyzer | xiyi.Client) -> None:
            assert_type(one.extract("", Order), Order)
            assert_type(await one.aextract_batch([""], Order), list[Order])
            assert_type(one.extract("", "", top=1)[0].confidence, float)
            one.classify("", ["甲"], treshold=1)  # type: ignore[call-arg]

        async def retrieve(one: xiyi.Predictor | xiyi.Client) -> None:
            assert_type(await one.aembed_batch([""], dimensions=8), list[xiyi.Embedding])
            assert_type(one.rerank("", [""], top=1)[0].score, float)
            one.embed("", top=1)  # type: ignore[call-arg]
        """)
    )
    subprocess.run([sys.executable, "-m", "mypy", "--strict", "use.py"], cwd=tmp_path, check=True)
