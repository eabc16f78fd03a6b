"""Peak memory by the number of rows, and the share of reading and writing in a run's time.

A tiny seeded model answers the large workbooks, which is quick and hides no growth behind its own
memory. Their last row fails, so the journal stays. The workbook is then deleted and the run
resumed, which reads the input and the journal and writes both outputs, but answers nothing. That
time is set against the default model's, which is measured on a few hundred rows.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from workbook.tickets import TASKS, write_tickets

MOST_TEXT_BYTES = 1000


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_mb: float


def measure(command: list[str | Path], status: int) -> Cost:
    with tempfile.TemporaryFile("w+") as messages:
        began = time.perf_counter()
        process = subprocess.Popen(command, stderr=messages)
        _, ended, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        process.returncode = os.waitstatus_to_exitcode(ended)
        if process.returncode != status:
            messages.seek(0)
            raise SystemExit(messages.read())
    return Cost(seconds, usage.ru_maxrss / 1024)


def report(programs: Path, sizes: list[int], sample: int, folder: Path) -> None:
    tasks, config, tickets, output = (
        folder / name for name in ("tasks.json", "config.json", "in.xlsx", "out.xlsx")
    )
    tasks.write_text(json.dumps({"tasks": TASKS}))
    run: list[str | Path] = [programs / "xiyi", "extract", "--tasks", tasks]
    run += ["--input", tickets, "--all-sheets"]

    # The first run packs the model if need be, and the second is the time to start.
    times = []
    for rows in (1, 1, 1 + sample):
        write_tickets(tickets, rows)
        times.append(measure([*run, "--output", folder / "sample.jsonl"], 0).seconds)
    per_row = (times[2] - times[1]) / sample
    print(f"The default model takes {1000 * per_row:.1f} ms a row, over {sample} rows.\n")

    subprocess.run([programs / "write_tiny_models", folder], check=True)
    tiny = folder / "adapted"
    settings = {"model": str(tiny), "adapter": str(tiny / "adapter.safetensors")}
    settings["cache_dir"] = str(folder / "cache")
    config.write_text(json.dumps({**settings, "limits": {"max_text_bytes": MOST_TEXT_BYTES}}))
    subprocess.run([programs / "xiyi", "extract", "文本", "--tasks", tasks, "--config", config],
                   check=True, capture_output=True)  # fmt: skip
    run += ["--config", config, "--output", output]

    print("| Rows | Peak memory, tiny model | Reading and writing | Share with the default model |")
    print("|---|---|---|---|")
    for rows in sizes:
        write_tickets(tickets, rows, "长" * MOST_TEXT_BYTES)
        whole = measure(run, 1)
        output.unlink()
        files = measure([*run, "--resume"], 1)
        output.unlink()
        Path(f"{output}.xiyi-answers").unlink()
        share = files.seconds / (files.seconds + rows * per_row)
        print(f"| {rows:,} | {whole.peak_mb:.0f} MB | {files.seconds:.1f} s | {share:.1%} |")


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/workbook/run", description=__doc__)
    parser.add_argument("--programs", type=Path, required=True, help="the build's bin folder")
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--sample", type=int, default=300, help="rows for the default model")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        report(arguments.programs, arguments.rows, arguments.sample, Path(folder))


main()
