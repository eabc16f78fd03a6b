"""Users' own BERT models in a Triton repository, with the stock client."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from . import models
from .own_models import KINDS, LONG, QUERY, TEXTS, add, arguments
from .serving import wait_for
from .triton import Client, both_protocols, every_encoding, json_output, json_request

TEXT = {"text": np.array(TEXTS, object)}
ROWS = """
    max_batch_size: 2
    input [ { name: "text" data_type: TYPE_STRING dims: [1] } ]
    output [ { name: "label" data_type: TYPE_STRING dims: [1] }, { name: "scores" dims: [-1] } ]
"""


def decoded(array):
    return [item if isinstance(item, str) else item.decode() for item in array.flat]


@pytest.fixture(scope="module")
def server(module_serve, tiny, tmp_path_factory):
    repository = tmp_path_factory.mktemp("berts")
    for kind in KINDS[:-1]:
        add(repository, kind, tiny, kind)
    add(repository, "向量", tiny, "embedder")
    models.write(add(repository, "rows", tiny, "classifier") / "config.pbtxt", ROWS)
    return module_serve(
        "--model-repository", repository, *arguments(tiny, "embedder"), analyzer=None
    )


def explicit(serve, repository):
    options = ("--model-repository", repository, "--model-control-mode", "explicit")
    return serve(*options, analyzer=None)


@every_encoding
@pytest.mark.parametrize("kind", ["classifier", "multi-label"])
def test_a_classifier_gives_labels_and_scores(server, protocol, kind):
    labels = server.get(f"/v1/models/{kind}").json()["labels"]
    expected = server.post(f"/models/{kind}/predict", {"inputs": [[t] for t in TEXTS]}).json()
    result = Client(server, protocol).infer(kind, TEXT, ["label", "score", "scores"])
    assert decoded(result.as_numpy("label")) == [row[0]["label"] for row in expected]
    assert_array_equal(result.as_numpy("score"), np.float32([row[0]["score"] for row in expected]))
    by_id = [sorted(row, key=lambda entry: labels.index(entry["label"])) for row in expected]
    assert_array_equal(
        result.as_numpy("scores"), np.float32([[e["score"] for e in row] for row in by_id])
    )
    best = Client(server, protocol).run(kind, TEXT, "scores", class_count=1)
    assert [item.split(":")[2] for item in decoded(best)] == decoded(result.as_numpy("label"))


@both_protocols
def test_a_cross_encoder_takes_pairs(server, protocol):
    ranked = server.post("/rerank", {"query": QUERY, "texts": TEXTS, "raw_scores": True}).json()
    client = Client(server, protocol)
    pairs = {"text": np.array([QUERY] * 3, object), "text_pair": TEXT["text"]}
    scores = client.run("reranker", pairs, "score", parameters={"raw_scores": True})
    assert_allclose([scores[e["index"]] for e in ranked], [e["score"] for e in ranked])
    with client.refused(400, cause="'text_pair' has 1 strings"):
        client.infer("reranker", pairs | {"text_pair": TEXT["text"][:1]})


@every_encoding
def test_a_tagger_gives_entities_as_json(server, protocol):
    expected = [row["results"] for row in server.post("/v1/extract", {"texts": TEXTS}).json()]
    found = Client(server, protocol).run("tagger", TEXT, "entities")
    assert any(expected) and [json.loads(row) for row in found] == expected


@every_encoding
@pytest.mark.parametrize("name", ["向量", "embedder"])
def test_an_embedder_gives_floats_and_says_what_it_cut(server, protocol, name):
    client = Client(server, protocol)
    body = {"inputs": TEXTS, "prompt_name": "query", "dimensions": 8}
    expected = np.float32(server.post("/models/embedder/embed", body).json())
    del body["inputs"]
    result = client.infer(name, TEXT, ["embedding"], parameters=body)
    assert_array_equal(result.as_numpy("embedding"), expected, strict=True)
    assert result.as_numpy("tokens_cut") is None

    long = {"text": np.array(["a", LONG], object)}
    whole, cut = client.infer(name, long, ["embedding"]).as_numpy("tokens_cut")
    assert whole == 0 and cut > 64
    reply = server.post(f"/v2/models/{name}/infer", json_request(long, truncate=False))
    assert "text 1" in reply.error(413)


@both_protocols
def test_the_tensors_are_described_and_may_have_a_batch_dimension(server, protocol):
    client = Client(server, protocol)

    def shapes(name):
        metadata = client.get("model_metadata", name)
        return {
            t["name"]: (t["datatype"], t["shape"]) for t in metadata["inputs"] + metadata["outputs"]
        }

    assert shapes("向量") == {
        "text": ("BYTES", [-1]),
        "embedding": ("FP32", [-1, 64]),
        "tokens_cut": ("INT64", [-1]),
    }
    column = ("BYTES", [-1, 1])
    assert shapes("rows") == {"text": column, "label": column, "scores": ("FP32", [-1, 3])}
    flat, rows = (
        client.infer("classifier", TEXT),
        client.infer("rows", {"text": TEXT["text"][:, None]}),
    )
    assert_array_equal(rows.as_numpy("label"), flat.as_numpy("label")[:, None], strict=True)
    assert_array_equal(rows.as_numpy("scores"), flat.as_numpy("scores"))
    assert client.statistics("rows")["inference_count"] >= len(TEXTS)
    assert client.run("向量", {"text": TEXT["text"][:0]}, "embedding").size == 0


def test_versions_load_and_unload_and_unloading_finishes_requests(serve, tiny, tmp_path):
    add(tmp_path, "m", tiny, "classifier", 1)
    folder = add(tmp_path, "m", tiny, "multi-label", 2)
    models.write(folder / "config.pbtxt", "version_policy { all {} }")
    server = explicit(serve, tmp_path)
    client = Client(server, "grpc")
    client.stock.load_model("m")
    assert client.run("m", TEXT, "scores", model_version="1").shape == (3, 3)
    assert client.run("m", TEXT, "scores").shape == (3, 4)
    assert len(server.post("/predict", {"inputs": "a"}).json()) == 4

    models.write(folder / "config.pbtxt", models.waiting(8))
    client.stock.load_model("m")
    assert client.ready() == {("m", 2)}
    held = server.begin("/v2/models/m/infer", json_request({"text": TEXT["text"][:1, None]}))
    wait_for(lambda: server.metric("xiyi_model_queue_texts", model="m"))
    with ThreadPoolExecutor() as pool:
        unloading = pool.submit(client.stock.unload_model, "m")
        assert json_output(held.read(), "scores").shape == (1, 4)
        unloading.result()
    with client.refused(404):
        client.infer("m", TEXT)
    assert server.post("/predict", {"inputs": "a"}).status == 404


def test_what_cannot_be_served_is_refused_by_name(serve, tiny, tmp_path):
    repository = tmp_path / "models"
    configs = {
        "no input 'input_ids', only 'text'": 'input { name: "input_ids" }',
        "TYPE_FP32": 'output { name: "embedding" data_type: TYPE_FP16 }',
        "dims [-1,64]": 'output { name: "embedding" dims: [-1, 768] }',
    }
    causes = {}
    for i, (cause, config) in enumerate(configs.items()):
        models.write(add(repository, f"m{i}", tiny, "embedder") / "config.pbtxt", config)
        causes[f"m{i}"] = cause
    file = add(repository, "unknown", tiny, "embedder") / "1/config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"model_type": "longformer"}))
    file = add(repository, "linked", tiny, "embedder") / "1/1_Pooling/config.json"
    file.symlink_to(file.rename(tmp_path / "outside.json"))
    causes |= {"unknown": "longformer", "linked": "outside the repository"}

    client = Client(explicit(serve, repository))
    for name, cause in causes.items():
        with client.refused(400, cause=cause):
            client.stock.load_model(name)
