"""Several models in one server: which one answers, xiyi's own routes, and life in production."""

import json
import shutil
from random import Random

import pytest
from conftest import Command

from . import own_models
from .garbage import damage_bytes, damage_json
from .own_models import KINDS, LONG, QUERY, TEXTS, arguments, start
from .samples import SHORT
from .serving import Exited, wait_for

QUEUE, OUTCOMES = "xiyi_model_queue_texts", "xiyi_model_texts_total"
ROUTES = {
    "/v1/classify": {"texts": TEXTS, "pairs": [QUERY, None, ""], "model": "classifier", "top": 2},
    "/v1/extract": {"text": TEXTS[0], "threshold": 0.1, "id": 1},
    "/v1/embeddings": {"input": TEXTS, "model": "any", "dimensions": 8, "encoding_format": "float"},
    "/v1/rerank": {"query": QUERY, "documents": [TEXTS[0], {"text": TEXTS[1]}], "top_n": 1},
    "/embed": {"inputs": TEXTS, "normalize": False, "prompt_name": "query", "truncate": True},
    "/predict": {"inputs": [[QUERY], TEXTS[:2]], "model": "classifier", "parameters": {"top_k": 1}},
    "/rerank": {"query": QUERY, "texts": TEXTS, "return_text": True},
}
# Minutes of work.
ENDLESS = {"model": "classifier", "texts": [LONG * 500] * 20}


@pytest.fixture(scope="module")
def server(module_serve, tiny):
    return start(module_serve, tiny, *KINDS)


def test_the_models_are_listed_and_the_default_one_is_not_loaded(server):
    listed = {model["id"]: model for model in server.get("/v1/models").json()["data"]}
    assert set(listed) == set(KINDS)
    assert listed["classifier"]["labels"] == ["negative", "neutral", "positive"]
    assert (listed["embedder"]["dimensions"], listed["embedder"]["max_tokens"]) == (64, 64)
    assert server.get("/v1/models/tagger").json() == listed["tagger"]
    assert server.get("/v1/models/absent").status == 404
    assert "--model default" in server.post("/v1/classify", SHORT).error(404)
    assert server.get("/v2/models/xiyi").status == 404


@pytest.mark.parametrize(
    ("verb", "kind"),
    [("classify", "classifier"), ("classify", "multi-label"), ("extract", "tagger")],
)
def test_the_answers_are_the_commands(server, bare, tiny, verb, kind):
    texts = [*TEXTS, LONG.strip()]
    command = Command("--model", tiny / f"bert-{kind}", **bare.environment)
    expected = [
        row["results"]
        for row in command.rows(verb, "--input", "-", stdin="\n".join(texts).encode())
    ]
    assert any(expected)
    reply = server.post(f"/v1/{verb}", {"model": kind, "texts": texts})
    assert reply.json() == [{"text": t, "results": r} for t, r in zip(texts, expected, strict=True)]
    assert reply.headers["x-model-version"] == server.get(f"/v1/models/{kind}").json()["version"]
    alone = server.post(f"/v1/{verb}", {"model": kind, "text": texts[1], "id": 7}).json()
    assert alone == {"id": 7, "text": texts[1], "results": expected[1]}


def test_pairs_and_texts_that_fail_alone(server):
    def classify(**body):
        return server.post("/v1/classify", {"model": "classifier", "top": 3, **body})

    paired, alone = classify(text=QUERY, pair=TEXTS[0]).json(), classify(text=QUERY).json()
    assert paired != alone and len(paired["results"]) == 3
    reply = classify(texts=[QUERY, QUERY, 7, LONG], pairs=[TEXTS[0], None, None, LONG])
    *whole, failed, cut = reply.json()
    assert whole == [paired, alone] and "not a string" in failed["error"] and cut["tokens_cut"] > 0
    assert (reply.headers["x-texts-cut"], reply.headers["x-texts-cut-indexes"]) == ("1", "3")
    assert classify(text=LONG, pair=LONG, truncate=False).error(413)
    assert "2 texts, but 0 pairs" in classify(texts=TEXTS[:2], pairs=[]).error(400)


def test_a_request_goes_to_the_only_model_for_its_job_or_is_told_the_choice(server):
    text = {"text": TEXTS[0]}
    named = server.post("/v1/extract", {**text, "model": "tagger"}).json()
    assert server.post("/v1/extract", text).json() == named
    assert server.post("/v1/classify", text).error(400).endswith(": classifier, multi-label")
    unknown = server.post("/v1/extract", {**text, "model": "absent"}).error(404)
    assert "absent" in unknown and "tagger" in unknown
    assert server.post("/v1/classify", {**text, "model": "embedder"}).error(400)
    assert "own labels" in server.post("/v1/classify", {**SHORT, "model": "classifier"}).error(400)
    assert server.post("/v1/embeddings", {"input": "a", "model": "tagger"}).status == 400


def test_two_embedders_must_be_named_and_are_called_as_their_folders(serve, tiny, tmp_path):
    odd = shutil.copytree(tiny / "bert-embedder", tmp_path / "lr=3e-5")
    server = serve(
        *("--model", tiny / "bert-embedder", "--model", odd, "--model", f"org/e5={odd}"),
        analyzer="given",
    )
    for name in ("bert-embedder", "lr=3e-5", "org/e5"):
        assert server.post("/v1/embeddings", {"input": "a", "model": name}).json()["model"] == name
        assert server.get(f"/models/{name}/info").json()["model_id"] == name
        assert server.get(f"/v1/models/{name}").json()["id"] == name
    for name, status in ((None, 400), ("text-embedding-3-small", 404)):
        error = server.post("/v1/embeddings", {"input": "a", "model": name}).json(status)["error"]
        assert error["message"].endswith(": bert-embedder, lr=3e-5, org/e5")
    error = server.post("/rerank", ROUTES["/rerank"]).json(404)["error"]
    assert "no model that can rerank" in error and "org/e5" in error


def test_the_analyzer_serves_beside_them(serve, tiny):
    expected = serve().post("/v1/classify", {**SHORT, "model": "xiyi"}).json()
    adapted = tiny / "adapted"
    server = serve(
        *("--model", f"general={adapted}", "--adapter", adapted / "adapter.safetensors"),
        *arguments(tiny, "classifier"),
        analyzer="given",
    )
    assert server.post("/v1/classify", SHORT).json() == expected
    assert server.post("/v1/classify", {**SHORT, "model": "general"}).json() == expected
    assert server.get("/v2/models/general/ready").status == 200
    (best,) = server.post("/v1/classify", {"text": TEXTS[0]}).json()["results"]
    assert best["type"] in ("negative", "neutral", "positive")
    assert "task" in server.post("/v1/extract", {"text": TEXTS[0]}).error(400)


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        (["--model=tagger={}/bert-embedder"], "two models are called tagger"),
        (["--model=name="], "NAME=MODEL"),
        (["--model=default", "--model=rex"], "one model that takes tasks"),
        (["--tasks=tasks.json"], "--model default"),
    ],
)
def test_a_wrong_command_line_is_refused(serve, tiny, more, cause):
    with pytest.raises(Exited, match=cause) as caught:
        start(serve, tiny, "tagger", options=[option.format(tiny) for option in more])
    assert caught.value.status == 2


def test_keys_a_full_queue_deadlines_and_clients_that_leave(serve, tiny):
    options = ("--api-key", "k", "--max-queue", 1, "--threads", 1)
    server, key = start(serve, tiny, *KINDS, options=options), {"Authorization": "Bearer k"}
    for path, body in ROUTES.items():
        assert server.post(path, body).status == 401
        assert server.post(path, body, key).status == 200
        assert server.post(path, {**body, "timeout_ms": 0}, key).status == 504
    assert server.metric(OUTCOMES, model="embedder", outcome="ok") == 2 * len(TEXTS)
    assert server.metric("xiyi_model_tokens_total", model="embedder") > 0
    assert server.metric("nv_inference_request_success", model="embedder") == 2

    server.wait_for_metric(0, QUEUE)
    holder = server.begin("/v1/classify", ENDLESS, key)
    server.wait_for_metric(1, QUEUE, model="classifier")
    refused = server.post("/predict", ROUTES["/predict"], key)
    assert refused.json(429)["error_type"] == "Overloaded" and "retry-after" in refused.headers
    assert server.post("/embed", ROUTES["/embed"], key).status == 200
    holder.close()
    server.wait_for_metric(0, QUEUE)
    assert server.metric(OUTCOMES, model="classifier", outcome="cancelled") == 1
    assert server.metric(OUTCOMES, model="classifier", outcome="refused") == 2


def test_draining_answers_a_request_that_waits_for_its_batch(serve, tiny, tmp_path):
    config = tmp_path / "config.json"
    waiting = {"max_batch_size": 8, "queue_delay_microseconds": 600_000_000}
    config.write_text(json.dumps({"batching": waiting}))
    server = start(serve, tiny, "embedder", options=("--config", config))
    held = server.begin("/embed", {"inputs": TEXTS[0]})
    wait_for(lambda: server.metric(QUEUE))
    server.process.terminate()
    assert len(held.read().json()[0]) == 64
    server.wait()


def test_a_model_that_is_not_loaded_is_not_answered_for_by_another(serve, tiny, tmp_path):
    own_models.add(tmp_path, "spare", tiny, "embedder")
    options = ("--model-repository", tmp_path, "--model-control-mode", "explicit")
    server, body = start(serve, tiny, "embedder", options=options), {"input": "a", "model": "spare"}
    assert "not loaded" in server.post("/v1/embeddings", body).json(404)["error"]["message"]
    assert server.post("/v2/repository/models/spare/load").status == 200
    assert server.post("/v1/embeddings", body).json()["model"] == "spare"


@pytest.mark.parametrize("path", ROUTES)
def test_damaged_requests_get_an_orderly_answer(server, path):
    random, body, connection = Random(path), ROUTES[path], server.connect()
    whole = json.dumps(body, ensure_ascii=False).encode()
    assert connection.request("POST", path, whole).status == 200
    for _ in range(100):
        for damaged in (damage_json(random, body), damage_bytes(random, whole)):
            reply = connection.request("POST", path, damaged)
            answer = json.loads(reply.body.decode())
            assert reply.status == 200 or (reply.status in (400, 404, 413) and answer["error"])
