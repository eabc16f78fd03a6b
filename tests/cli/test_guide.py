"""Follows docs/guide.md on the real weights, and compares what happens with what it shows.

Another processor may decide a near tie differently, so classes and scores have some slack.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import openpyxl
import pytest
from conftest import BUILD, ROOT
from server.serving import Server, wait_for

ENGLISH, CHINESE = ((ROOT / "docs" / name).read_text() for name in ("guide.md", "guide.zh.md"))
WEEKS = ("第1周", "第2周")
ADDRESS = "127.0.0.1:8000"


def blocks(page, language=r"\w+"):
    return re.findall(rf"^```{language}\n(.*?)^```$", page, re.MULTILINE | re.DOTALL)


def step(number, page=ENGLISH):
    return re.search(rf"^## {number}\. .*?(?=^## )", page, re.MULTILINE | re.DOTALL)[0]


def table(section):
    """The rows of a section's table, without its header."""
    rows = [line.split("|")[1:-1] for line in section.splitlines() if line.startswith("|")]
    return [[cell.strip() for cell in row] for row in rows[2:]]


def tickets(book, sheets=WEEKS):
    """Each ticket's cells by their columns' names, under its title."""
    found = {}
    for sheet in sheets:
        header, *rows = book[sheet].rows
        for row in rows:
            cells = {name.value: cell for name, cell in zip(header, row, strict=True)}
            found[cells["标题"].value] = cells
    return found


def column(path, name, sheets=WEEKS):
    rows = tickets(openpyxl.load_workbook(path), sheets)
    return {title: cells[name].value for title, cells in rows.items()}


def run(*command):
    """What a command shows. Its output is a terminal, since a pipe would get JSON."""
    screen, terminal = os.openpty()
    with subprocess.Popen(command, stdout=terminal, stderr=terminal) as process:
        os.close(terminal)
        shown = b""
        # Linux ends a terminal's output with EIO.
        with os.fdopen(screen, "rb", buffering=0) as output, suppress(OSError):
            while part := output.read(4096):
                shown += part
    text = shown.decode().replace("\r\n", "\n")
    assert process.returncode == 0, text
    return text


def shell(script):
    return run("bash", "-ec", script)


def near(cell, margin):
    return pytest.approx(float(cell), abs=margin)


def look_at_the_sample():
    (script,) = blocks(step(2), "sh")
    os.chdir(shell(script + "pwd").strip())
    rows = tickets(openpyxl.load_workbook("tickets.xlsx"))
    assert len(rows) == 60
    assert all(re.fullmatch(r"\d{18}", cells["工单号"].value) for cells in rows.values())
    for number, day, title, body in table(step(2)):
        shown = [number, datetime.fromisoformat(day), title, body]
        assert [cell.value for cell in rows[title].values()] == shown


def describe_the_task():
    script, reading = blocks(step(3))
    assert reading in shell(script)


def make_the_workbook():
    (script,) = blocks(step(4))
    shell(script)
    book = openpyxl.load_workbook("result.xlsx")
    assert book.sheetnames == [*WEEKS, "汇总"]
    for name in ("工单号", "日期", "内容"):
        assert column("result.xlsx", name) == column("tickets.xlsx", name)
    rows = tickets(book)
    for title, label, confidence, *extracted in table(step(4)):
        cells = rows[title]
        assert cells["类别"].value == label
        assert cells["类别 置信度"].value == near(confidence, 0.1)
        assert [str(cells[name].value or "") for name in ("订单号", "金额", "金额 值")] == extracted


def correct_some_classes():
    book = openpyxl.load_workbook("result.xlsx")
    rows = tickets(book, WEEKS[:1])
    said = []
    for row, title, wrong, right in table(step(5)):
        cell = rows[title]["类别"]
        assert cell.row == int(row)
        said.append(cell.value == wrong)
        cell.value = right
    assert said.count(False) <= 1
    for cells in rows.values():
        cells["已核对"].value = "✓"
    book.save("corrected.xlsx")


def run_it_again():
    script, count = blocks(step(6))
    assert count in shell(script)
    assert column("result2.xlsx", "类别", WEEKS[:1]) == column("corrected.xlsx", "类别", WEEKS[:1])
    assert set(column("result2.xlsx", "类别 置信度", WEEKS[:1]).values()) == {1}
    before, after = (column(path, "类别", WEEKS[1:]) for path in ("result.xlsx", "result2.xlsx"))
    changed = {(title, old, after[title]) for title, old in before.items() if old != after[title]}
    assert len(changed ^ {tuple(row[:3]) for row in table(step(6))}) <= 4


def measure_the_accuracy():
    score = re.compile(r"Rows: 30; accuracy (\S+) ")
    for script, shown in zip(blocks(step(7), "sh"), blocks(step(7), "text"), strict=True):
        assert float(score.search(shell(script))[1]) == near(score.search(shown)[1], 0.07)


def save_the_task():
    shell("".join(blocks(step(8))))
    for name in ("类别", "类别 置信度", "订单号", "金额 值"):
        assert column("result3.xlsx", name) == column("result2.xlsx", name)


def serve_it(command):
    start, curl, answer, program, printed = blocks(step(9))
    name, verb, *arguments = shlex.split(start)
    assert (name, verb) == ("xiyi", "serve")
    with Server(command, arguments, Path("server.log")) as server:
        got = json.loads(shell(curl.replace(ADDRESS, server.address)))
        shown = json.loads(answer, parse_float=lambda number: near(number, 0.1))
        for task in (*got["tasks"].values(), *shown["tasks"].values()):
            del task["model_version"]
        assert got == shown
        assert run(sys.executable, "-c", program.replace(ADDRESS, server.address)) == printed

        # A second round of corrections keeps the first, and needs no restart.
        book = openpyxl.load_workbook("result2.xlsx")
        tickets(book)["要纸质的"]["类别"].value = "发票"
        book.save("corrected.xlsx")

        def answer_to(title):
            text = f"{title}\n{tickets(book)[title]['内容'].value}"
            return server.post("/v1/extract", {"text": text, "task": "类别"}).json()["results"]

        wait_for(lambda: answer_to("要纸质的") == [{"type": "发票", "confidence": 1}])
        assert answer_to("箱子压扁了") == [{"type": "物流", "confidence": 1}]


def test_both_languages_show_the_same():
    assert blocks(CHINESE) == blocks(ENGLISH)
    for number, columns in ((2, 4), (4, 6), (5, 4), (6, 3)):
        chinese, english = (table(step(number, page)) for page in (CHINESE, ENGLISH))
        assert english
        assert [row[:columns] for row in chinese] == [row[:columns] for row in english]


def test_following_the_guide(default_model, tmp_path, monkeypatch):
    """From step 2 on. tests/install covers the installation."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(BUILD / "bin"), prepend=os.pathsep)
    monkeypatch.setenv("NO_COLOR", "1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    look_at_the_sample()
    describe_the_task()
    make_the_workbook()
    correct_some_classes()
    run_it_again()
    measure_the_accuracy()
    save_the_task()
    serve_it(default_model)
