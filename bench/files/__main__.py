"""Processor time and peak memory of `xiyi translate`, at two sizes of a file in each format.

A stand-in server writes capitals. The figures are the command's alone, with its HTTP client, and
beyond what it takes for a file of one sentence.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from upstream import Upstream, upper

from files.samples import SAMPLES, sentences

# A child's peak counts its parent's memory at the fork, so a fresh, small process starts it.
TIMER = """
import os, sys
_, status, usage = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
sys.exit(status != 0)
"""


def measure(program: Path, url: str, file: Path) -> tuple[float, float]:
    """Seconds of the processor, and peak bytes."""
    command: list[str | Path] = [program, "translate", "--to", "fr", "--upstream", url]
    command += ["--input", file, "--output", file.with_stem("translated")]
    timed = subprocess.run(
        [sys.executable, "-S", "-c", TIMER, *command], check=True, stdout=subprocess.PIPE
    )
    seconds, kilobytes = timed.stdout.split()
    return float(seconds), 1024 * float(kilobytes)


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/files/run", description=__doc__)
    parser.add_argument("--program", type=Path, required=True)
    parser.add_argument("--sentences", type=int, default=2000, help="in the smaller file")
    arguments = parser.parse_args()
    print("| File | Larger size | Growth of time | Growth of memory | Memory over size |")
    print("|---|---|---|---|---|")
    for name, write in SAMPLES.items():
        costs = []
        with tempfile.TemporaryDirectory() as folder, Upstream(upper) as upstream:
            for count in (1, arguments.sentences, 10 * arguments.sentences):
                size = Path(folder, name).write_bytes(write(sentences(count)))
                costs.append(measure(arguments.program, upstream.url, Path(folder, name)))
        time, memory = (
            (large - one) / (small - one) for one, small, large in zip(*costs, strict=True)
        )
        share = (costs[2][1] - costs[0][1]) / size
        print(f"| {name} | {size / 1e6:.1f} MB | {time:.1f}× | {memory:.1f}× | {share:.0f}× |")
    print(f"\nA file of one sentence takes {costs[0][1] / 1e6:.0f} MB.")


main()
