"""A language model in a Triton repository, with the stock tritonclient."""

import json
import shutil

import numpy as np
import pytest

from . import models
from .serving import wait_for
from .triton import Client, both_protocols, every_encoding

NAME = "hy_mt_1p8b"
CONFIG = """
platform: "onnxruntime_onnx"
max_batch_size: 32
input [ { name: "input_ids" data_type: TYPE_INT64 dims: [-1] } ]
output [ { name: "output_ids" data_type: TYPE_INT64 dims: [-1, -1] } ]
dynamic_batching { preferred_batch_size: [4, 8, 16] max_queue_delay_microseconds: 50000 }
"""
PROMPTS = [[5, 40, 0, 71, 99], [88, 17]]


def add(repository, tiny, name, config=CONFIG, version=1):
    shutil.copytree(tiny / "hunyuan", repository / name / str(version))
    if config:
        models.write(repository / name / "config.pbtxt", config)


def generate(client, ids, mask=None, model=NAME, **parameters):
    arrays = {"input_ids": np.array(ids, np.int64)}
    if mask is not None:
        arrays["attention_mask"] = np.asarray(mask)
    return client.run(model, arrays, "output_ids", parameters={"max_tokens": 6, **parameters})


def byte_ids(tiny):
    """For each byte its token, and for each token its bytes, by GPT-2's alphabet."""
    plain = [*range(33, 127), *range(161, 173), *range(174, 256)]
    others = [byte for byte in range(256) if byte not in plain]
    byte_of = {chr(b): b for b in plain} | {chr(256 + n): b for n, b in enumerate(others)}
    vocabulary = json.loads((tiny / "hunyuan/tokenizer.json").read_bytes())["model"]["vocab"]
    tokens = {
        number: bytes(map(byte_of.get, token))
        for token, number in vocabulary.items()
        if set(token) <= set(byte_of)
    }
    return {byte: vocabulary[letter] for letter, byte in byte_of.items()}, tokens


@pytest.fixture(scope="module")
def repository(tmp_path_factory, tiny):
    folder = tmp_path_factory.mktemp("checkpoints")
    add(folder, tiny, NAME, f'name: "{NAME}"' + CONFIG)
    return folder


@pytest.fixture(scope="module")
def server(module_serve, repository, tiny):
    return module_serve(
        *("--model-repository", repository, "--translator", tiny / "hunyuan"),
        *("--model-control-mode", "explicit", "--load-model", NAME),
        analyzer=None,
    )


def tokens_of(output):
    """Each row's, without the zeros after it. A random model may stop at any step."""
    return [np.trim_zeros(row, "b").tolist() for row in output[:, 0]]


@pytest.fixture(scope="module")
def assistant(tiny):
    added = json.loads((tiny / "hunyuan/tokenizer.json").read_bytes())["added_tokens"]
    return next(token["id"] for token in added if "Assistant" in token["content"])


@every_encoding
def test_padding_and_neighbours_change_nothing(server, assistant, protocol):
    client = Client(server, protocol)
    first, second = ([*prompt, assistant] for prompt in PROMPTS)
    alone = [generate(client, [prompt]) for prompt in (first, second)]
    assert alone[0].shape[:2] == (1, 1) and alone[0].dtype == np.int64
    wanted = tokens_of(alone[0]) + tokens_of(alone[1])
    assert tokens_of(generate(client, [[*first, 0], [*second, 0, 0, 0, 0]])) == wanted
    left, mask = [first, [-1, 9, 9, *second]], [[1] * 6, [0, 0, 0, 1, 1, 1]]
    for kind in (np.int64, np.int32, bool):
        assert tokens_of(generate(client, left, np.array(mask, kind))) == wanted


def test_a_version_folder_may_hold_gguf_files(server, repository, tiny, assistant):
    client, answers = Client(server), []
    for name, chosen in (("usual", ""), ("q4", "tiny-Q4_K_M.gguf"), ("q8", "tiny-Q8_0.gguf")):
        shutil.copytree(tiny / "gguf", repository / name / "1")
        config = f'default_model_filename: "{chosen}"' + CONFIG
        models.write(repository / name / "config.pbtxt", config)
        client.stock.load_model(name)
        answers.append(tokens_of(generate(client, [[*PROMPTS[0], assistant]], model=name)))
        client.stock.unload_model(name)
    assert answers[0] == answers[1] != answers[2]


@pytest.mark.parametrize("options", [{}, {"target_lang": "English"}])
def test_a_zero_that_can_be_text_is_never_taken_for_padding(server, options):
    client, sources = Client(server), [[65 + i, 104, 0] for i in range(16)]
    kept = tokens_of(generate(client, sources, [[1, 1, 1]] * 16, **options))
    assert tokens_of(generate(client, sources, **options)) == kept
    assert tokens_of(generate(client, sources[:1], **options)) == kept[:1]
    if not options:
        assert tokens_of(generate(client, sources, [[1, 1, 0]] * 16)) != kept
    with client.refused(400, cause="send 'attention_mask'"):
        generate(client, [[65, 104, 0], [65, 104, 104]], **options)


@both_protocols
def test_with_a_target_the_ids_are_source_text(server, tiny, upstream, bare, protocol):
    text = "今天天气不错"
    upstream.model = lambda _: "Nice weather today"
    bare.run("translate", text, "--to", "en", "--upstream", upstream.url)
    chat = {"messages": upstream.calls[0].body["messages"], "max_tokens": 6}
    wanted = server.post("/v1/chat/completions", chat).json()["choices"][0]["message"]["content"]
    ids, tokens = byte_ids(tiny)
    source = [[ids[byte] for byte in text.encode()]]
    output = generate(Client(server, protocol), source, target_lang="English")[0, 0]
    assert (
        wanted and b"".join(tokens.get(n, b"") for n in output).decode(errors="replace") == wanted
    )


@both_protocols
def test_a_bad_request_is_told_why(server, protocol):
    client = Client(server, protocol)
    for ids, options, cause in [
        ([[5, 6], [0, 0]], {}, "row 1"),
        ([[5], [10**6]], {}, "row 1"),
        ([[2**32 + 5]], {}, "no token"),
        ([[5]] * 33, {}, "max_batch_size"),
        ([[5, 6]], {"mask": [[1]]}, "attention_mask"),
        ([[40]], {"target_lang": "Klingon"}, "Klingon"),
        ([[40]], {"target_lang": 7}, "target_lang"),
        ([[5]], {"max_tokens": 0}, "max_tokens"),
        ([[5] * 100_000], {}, "tokens"),
    ]:
        with client.refused(400, 413, cause=cause) if not client.grpc else client.refused(400):
            generate(client, ids, **options)


def test_the_configuration_is_kept_and_requests_are_counted(server):
    client = Client(server)
    config = client.config(NAME)
    assert (config["platform"], config["max_batch_size"]) == ("onnxruntime_onnx", 32)
    assert config["dynamic_batching"]["preferred_batch_size"] == [4, 8, 16]
    assert client.get("model_metadata", NAME)["outputs"][0]["shape"] == [-1, -1, -1]
    before = client.statistics(NAME)["inference_count"]
    generate(client, [PROMPTS[1]] * 32)
    assert client.statistics(NAME)["inference_count"] == before + 32
    assert server.metric("nv_inference_count", model=NAME) == before + 32
    assert server.metric("nv_inference_pending_request_count", model=NAME) == 0


def test_other_configurations_load_and_unload_by_request(server, repository, tiny):
    client = Client(server)
    wanted = generate(client, PROMPTS[:1])[:, 0].tolist()
    # An hour's delay, which nobody waits for.
    flat = CONFIG.replace("[-1, -1]", "[-1]").replace("50000", "3600000000")
    for name, config in (("flat", flat), ("unconfigured", None)):
        add(repository, tiny, name, config)
        client.stock.load_model(name)
        assert generate(client, PROMPTS[:1], model=name).tolist() == wanted
        client.stock.unload_model(name)
        assert not client.stock.is_model_ready(name)

    for config, cause in [
        (CONFIG + "instance_group { kind: KIND_GPU }", "--upstream"),
        (CONFIG.replace("output_ids", "logits"), "output_ids"),
        (CONFIG.replace("INT64", "FP32"), "TYPE_INT64"),
    ]:
        models.write(repository / "flat/config.pbtxt", config)
        with client.refused(400, cause=cause):
            client.stock.load_model("flat")

    tokenizer = repository / "unconfigured/1/tokenizer.json"
    tokenizer.unlink()
    tokenizer.symlink_to(tiny / "hunyuan/tokenizer.json")
    with client.refused(400, cause="outside the repository"):
        client.stock.load_model("unconfigured")


def test_polling_finds_a_new_version(serve, tmp_path, tiny):
    add(tmp_path, tiny, NAME)
    polling = ("--model-control-mode", "poll", "--repository-poll-secs", 0.05)
    client = Client(serve("--model-repository", tmp_path, *polling, analyzer=None))
    wanted = generate(client, PROMPTS[:1]).tolist()
    add(tmp_path, tiny, NAME, None, 2)
    wait_for(lambda: client.ready() == {(NAME, 2)} or client.ready() == {(NAME, "2")})
    assert generate(client, PROMPTS[:1]).tolist() == wanted
