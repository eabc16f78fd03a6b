"""Times the command on the first 5,000 and 50,000 characters of a document.

Options that are not listed here go to `xiyi extract`, which needs a task.
"""

import argparse
import statistics
import subprocess
import time
from pathlib import Path

XIYI = Path(__file__).resolve().parent.parent / "build/release/bin/xiyi"


def run(text: str, options: list[str]) -> tuple[float, float]:
    """Seconds from start to exit, and the peak of resident memory in MB."""
    # GNU time, since a child of Python would count its parent's memory too.
    command = ["time", "--format=%M", str(XIYI), "extract", "--input", "-", "--whole", *options]
    start = time.perf_counter()
    done = subprocess.run(command, input=text, text=True, capture_output=True)
    if done.returncode != 0:
        raise SystemExit(done.stderr)
    return time.perf_counter() - start, int(done.stderr.split()[-1]) * 1024 / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("document", type=Path, help="UTF-8 text; a short one is repeated")
    parser.add_argument("--turns", type=int, default=3)
    arguments, options = parser.parse_known_args()
    document = arguments.document.read_text("utf-8-sig")
    run(document[:100], options)

    print("| Characters | Median s | Peak MB |\n|---|---|---|")
    for size in (5_000, 50_000):
        text = (document * (size // len(document) + 1))[:size]
        seconds, memory = zip(*(run(text, options) for _ in range(arguments.turns)), strict=True)
        print(f"| {size:,} | {statistics.median(seconds):.2f} | {max(memory):.0f} |")


if __name__ == "__main__":
    main()
