"""`xiyi bench`, and what the workers do with the machine. Nothing here depends on its speed."""

import json
import re
import subprocess
import time
from pathlib import Path

import pytest
from conftest import BUILD

QUICK = ("bench", "--seconds", "0.05")


def report_of(xiyi, *arguments, **options):
    return json.loads(xiyi.run(*QUICK, *arguments, **options)[0])


def test_a_report_holds_together(xiyi):
    report = report_of(xiyi, "张三明天在北京", "--labels", "好,坏", "--threads", "3")
    latency, throughput = report["latency_ms"], report["throughput"]
    assert (report["threads"], report["workers"], report["texts"]) == (3, 1, 1)
    assert 0 < latency["p50"] <= latency["p95"] <= latency["p99"]
    assert 0 < latency["share_outside_encoder"] < 1
    tokens = throughput["tokens_per_second"] / throughput["requests_per_second"]
    assert tokens == pytest.approx(latency["tokens_per_request"])
    assert 0 < report["memory_mb"]["resident"] <= report["memory_mb"]["peak"]


def test_it_needs_neither_a_text_nor_a_task(xiyi):
    table = xiyi.run(*QUICK, "--format", "pretty")[0].decode()
    assert all(word in table for word in ("p50", "p95", "p99", "tokens a second", "MB"))
    assert "throughput" not in report_of(xiyi, "--latency-only")


@pytest.mark.parametrize(
    ("options", "workers"), [(("--goal", "throughput"), 4), (("--workers", "2"), 2)]
)
def test_the_user_shares_out_the_threads(xiyi, options, workers):
    report = report_of(xiyi, "--threads", "4", *options)
    assert (report["threads"], report["workers"]) == (4, workers)


def test_long_texts_keep_every_worker_busy(xiyi):
    options = ("--labels", "好,坏", "--threads", "2", "--workers", "2")
    assert report_of(xiyi, "张三明天在北京。" * 1600, *options)["throughput"]["requests"] >= 4


def test_a_bad_row_is_named_and_left_out(xiyi):
    rows = '{"text":"张三"}\n{"id":2}\n{"text":"北京"}\n'.encode()
    out, err = xiyi.run(*QUICK, "--input", "-", stdin=rows, status=1)
    assert "line 2" in err
    assert (json.loads(out)["texts"], json.loads(out)["faulty_rows"]) == (2, 1)


def test_with_nothing_to_time_it_says_so(xiyi):
    assert "no text" in xiyi.run(*QUICK, "--input", "-", status=2)[1]


@pytest.mark.parametrize("seconds", ["0", "-1", "nan"])
def test_a_wrong_time_is_refused(xiyi, seconds):
    assert "--seconds" in xiyi.run("bench", f"--seconds={seconds}", status=2)[1]


@pytest.mark.skipif(BUILD.name == "tsan", reason="the sanitizer has a thread with a timer")
def test_idle_workers_use_no_cpu(xiyi):
    call = ("classify", "--labels", "好,坏", "--input", "-", "--threads", "4", "--workers", "2")
    with xiyi.start(*call, stdin=subprocess.PIPE) as process:
        process.stdin.write('{"text":"很好"}\n'.encode())
        process.stdin.flush()
        assert b"results" in process.stdout.readline()

        def state_after_a_pause():
            """For each thread, whether it sleeps and how often it has left a processor."""
            time.sleep(0.5)
            statuses = map(Path.read_text, Path(f"/proc/{process.pid}/task").glob("*/status"))
            return [("(sleeping)" in s, re.findall(r"ctxt_switches:\s+(\d+)", s)) for s in statuses]

        first, second = state_after_a_pause(), state_after_a_pause()
        process.stdin.close()
    assert len(first) > 4
    assert all(asleep for asleep, _ in first)
    assert second == first
