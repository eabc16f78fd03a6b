"""Servers on loopback, and bench/load.cc against them."""

import json
import math
import os
import random
import re
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from http.client import HTTPConnection
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from .setting import PAUSE_SECONDS, PROGRAMS, WORK, Comparison, Figure

HOST = "127.0.0.1"
START_SECONDS = 300
PATIENCE_SECONDS = 60
# The generator's spare connections must stay open.
IDLE_SECONDS = 3600
# A key in the caller's shell would have the server refuse the load.
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "XIYI_API_KEY"}


@contextmanager
def running(command: list[object], ready: str, times: int = 1, **variables: str) -> Iterator[str]:
    """Gives what the pattern `ready` matches, once the log has it so many times."""
    words = list(map(str, command))
    with NamedTemporaryFile(dir=WORK, suffix=".log") as file:
        log = Path(file.name)
        environment = ENVIRONMENT | variables
        process = subprocess.Popen(words, stdout=file, stderr=file, env=environment)
        try:
            deadline = time.monotonic() + START_SECONDS
            while len(found := re.findall(ready, log.read_text("utf-8", "replace"))) < times:
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"{' '.join(words)} did not start:\n{log.read_text()}")
                time.sleep(0.1)
            yield found[0]
        finally:
            process.terminate()
            try:
                process.wait(PATIENCE_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()


@contextmanager
def xiyi(*options: object) -> Iterator[int]:
    """Gives the port."""
    ports = ("--port", 0, "--grpc-port", 0, "--metrics-port", 0)
    command = [PROGRAMS / "xiyi", "serve", *ports, "--client-timeout", IDLE_SECONDS, *options]
    with running(command, r"ready: \S+:(\d+)\s") as port:
        yield int(port)


@contextmanager
def fastapi(module: str, workers: int, **settings: object) -> Iterator[int]:
    """Gives the port of a module of `peers`, on the fastest that uvicorn has."""
    with socket.create_server((HOST, 0)) as free:
        port = free.getsockname()[1]
    command = [
        *(sys.executable, "-m", "uvicorn", "--factory", f"{__package__}.peers.{module}:create"),
        *("--host", HOST, "--port", port, "--workers", workers),
        *("--loop", "uvloop", "--http", "httptools", "--no-access-log", "--no-proxy-headers"),
        *("--timeout-keep-alive", IDLE_SECONDS),
    ]
    variables = {f"PEER_{name.upper()}": str(value) for name, value in settings.items()}
    # The port is open only after the first worker's start-up, and with this line.
    ready = "Application startup complete|Uvicorn running"
    with running(command, ready, workers + 1, **variables):
        yield port


@dataclass(frozen=True)
class Route:
    port: int
    path: str
    bodies: list[dict[str, Any]]

    def post(self, body: dict[str, Any]) -> Any:
        with closing(HTTPConnection(HOST, self.port, timeout=PATIENCE_SECONDS)) as connection:
            connection.request(
                "POST", self.path, json.dumps(body), {"Content-Type": "application/json"}
            )
            reply = connection.getresponse()
            if reply.status != 200:
                raise RuntimeError(f"{self.path} answered {reply.status}: {reply.read()!r}")
            return json.load(reply)

    def load(self, seconds: float, *, seed: int | None = None, **loop: float) -> dict[str, Any]:
        """`loop` is a `rate` or a `concurrency`. A seed shuffles the bodies too."""
        bodies = list(self.bodies)
        if seed is not None:
            random.Random(seed).shuffle(bodies)
        lines = (json.dumps(body, ensure_ascii=False, separators=(",", ":")) for body in bodies)
        options = {"port": self.port, "path": self.path, "bodies": "/dev/stdin", **loop}
        options |= {"seconds": seconds, "patience": PATIENCE_SECONDS, "seed": seed or 0}
        words = [f"--{name}={value}" for name, value in options.items()]
        command = [str(PROGRAMS / "load"), *words, "--samples"]
        report: dict[str, Any] = json.loads(
            subprocess.check_output(command, input="\n".join(lines).encode())
        )
        return report


def percentile(values: list[float], rank: float) -> float:
    return sorted(values)[math.ceil(len(values) * rank / 100) - 1]


@dataclass
class Tally:
    """The turns of one engine, taken together."""

    seconds: float = 0
    # Infinite for a request that failed, so that refusing work improves no percentile.
    latencies: list[float] = field(default_factory=list)
    lateness: float = 0

    def add(self, report: dict[str, Any]) -> None:
        answered = report["samples"]["latency_ms"]
        self.seconds += report["seconds"]
        self.latencies += answered + [math.inf] * (report["requests"] - len(answered))
        self.lateness = max(self.lateness, report["lateness_ms"]["p99"])

    @property
    def failed(self) -> int:
        return self.latencies.count(math.inf)

    @property
    def rate(self) -> float:
        return (len(self.latencies) - self.failed) / self.seconds

    def counts(self) -> dict[str, float]:
        return {"Requests": len(self.latencies), "Failed": self.failed}


# Gives the report of one turn, for its seed.
Load = Callable[..., dict[str, Any]]


def tally(loads: Mapping[str, Load], turns: int, **loop: float) -> dict[str, Tally]:
    """Interleaved. Within a turn, all get the same bodies in the same order."""
    tallies = {name: Tally() for name in loads}
    for turn in range(turns):
        for name, load in loads.items():
            time.sleep(PAUSE_SECONDS)
            tallies[name].add(load(seed=turn, **loop))
    return tallies


def by_rate(title: str, tallies: Mapping[str, Tally]) -> Comparison:
    figures = [Figure(name, each.rate, details=each.counts()) for name, each in tallies.items()]
    return Comparison(title, "a second", figures)


def by_p99(title: str, tallies: Mapping[str, Tally]) -> Comparison:
    def figure(name: str, each: Tally) -> Figure:
        details = {"p50, ms": percentile(each.latencies, 50), "Answers a second": each.rate}
        details |= each.counts() | {"Generator's lateness, p99, ms": each.lateness}
        return Figure(name, percentile(each.latencies, 99), details=details)

    return Comparison(f"{title}, p99", "ms", [figure(*item) for item in tallies.items()])
