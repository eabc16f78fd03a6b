"""One job, from Parquet to Parquet: in one process, and on two Ray nodes of one CPU each."""

import itertools
import json
import os
import re
import socket
import sys
import tempfile
import time
import tomllib
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import ray
from ray.cluster_utils import Cluster

import xiyi
import xiyi.ray

WRITTEN = Path(__file__).resolve().parents[2] / "training/data/dev/entities.toml"
TASK = "提取人名、机构和日期"
NODES = 2


def write_rows(path: Path, count: int) -> None:
    marked = "".join(task["rows"] for task in tomllib.loads(WRITTEN.read_text())["tasks"])
    texts = re.sub(r"\{[^{}|]*\||\}", "", marked).splitlines()
    rows = list(itertools.islice(itertools.cycle(texts), count))
    pq.write_table(pa.table({"id": range(count), "text": rows}), path)
    print(f"{count} rows of {sum(map(len, rows)) / count:.0f} characters on average")


def in_one_process(source: Path, output: Path) -> None:
    rows = pq.read_table(source)
    with xiyi.Analyzer(threads=NODES, goal="throughput") as analyzer:
        found = analyzer.extract_batch(rows["text"].to_pylist(), TASK)
    cells = [json.dumps(one.to_dict()["results"], ensure_ascii=False) for one in found]
    pq.write_table(rows.append_column("results", pa.array(cells)), output)


def main(folder: Path) -> None:
    write_rows(folder / "rows.parquet", int(sys.argv[1]) if len(sys.argv) > 1 else 3000)
    xiyi.Analyzer().close()  # Downloading and packing are no part of either time.
    marks = [time.perf_counter()]
    in_one_process(folder / "rows.parquet", folder / "alone.parquet")
    marks.append(time.perf_counter())
    # Ray asks the clouds' metadata addresses where it is. A proxy that refuses keeps that here.
    closed = socket.socket()
    closed.bind(("127.0.0.1", 0))
    os.environ["http_proxy"] = f"http://127.0.0.1:{closed.getsockname()[1]}"
    cluster = Cluster()
    try:
        for _ in range(NODES):
            cluster.add_node(num_cpus=1, object_store_memory=1 << 29, include_dashboard=False)
        ray.init(cluster.address)
        marks.append(time.perf_counter())
        xiyi.ray.extract(folder / "rows.parquet", folder / "out", TASK)
        marks.append(time.perf_counter())
    finally:
        ray.shutdown()
        cluster.shutdown()

    together = pq.read_table(folder / "out").sort_by("id").drop_columns("error")
    assert together.to_pylist() == pq.read_table(folder / "alone.parquet").to_pylist()
    alone, starting, on_ray = (end - start for start, end in itertools.pairwise(marks))
    print(f"one process {alone:.1f} s; Ray {on_ray:.1f} s, which is {on_ray / alone - 1:+.1%}")
    print(
        f"starting the cluster {starting:.1f} s; with that {(on_ray + starting) / alone - 1:+.1%}"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
