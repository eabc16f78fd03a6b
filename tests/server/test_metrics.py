"""Statistics and Prometheus metrics count the same known requests."""

import time

import numpy as np
import pytest
from prometheus_client.parser import text_string_to_metric_families

from . import models
from .samples import QUEUE, SHORT
from .triton import PENDING, Client, both_protocols

MODEL = '查 "表"'


@pytest.fixture(scope="module")
def server(module_serve, tmp_path_factory):
    repository = tmp_path_factory.mktemp("metrics")
    models.add(repository, MODEL, {3: models.lookup()})
    models.add(repository, "idle", models.lookup())
    server = module_serve("--model-repository", repository)
    for protocol, count in (("http", 1), ("json", 2), ("grpc", 2)):
        Client(server, protocol).run(MODEL, np.zeros((count, 1), np.int64))
    client = Client(server)
    with client.refused(400):
        client.run(MODEL, np.int64([[10]]))
    assert server.post("/v1/classify", SHORT).json()
    return server


@both_protocols
def test_statistics(server, protocol):
    client = Client(server, protocol)
    entry = client.statistics(MODEL)
    assert (entry["name"], entry["version"]) == (MODEL, 3)
    assert (entry["inference_count"], entry["execution_count"]) == (5, 3)
    assert entry["last_inference"] / 1000 == pytest.approx(time.time(), abs=3600)
    times = entry["inference_stats"]
    counts = [times[kind]["count"] for kind in ("success", "queue", "compute_infer", "fail")]
    assert counts == [3, 3, 3, 1]
    assert 0 < times["compute_infer"]["ns"] <= times["success"]["ns"]
    assert client.batches(MODEL) == {1: 1, 2: 2}
    everything = client.get("inference_statistics")["model_stats"]
    assert entry in everything and "idle" in [each["name"] for each in everything]
    with client.refused(400, 404):
        client.statistics("missing")


def test_tritons_metrics(server):
    def metric(name, **labels):
        return server.metric(name, model=MODEL, version="3", **labels)

    assert metric("nv_inference_request_success") == 3
    assert metric("nv_inference_request_failure") == 1
    assert metric("nv_inference_request_failure", reason="BACKEND") == 1
    assert (metric("nv_inference_count"), metric("nv_inference_exec_count")) == (5, 3)
    assert metric(PENDING) == server.metric("nv_inference_count", model="idle") == 0
    parts = ("queue", "compute_input", "compute_infer", "compute_output")
    spent = sum(metric(f"nv_inference_{part}_duration_us") for part in parts)
    assert 0 < spent <= metric("nv_inference_request_duration_us") + 12  # each is rounded
    assert metric("nv_model_load_duration_secs") > 0
    assert 0 <= server.metric("nv_cpu_utilization") <= 1
    assert (
        0 < server.metric("nv_cpu_memory_used_bytes") < server.metric("nv_cpu_memory_total_bytes")
    )


def test_the_servers_own_metrics(server):
    assert server.metric("xiyi_analysis_tokens_total") > len(SHORT["text"])
    assert server.metric("xiyi_analysis_batches_total") >= 1
    assert server.metric("process_resident_memory_bytes") > 1 << 20
    server.wait_for_metric(0, QUEUE)
    assert server.metric("xiyi_http_requests_total", status="405") == 0
    assert server.get("/v1/extract").error(405)
    server.wait_for_metric(1, "xiyi_http_requests_total", status="405")


def test_prometheus_can_read_them(server):
    reply = server.get("/metrics")
    assert reply.headers["content-type"].startswith("text/plain")
    families = list(text_string_to_metric_families(reply.body.decode()))
    types = {family.name: family.type for family in families}
    assert len(types) == len(families)
    assert (types["nv_inference_count"], types[PENDING]) == ("counter", "gauge")
    assert types["xiyi_task_duration_seconds"] == "histogram"
    series = [(s.name, *sorted(s.labels.items())) for family in families for s in family.samples]
    assert len(set(series)) == len(series)
