"""The server on simulated cards."""

import json

from conftest import SIMULATED_GPUS

SHORT = {"text": "商品没收到", "labels": ["物流", "咨询"]}
# Card 4 is lost when it meets this.
LONG = {**SHORT, "text": "商品没收到订单号" * 40}
PROBES = ("/health", "/v2/health/live", "/v2/health/ready", "/v2/models/xiyi/ready")


def test_a_lost_card_fails_its_requests_and_the_other_takes_over(serve):
    server = serve("--device", "cuda:4,0", **SIMULATED_GPUS)
    answer = server.post("/v1/classify", SHORT).json()
    assert "cuda:4 (simulated) failed: a planted fault" in server.post("/v1/classify", LONG).error(
        500
    )
    assert [server.post("/v1/classify", SHORT).json() for _ in range(5)] == [answer] * 5
    assert server.post("/v1/classify", LONG).json()["results"]
    assert [server.get(path).status for path in PROBES] == [200] * 4


def test_with_no_card_left_the_probes_ask_for_a_restart(serve):
    server = serve("--device", "cuda:4", **SIMULATED_GPUS)
    for body in (LONG, SHORT):
        assert "restarted" in server.post("/v1/classify", body).error(500)
    assert "GPU" in server.get("/health").error(503)
    assert all(server.get(path).status >= 400 for path in PROBES)


def test_a_named_tasks_adapter_runs_on_the_card(serve, tiny, tmp_path):
    task = {"labels": SHORT["labels"], "adapter": str(tiny / "adapted/adapter.safetensors")}
    (tasks := tmp_path / "tasks.json").write_text(json.dumps({"tasks": {"mine": task}}))
    server = serve("--device", "cuda", "--tasks", tasks, **SIMULATED_GPUS)
    named = server.post("/v1/classify", {"text": SHORT["text"], "task": "mine"})
    assert named.json() == server.post("/v1/classify", SHORT).json()
    assert named.headers["x-model-version"].endswith("-fp16")
