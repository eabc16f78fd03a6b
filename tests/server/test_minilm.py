"""A real transformer, against Python's ONNX Runtime."""

from concurrent.futures import ThreadPoolExecutor

import huggingface_hub
import numpy as np
import onnxruntime
import pytest
from numpy.testing import assert_allclose

from . import models
from .triton import Client, both_protocols

OUTPUT = "last_hidden_state"


@pytest.fixture(scope="module")
def weights():
    name = ("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    try:
        return huggingface_hub.try_to_load_from_cache(*name) or huggingface_hub.hf_hub_download(
            *name
        )
    except (OSError, huggingface_hub.errors.HfHubHTTPError) as error:
        pytest.skip(f"{name[0]} cannot be downloaded: {error}")


@pytest.fixture(scope="module")
def alone(weights):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
    return lambda inputs: session.run([OUTPUT], inputs)[0]


@pytest.fixture(scope="module")
def server(module_serve, weights, tmp_path_factory):
    repository = tmp_path_factory.mktemp("minilm")
    config = models.waiting(4) + models.parameter("padding_mask", "attention_mask")
    folder = models.add(repository, "minilm", {}, config)
    (folder / "1").mkdir()
    (folder / "1/model.onnx").symlink_to(weights)
    return module_serve("--model-repository", repository, analyzer=None)


def sentence(length):
    ids = np.int64([[101, *np.random.default_rng(length).integers(2000, 9000, length - 2), 102]])
    mask, types = np.ones_like(ids), np.zeros_like(ids)
    return {"input_ids": ids, "attention_mask": mask, "token_type_ids": types}


@both_protocols
def test_mixed_lengths_share_a_batch_and_answer_as_alone(server, alone, protocol):
    client = Client(server, protocol)
    assert client.get("model_metadata", "minilm")["outputs"][0]["shape"] == [-1, -1, 384]
    before = client.batches("minilm").get(4, 0)
    sentences = [sentence(length) for length in (3, 9, 16, 30)]
    with ThreadPoolExecutor(4) as pool:
        answers = pool.map(lambda s: Client(server, protocol).run("minilm", s, OUTPUT), sentences)
    for inputs, answer in zip(sentences, answers, strict=True):
        assert_allclose(answer, alone(inputs), atol=1e-4, strict=True)
    assert client.batches("minilm") == {4: before + 1}
