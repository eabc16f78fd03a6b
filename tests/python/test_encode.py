"""What a Predictor has in common with a SentenceTransformer."""

import json
import pickle
import shutil
import subprocess
import sys

import numpy as np
import pytest
from conftest import ROOT

import xiyi

TEXTS = ["this film is very good", "商品没收到", ""]


@pytest.fixture
def model(predictor):
    return predictor("embedder")


@pytest.fixture
def changed(tiny, tmp_path):
    """Gives an embedder that does not normalise, with other sentence-transformers settings."""

    def load(**settings):
        folder = shutil.copytree(tiny / "bert-embedder", tmp_path / "model")
        modules = json.loads((folder / "modules.json").read_text())
        (folder / "modules.json").write_text(json.dumps(modules[:2]))
        (folder / "config_sentence_transformers.json").write_text(json.dumps(settings))
        return xiyi.Predictor(folder, cache_dir=tmp_path / "cache")

    return load


def test_a_string_gives_a_vector_and_a_list_a_matrix(model):
    matrix = model.encode(TEXTS, batch_size=2, show_progress_bar=False, device="cpu")
    assert (matrix.shape, matrix.dtype) == ((3, 64), np.float32)
    assert matrix.flags.writeable and matrix.flags.c_contiguous
    assert np.array_equal(matrix, model.embed_batch(TEXTS))
    assert np.array_equal(model.encode(TEXTS[0]), matrix[0])
    assert np.array_equal(model.encode(sentences=np.array(TEXTS)), matrix)
    assert model.encode([]).shape == (0, 64)
    assert model.get_sentence_embedding_dimension() == model.max_seq_length == 64


def test_fewer_dimensions_are_normalised_only_if_asked(model):
    first = model.encode(TEXTS)[:, :16]
    assert np.array_equal(model.encode(TEXTS, truncate_dim=16), first)
    normalized = model.encode(TEXTS, truncate_dim=16, normalize_embeddings=True)
    assert normalized == pytest.approx(first / np.linalg.norm(first, axis=1, keepdims=True))
    assert model.encode(TEXTS, truncate_dim=1000).shape == (3, 64)


def test_prompts(model):
    query, passage = (model.encode(model.prompts[name] + "cat") for name in ("query", "passage"))
    assert not np.array_equal(query, passage)
    assert np.array_equal(model.encode("cat", prompt_name="query"), query)
    assert np.array_equal(model.encode_query("cat"), query)
    assert np.array_equal(model.encode_document("cat"), passage)
    assert np.array_equal(model.encode_query("cat", prompt=model.prompts["passage"]), passage)


def test_a_default_prompt_is_not_a_querys_or_a_documents(changed):
    model = changed(prompts={"own": "hello "}, default_prompt_name="own")
    assert np.array_equal(model.encode("cat"), bare := model.encode("hello cat", prompt=""))
    assert np.array_equal(model.encode_query("hello cat"), bare)
    assert np.array_equal(model.encode_document("hello cat"), bare)


def test_token_embeddings_are_what_is_pooled(model):
    states = model.encode(TEXTS, output_value="token_embeddings")
    assert [one.shape for one in states] == [(7, 64), (7, 64), (2, 64)]
    mean = states[0].mean(axis=0)
    assert mean / np.linalg.norm(mean) == pytest.approx(model.encode(TEXTS[0]), abs=1e-5)


@pytest.mark.parametrize(
    ("name", "expected"),
    [(None, [0.6, 1]), ("dot", [3, 50]), ("euclidean", [-(20**0.5), -5]), ("manhattan", [-6, -7])],
)
def test_similarity_is_the_models_own(changed, name, expected):
    model = changed(similarity_fn_name=name)
    assert model.similarity([3, 4], [[1, 0], [6, 8]]) == pytest.approx(np.array([expected]))


def test_a_cut_text_warns_once_at_the_callers_line(model):
    with pytest.warns(xiyi.TruncationWarning, match="64 of a text's 102 tokens") as caught:
        model.encode(["cat", "good " * 100, "bad " * 200])
    assert [warning.filename for warning in caught] == [__file__]


def test_progress_is_shown_in_a_terminal(model, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    model.encode(TEXTS, show_progress_bar=True)
    assert capsys.readouterr().err.endswith("encoding 100%\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"precision": "int8"}, "float32"),
        ({"device": "cuda"}, "device="),
        ({"output_value": None}, "output_value"),
        ({"truncate_dim": 0}, "truncate_dim"),
        ({"prompt": "a", "prompt_name": "query"}, "not both"),
        ({"prompt_name": "other"}, "passage"),
        ({"convert_to_tensor": True}, "needs torch"),
        ({"pool": {}}, "pool"),
    ],
)
def test_what_cannot_be_honoured_is_refused(model, monkeypatch, arguments, message):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises((xiyi.InvalidArgumentError, TypeError), match=message):
        model.encode(TEXTS, **arguments)


def test_a_setting_is_not_silently_ignored(model):
    with pytest.raises(AttributeError):
        model.max_seq_length = 16


def test_a_bad_text_is_named(model):
    with pytest.raises(xiyi.BatchError, match=r"texts\[1\]: .* not float"):
        model.encode(["cat", float("nan")])


def test_tensors(model):
    program = """
import pickle, sys, torch
model = pickle.load(sys.stdin.buffer)
matrix = model.encode(["cat", "dog"], convert_to_tensor=True)
first, _ = model.encode(["cat", "dog"], convert_to_numpy=False)
assert torch.equal(first, matrix[0]) and torch.equal(first, torch.tensor(model.encode("cat")))
print(matrix.dtype, model.similarity(first, matrix).shape)
"""
    line = [ROOT / "build/training-env/bin/python", "-c", program]
    out = subprocess.check_output(line, input=pickle.dumps(model))
    assert out == b"torch.float32 torch.Size([1, 2])\n"
