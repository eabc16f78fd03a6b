"""OpenAI's, Cohere's and text-embeddings-inference's routes, with their stock clients."""

import cohere
import numpy as np
import openai
import pytest
from conftest import Command
from huggingface_hub import InferenceClient
from numpy.testing import assert_allclose, assert_array_equal

from .own_models import KINDS, LONG, QUERY, TEXTS, start


@pytest.fixture(scope="module")
def server(module_serve, tiny):
    return start(module_serve, tiny, *KINDS)


@pytest.fixture(scope="module")
def by_command(bare, tiny):
    def rows(kind, *arguments):
        command = Command("--model", tiny / f"bert-{kind}", **bare.environment)
        found = command.rows(*arguments, "--input", "-", stdin="\n".join(TEXTS).encode())
        return sorted(found, key=lambda row: TEXTS.index(row["text"]))

    return rows


@pytest.fixture(scope="module")
def vectors(by_command):
    return np.float32([row["embedding"] for row in by_command("embedder", "embed")])


@pytest.fixture(scope="module")
def logits(by_command):
    rows = by_command("reranker", "rerank", "--query", QUERY, "--raw-scores")
    return np.float32([row["score"] for row in rows])


@pytest.fixture
def embeddings(server):
    with openai.OpenAI(base_url=f"{server.url}/v1", api_key="unused", max_retries=0) as client:
        yield client.embeddings


def hub_client(server, path=""):
    return InferenceClient(server.url + path, provider="hf-inference", token="unused")


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


@pytest.mark.parametrize("options", [{}, {"encoding_format": "float"}])
def test_openai_gets_the_commands_embeddings_under_any_name(embeddings, vectors, options):
    reply = embeddings.create(model="text-embedding-3-small", input=TEXTS, **options)
    assert reply.model == "embedder" and [item.index for item in reply.data] == [0, 1, 2]
    assert_array_equal(np.float32([item.embedding for item in reply.data]), vectors)
    one = embeddings.create(model="embedder", input=TEXTS[1], user="u", **options)
    assert_array_equal(np.float32(one.data[0].embedding), vectors[1])
    assert one.usage.prompt_tokens == one.usage.total_tokens == len(TEXTS[1]) + 2


@pytest.mark.parametrize("size", [1, 2, 3, 64])
def test_openais_dimensions_are_normalised_again(embeddings, vectors, size):
    (item,) = embeddings.create(model="embedder", input=TEXTS[0], dimensions=size).data
    kept = vectors[0, :size]
    assert_allclose(item.embedding, kept / np.linalg.norm(kept), atol=1e-6)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"input": [[1, 2], [3]]}, "check_embedding_ctx_length=False"),
        ({"input": [1, 2]}, "check_embedding_ctx_length=False"),
        ({"input": []}, "at least one"),
        ({"input": ["a", LONG]}, "text 1: .*62 tokens"),
        ({"input": "a", "dimensions": 65}, "dimensions"),
        ({"input": "a", "extra_body": {"input_type": "query"}}, "input_type"),
        ({"input": "a", "extra_body": {"truncate_prompt_tokens": 8}}, "at least 64"),
    ],
)
def test_openai_is_told_what_is_wrong(embeddings, options, cause):
    with pytest.raises(openai.BadRequestError, match=cause):
        embeddings.create(model="embedder", **options)


@pytest.mark.parametrize("more", [{"truncate": True}, {"truncate_prompt_tokens": -1}])
def test_openai_is_told_what_was_cut(embeddings, more):
    whole, cut = embeddings.create(model="embedder", input=["a", LONG], extra_body=more).data
    assert cut.tokens_cut > 64 and not whole.model_extra


def test_a_large_batch_keeps_its_order_and_lists_the_first_cuts(server, vectors):
    reply = server.post("/embed", {"inputs": [*TEXTS, LONG] * 150, "truncate": True})
    assert_array_equal(np.float32(reply.json()).reshape(150, 4, 64)[:, :3], [vectors] * 150)
    assert reply.headers["x-texts-cut"] == "150"
    assert reply.headers["x-texts-cut-indexes"] == ",".join(map(str, range(3, 400, 4)))
    assert "100000" in server.post("/embed", {"inputs": ["a"] * 100_001}).json(413)["error"]


@pytest.mark.parametrize("make", [cohere.Client, cohere.ClientV2])
def test_cohere_gets_the_commands_ranking(server, logits, make):
    with make(api_key="unused", base_url=server.url) as client:
        reply = client.rerank(model="rerank-v3.5", query=QUERY, documents=TEXTS, top_n=2)
        order = list(np.argsort(-logits)[:2])
        assert [result.index for result in reply.results] == order
        assert_allclose([r.relevance_score for r in reply.results], sigmoid(logits[order]), 1e-6)
        assert reply.meta.tokens.input_tokens > 0 and not reply.meta.warnings

        reply = client.rerank(model="reranker", query=QUERY, documents=[LONG])
        assert reply.results[0].tokens_cut > 64 and "1 of the documents" in reply.meta.warnings[0]
        with pytest.raises(cohere.BadRequestError) as caught:
            client.rerank(model="embedder", query=QUERY, documents=TEXTS)
        assert caught.value.body["message"] == caught.value.body["error"]["message"]


def test_documents_may_be_objects_and_come_back_as_asked(server):
    body = {"query": QUERY, "documents": [{"text": text, "id": 1} for text in TEXTS]}
    for path, more, returned in (
        ("/v1/rerank", {"rank_fields": ["text"]}, True),
        ("/v1/rerank", {"return_documents": False, "top_n": 9}, False),
        ("/v2/rerank", {"max_tokens_per_doc": 4096}, False),
        ("/v2/rerank", {"return_documents": True}, True),
    ):
        results = server.post(path, body | more).json()["results"]
        assert len(results) == len(TEXTS)
        for result in results:
            assert result.get("document") == (
                {"text": TEXTS[result["index"]]} if returned else None
            )
    assert server.post("/v1/rerank", body | {"documents": []}).json()["results"] == []
    for more, status, cause in (
        ({"documents": [{"title": "a"}]}, 400, "document 0"),
        ({"rank_fields": ["id"]}, 400, "rank_fields"),
        ({"max_tokens_per_doc": 10}, 400, "at least 64"),
        ({"query": None}, 400, "give query"),
        ({"documents": [LONG], "truncate": False}, 413, "text 0"),
    ):
        assert cause in server.post("/v1/rerank", body | more).json(status)["message"]


@pytest.mark.parametrize("path", ["/embed", "/models/embedder", "/models/embedder/embed"])
def test_the_hubs_client_embeds(server, vectors, by_command, path):
    client = hub_client(server, path)
    assert_array_equal(client.feature_extraction(TEXTS), vectors)
    expected = by_command("embedder", "embed", "--prompt-name", "query")[0]["embedding"]
    prompted = client.feature_extraction(TEXTS[0], prompt_name="query")
    assert_array_equal(prompted, np.float32([expected]))
    assert not np.array_equal(prompted[0], vectors[0])


def test_the_hubs_client_classifies_and_finds_entities(server, by_command):
    classes = by_command("classifier", "classify", "--top", "2")[0]["results"]
    found = hub_client(server, "/models/classifier").text_classification(TEXTS[0], top_k=2)
    assert [(c.label, round(c.score, 4)) for c in found] == [
        (c["type"], c["confidence"]) for c in classes
    ]
    assert len(hub_client(server, "/models/multi-label").text_classification(TEXTS[0])) == 4

    entities = by_command("tagger", "extract")[2]["results"]
    found = hub_client(server, "/models/tagger").token_classification(TEXTS[2])
    assert found and [(e.entity_group, e.word, e.start, e.end) for e in found] == [
        (e["type"], e["text"], e["start"], e["end"]) for e in entities
    ]


def test_predict_takes_a_text_a_pair_or_a_batch(server):
    def predict(inputs, model="classifier", status=200, **more):
        return server.post(f"/models/{model}/predict", {"inputs": inputs, **more}).json(status)

    one, pair = predict(TEXTS[0]), predict(TEXTS[:2])
    scores = [entry["score"] for entry in one]
    assert scores == sorted(scores, reverse=True) and sum(scores) == pytest.approx(1)
    assert pair != one == predict(TEXTS[:1], unknown_field=1)
    assert predict([TEXTS[:1], TEXTS[:2]]) == [one, pair]
    raw = np.exp([entry["score"] for entry in predict(TEXTS[0], raw_scores=True)])
    assert_allclose(raw / raw.sum(), scores, 1e-5)
    assert predict(TEXTS, parameters={})[0] == one and len(predict(LONG)) == 3
    assert predict(TEXTS[:2], "tagger") == [predict(text, "tagger") for text in TEXTS[:2]]

    for inputs in (TEXTS, [TEXTS], [[]], [], ["a", ["b"]], [1], {"a": 1}):
        assert predict(inputs, status=400)["error_type"] == "Validation"
    assert "no pairs" in predict([TEXTS[:2]], "tagger", 400)["error"]
    assert predict([LONG, LONG], status=413)["error_type"] == "Validation"


def test_rerank_gives_scores_or_logits_and_refuses_a_long_text(server, logits):
    body, order = {"query": QUERY, "texts": TEXTS}, np.argsort(-logits)
    assert server.post("/rerank", body).json() == [
        {"index": i, "score": pytest.approx(sigmoid(logits[i]))} for i in order
    ]
    assert server.post("/", body | {"raw_scores": True, "return_text": True}).json() == [
        {"index": i, "text": TEXTS[i], "score": logits[i]} for i in order
    ]
    body["texts"] = [LONG]
    assert server.post("/rerank", body).json(413)["error_type"] == "Validation"
    assert server.post("/rerank", body | {"truncate": True}).json()[0]["tokens_cut"] > 64
    left = body | {"truncate": True, "truncation_direction": "Left"}
    assert "left" in server.post("/rerank", left).json(400)["error"]


def test_info_describes_each_model(server):
    def info(name):
        return hub_client(server, f"/models/{name}").get_endpoint_info()

    assert info("classifier")["model_type"]["classifier"]["id2label"]["2"] == "positive"
    assert list(info("reranker")["model_type"]) == ["reranker"]
    assert (info("embedder")["max_input_length"], info("embedder")["auto_truncate"]) == (64, False)
    assert hub_client(server, "/models/embedder").health_check()
    assert "/models/NAME/info" in server.get("/info").json(400)["error"]


def test_a_single_model_answers_at_the_root_and_may_cut_by_default(serve, tiny, vectors):
    server = start(serve, tiny, "embedder", options=["--auto-truncate"])
    client = hub_client(server)
    assert client.health_check() and client.get_endpoint_info()["auto_truncate"]
    assert_array_equal(client.feature_extraction(TEXTS), vectors)
    assert server.post("/embed", {"inputs": LONG}).headers["x-texts-cut"] == "1"
    assert server.post("/v1/embeddings", {"input": LONG}).json()["data"][0]["tokens_cut"] > 64
    assert server.post("/embed", {"inputs": LONG, "truncate": False}).status == 413
    assert server.get("/").headers["content-type"].startswith("text/html")
