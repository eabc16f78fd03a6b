"""A repository's layout and config.pbtxt."""

import numpy as np
import onnx
import pytest
from numpy.testing import assert_array_equal

from . import models
from .serving import Exited
from .triton import Client, both_protocols, json_request, rows

X = 'name: "x" data_type: TYPE_FP32 dims: [-1]'
Y = 'name: "y" data_type: TYPE_FP32 dims: [-1]'
LISTED = f"max_batch_size: 8 input {{ {X} }} output {{ {Y} }}\n"
VERSIONS = {1: models.scale(1), 2: models.scale(2), 10: models.scale(10)}
POLICIES = {
    "default": ("", [10]),
    "latest": ("version_policy { latest { num_versions: 2 } }", [2, 10]),
    "all": ("version_policy { all {} }", [1, 2, 10]),
    "specific": ("version_policy: { specific: { versions: [1, 2] } }", [1, 2]),
}
WINDOWS = """\ufeff# 风控模型
name: 'windows'; platform: "onnxruntime_onnx", max_batch_size: 8  # 行
input: [{ name: "x", data_type: TYPE_FP32, dims: [ -1 ] }]
output [ { name: "y" data_type: TYPE_FP32 dims: -1 } ]
""".replace("\n", "\r\n")
TUNED = (
    """
    backend: "onnxruntime"
    instance_group [{ count: 1 kind: KIND_CPU }, { count: 2 kind: KIND_AUTO }]
    optimization {
      graph { level: 2 } input_pinned_memory { enable: true }
      cuda { graph_spec [ { batch_size: 1 input [ { key: "x" value { dim: [2] } } ] } ] }
    }
    response_cache { enable: true }
    metric_tags { key: "team" value: "risk" }
    """
    + models.parameter("intra_op_thread_count", 1)
    + models.parameter("inter_op_thread_count", 2)
    + models.parameter("execution_mode", 1)
    + models.parameter("enable_mem_arena", 0)
    + models.parameter("enable_mem_pattern", 0)
    + models.parameter("memory.enable_memory_arena_shrinkage", "cpu:0")
)
RESHAPED = """
    max_batch_size: 8
    input { name: "x" data_type: TYPE_FP32 dims: [4] reshape { shape: [2, 2] } }
    output { name: "y" data_type: TYPE_FP32 dims: [1, 4] reshape { shape: [2, 2] } }
"""
OPTIONAL = """
    input { name: "a" data_type: TYPE_FP32 dims: 2 }
    input { name: "b" data_type: TYPE_FP32 dims: 2 optional: true }
    output { name: "sum" data_type: TYPE_FP32 dims: 2 }
"""


def warm_up(data):
    return f"""model_warmup {{
      name: "first" batch_size: 2 count: 2
      inputs {{ key: "x" value {{ data_type: TYPE_INT64 dims: 1 {data} }} }}
    }}"""


def accelerator(name):
    accelerators = f'execution_accelerators {{ gpu_execution_accelerator {{ name: "{name}" }} }}'
    return f"optimization {{ {accelerators} }}"


# What the reason must name, and the configuration.
REFUSED = [
    ("sequence_batching", "sequence_batching {}"),
    ("ensemble_scheduling", 'ensemble_scheduling { step { model_name: "a" model_version: 1 } }'),
    ("sequence_batching is not", "sequence_batching { control_input [ { control [ {} ] } ] }"),
    ("ensemble_scheduling is not", 'ensemble_scheduling { step [ { model_name: "a" } ] }'),
    ("agents is not", 'model_repository_agents { agents [ { name: "checksum" } ] }'),
    ("inptu", f"inptu [ {{ {X} }} ]"),
    ("UTF-8", 'default_model_filename: "模型.onnx"'.encode("gbk")),
    ("UTF-8", LISTED.encode("utf-16")),
    ("decoupled", "model_transaction_policy { decoupled: true }"),
    ("batch_input", 'batch_input { kind: BATCH_ELEMENT_COUNT target_name: "n" }'),
    ("batch_output", 'batch_output { target_name: "y" source_input: "x" }'),
    ("allow_ragged_batch", f"max_batch_size: 4 input {{ {X} allow_ragged_batch: true }}"),
    ("is_shape_tensor", f"max_batch_size: 4 input {{ {X} is_shape_tensor: true }}"),
    ("model_repository_agents", 'model_repository_agents { agents { name: "checksum" } }'),
    ("model_operations", 'model_operations { op_library_filename: "ops.so" }'),
    ("tensorrt", accelerator("tensorrt")),
    ("CUDA", accelerator("cuda")),
    ("CUDA", "instance_group { kind: KIND_GPU }"),
    ("pytorch_libtorch", 'platform: "pytorch_libtorch"'),
    ("python", 'backend: "python"'),
    ("max_bach_size", "max_bach_size: 4"),
    ("another", 'name: "another"'),
    ("line 1", "input {"),
    ("absent", LISTED.replace('"x"', '"absent"')),
    ("INT32", LISTED.replace("FP32", "INT32")),
    ("preferred", "max_batch_size: 4 dynamic_batching { preferred_batch_size: 8 }"),
    ("default_priority_level", "dynamic_batching { priority_levels: 2 }"),
    ("absent", models.parameter("padding_mask", "absent")),
    ("intra_op_thread_count", models.parameter("intra_op_thread_count", "many")),
    ("absent.txt", f'max_batch_size: 4 output {{ {Y} label_filename: "absent.txt" }}'),
]


@pytest.fixture(scope="module")
def server(module_serve, tmp_path_factory):
    repository = tmp_path_factory.mktemp("configs")
    for name, (policy, _) in POLICIES.items():
        models.add(repository, name, VERSIONS | dict.fromkeys(("011", "draft"), b"junk"), policy)
    for name, config in {
        "bare": None,
        "zero": "max_batch_size: 0",
        "listed": LISTED,
        "windows": WINDOWS,
        "tuned": TUNED,
        "gbk": ("# 风控\n" + LISTED).encode("gbk"),
    }.items():
        models.add(repository, name, models.scale(), config)
    models.add(repository, "fixed", models.arithmetic())
    models.add(repository, "scalars", models.scale(shape=["rows"]))
    models.add(repository, "reshaped", models.scale(shape=("rows", 2, 2)), RESHAPED)
    models.add(repository, "optional", models.arithmetic(optional=True), OPTIONAL)
    models.add(repository, "no_zeros", models.lookup(first=100))
    warm = models.add(repository, "warm", models.lookup(100), warm_up('input_data_file: "样本"'))
    models.write(warm / "warmup/样本", np.int64(105).tobytes())

    models.write(repository / "renamed/1/模型.onnx", models.scale())
    models.write(repository / "renamed/config.pbtxt", 'default_model_filename: "模型.onnx"')
    folder = repository / "external/1/model.onnx"
    folder.mkdir(parents=True)
    risk = onnx.load_from_string(models.risk())
    onnx.save(risk, folder / "model.onnx", save_as_external_data=True, location="weights")
    return module_serve("--model-repository", repository, analyzer=None)


@pytest.fixture(scope="module")
def broken(module_serve, tmp_path_factory):
    repository = tmp_path_factory.mktemp("broken")
    for i, (_, config) in enumerate(REFUSED):
        models.add(repository, f"m{i}", models.scale(), config)
    models.add(repository, "good", models.scale())
    models.add(repository, "damaged", models.risk()[:1000])
    models.add(repository, "cannot_batch", models.arithmetic(), "max_batch_size: 4")
    models.add(repository, "cold", models.lookup(first=100), warm_up("zero_data: true"))
    models.add(repository, "no_version", {}, "")
    return module_serve("--model-repository", repository, "--exit-on-error=false", analyzer=None)


@both_protocols
@pytest.mark.parametrize("name", POLICIES)
def test_version_policies(server, protocol, name):
    client, served = Client(server, protocol), POLICIES[name][1]
    assert sorted(client.get("model_metadata", name)["versions"]) == served
    assert {version for model, version in client.ready() if model == name} == set(served)
    assert_array_equal(client.run(name, rows(1)), max(served) * rows(1))
    for version in VERSIONS:
        if version in served:
            y = client.run(name, rows(1), model_version=str(version))
            assert_array_equal(y, version * rows(1))
        else:
            with client.refused(404, 503):
                client.run(name, rows(1), model_version=str(version))


@both_protocols
@pytest.mark.parametrize(
    ("name", "max_batch_size", "batcher", "dims"),
    [
        ("bare", 4, True, [-1]),
        ("zero", 4, True, [-1]),
        ("scalars", 4, True, [1]),
        ("listed", 8, False, [-1]),
        ("fixed", 0, False, [2]),
    ],
)
def test_auto_completion(server, protocol, name, max_batch_size, batcher, dims):
    config = Client(server, protocol).config(name)
    assert (config["name"], config["platform"]) == (name, "onnxruntime_onnx")
    assert (config.get("max_batch_size", 0), "dynamic_batching" in config) == (
        max_batch_size,
        batcher,
    )
    for tensor in config["input"] + config["output"]:
        assert (tensor["data_type"], tensor["dims"]) == ("TYPE_FP32", dims)
    assert [(g["kind"], g["count"]) for g in config["instance_group"]] == [("KIND_CPU", 2)]


@pytest.mark.parametrize(
    "name", ["bare", "listed", "windows", "tuned", "gbk", "renamed", "scalars"]
)
def test_it_loads_and_answers(server, name):
    assert_array_equal(Client(server).run(name, rows(3, 1)), 2 * rows(3, 1), strict=True)


def test_external_weights(server):
    features = rows(2, 128) / 256
    scores = Client(server).run("external", {"features": features}, "score")
    assert scores == pytest.approx(models.risk_score(features), abs=1e-5)


def test_reshape(server):
    y = Client(server).run("reshaped", rows(3, 4))
    assert_array_equal(y, 2 * rows(3, 4).reshape(3, 1, 4), strict=True)


def test_an_optional_input_and_an_unlisted_output(server):
    client, a = Client(server), np.float32([1, 2])
    assert client.run("optional", {"a": a}, "sum").tolist() == [11, 12]
    assert client.run("optional", {"a": a, "b": a}, "sum").tolist() == [2, 4]
    assert client.infer("optional", {"a": a}).as_numpy("difference") is None


@pytest.mark.parametrize("name", ["warm", "no_zeros"])
def test_warming_up_is_not_counted(server, name):
    client = Client(server)
    assert client.statistics(name)["inference_count"] == 0
    assert client.run(name, np.int64([[101]])).tolist() == [[1010]]


def test_no_analyzer_means_none(server):
    assert server.post("/v1/classify", {"text": "好", "labels": ["好", "坏"]}).error(404)
    assert not Client(server).stock.is_model_ready("xiyi")


@pytest.mark.parametrize(
    ("name", "cause"),
    [(f"m{i}", cause) for i, (cause, _) in enumerate(REFUSED)]
    + [("damaged", ""), ("cannot_batch", "batch"), ("cold", "warm"), ("no_version", "version")],
)
def test_what_cannot_be_served_is_refused_by_name(broken, name, cause):
    (entry,) = [entry for entry in Client(broken).index() if entry["name"] == name]
    assert entry["state"] == "UNAVAILABLE"
    assert entry["reason"] and cause in entry["reason"]
    assert name in broken.log
    assert broken.post(f"/v2/models/{name}/infer", json_request(rows(1))).status in (404, 503)


@both_protocols
def test_a_failed_model_fails_readiness_but_no_other_model(broken, protocol):
    client = Client(broken, protocol)
    assert client.stock.is_server_live() and not client.stock.is_server_ready()
    assert_array_equal(client.run("good", rows(1)), 2 * rows(1))
    assert [e["name"] for e in broken.post("/v2/repository/index", {"ready": True}).json()] == [
        "good"
    ]


def test_a_failed_model_ends_the_start_unless_told_otherwise(serve, tmp_path):
    models.add(tmp_path, "model", models.scale(), "sequence_batching {}")
    with pytest.raises(Exited, match="sequence_batching") as caught:
        serve("--model-repository", tmp_path, analyzer=None)
    assert caught.value.status == 1
    with pytest.raises(Exited, match="nowhere"):
        serve("--model-repository", tmp_path / "nowhere", analyzer=None)
    lenient = ("--exit-on-error", "false", "--strict-readiness", "false")
    server = serve("--model-repository", tmp_path, *lenient, analyzer=None)
    assert Client(server).stock.is_server_ready()
