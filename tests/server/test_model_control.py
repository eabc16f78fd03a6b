"""Loading, unloading and polling."""

import json
import shutil

import numpy as np
import onnx
import pytest
from numpy.testing import assert_array_equal

from . import models
from .serving import keeping_up, wait_for
from .triton import Client, both_protocols, enqueue, json_output, json_request, rows

EXPLICIT = ("--model-control-mode", "explicit")


@pytest.fixture
def start(serve, tmp_path):
    models.add(tmp_path, "模型", models.scale(1))
    return lambda *arguments: serve("--model-repository", tmp_path, *arguments, analyzer=None)


def factor(server, model="模型"):
    """Each version of these models multiplies by its own number."""
    reply = server.post(f"/v2/models/{model}/infer", json_request(np.float32([[1]])))
    assert json_output(reply).item() == int(reply.json()["model_version"])
    return json_output(reply).item()


@both_protocols
@pytest.mark.parametrize("mode", [(), ("--model-control-mode", "poll")])
def test_requests_to_load_are_off_by_default(start, protocol, mode):
    server = start(*mode)
    client = Client(server, protocol)
    for call in (client.stock.load_model, client.stock.unload_model):
        with client.refused(503):
            call("模型")
    assert factor(server) == 1


@both_protocols
def test_load_and_unload(start, tmp_path, protocol):
    models.add(tmp_path, "first", models.scale(1))
    server = start(*EXPLICIT, "--load-model", "first")
    client = Client(server, protocol)
    assert {"name": "模型"} in client.index() and client.ready() == {("first", 1)}
    with client.refused(404):
        client.run("模型", rows(1))
    with client.refused(400, 404, cause="missing"):
        client.stock.load_model("missing")

    client.stock.load_model("模型", config=json.dumps({"max_batch_size": 7}))
    assert (factor(server), client.config("模型")["max_batch_size"]) == (1, 7)
    client.stock.unload_model("模型")
    wait_for(lambda: client.ready() == {("first", 1)})
    assert client.stock.is_server_ready() and not client.stock.is_model_ready("模型")
    with client.refused(404, 503):
        client.run("模型", rows(1))
    client.stock.load_model("模型")
    assert (factor(server), client.config("模型")["max_batch_size"]) == (1, 4)


def test_a_served_configuration_can_be_loaded_again(start):
    client = Client(start(*EXPLICIT, "--load-model", "*"))
    config = client.stock.get_model_config("模型")
    client.stock.load_model("模型", config=json.dumps(config))
    assert client.stock.get_model_config("模型") == config


@both_protocols
def test_versions_are_swapped_without_a_gap(start, tmp_path, protocol):
    server = start(*EXPLICIT, "--load-model", "*")
    client = Client(server, protocol)
    with keeping_up(lambda: factor(server)) as factors:
        for version in range(2, 6):
            models.add(tmp_path, "模型", {version: models.scale(version)})
            client.stock.load_model("模型")
            assert factor(server) == version
        models.add(tmp_path, "模型", {6: b"damaged"})
        with client.refused(400):
            client.stock.load_model("模型")
    assert (factors[0], factors[-1]) == (1, 5)
    assert client.ready() == {("模型", 5)} and client.stock.is_server_ready()


def test_a_file_replaced_in_place_is_read_again(start, tmp_path):
    client = Client(start(*EXPLICIT, "--load-model", "*"))
    models.add(tmp_path, "模型", models.scale(9))
    client.stock.load_model("模型")
    assert_array_equal(client.run("模型", rows(1)), 9 * rows(1))


@pytest.mark.parametrize("action", ["load", "unload"])
def test_an_old_version_finishes_its_requests(start, tmp_path, action):
    models.add(tmp_path, "模型", models.scale(1), models.waiting(8))
    server = start(*EXPLICIT, "--load-model", "*")
    waiting = enqueue(server, "模型", rows(1), rows(2))
    models.add(tmp_path, "模型", {2: models.scale(2)})
    assert server.post(f"/v2/repository/models/模型/{action}").status == 200
    for count, connection in enumerate(waiting, 1):
        assert_array_equal(json_output(connection.read()), rows(count))


def test_polling_follows_the_repository(start, tmp_path):
    server = start("--model-control-mode", "poll", "--repository-poll-secs", "1")
    client = Client(server)
    with keeping_up(lambda: factor(server), threads=1) as factors:
        models.add(tmp_path, "模型", {2: models.scale(2)})
        models.add(tmp_path, "added", models.scale(1))
        wait_for(lambda: client.ready() == {("模型", 2), ("added", 1)})
    assert (factors[0], factors[-1]) == (1, 2)
    models.write(tmp_path / "模型/config.pbtxt", "max_batch_size: 7")
    shutil.rmtree(tmp_path / "added")
    wait_for(lambda: client.ready() == {("模型", 2)})
    wait_for(lambda: client.config("模型")["max_batch_size"] == 7)


@pytest.fixture(scope="module")
def outside(tmp_path_factory):
    """A sound model beside a repository, whose name begins as the repository's does."""
    folder = models.add(tmp_path_factory.mktemp("fence"), "models-private", models.scale(), "")
    models.write(folder / "labels.txt", "a\nb\n")
    models.write(folder / "sample", bytes(4))
    return folder


@pytest.fixture(scope="module")
def fenced(module_serve, outside):
    repository = outside.with_name("models")
    for name, path in (("version", "1"), ("file", "1/model.onnx"), ("config", "config.pbtxt")):
        link = repository / name / path
        link.parent.mkdir(parents=True)
        link.symlink_to(outside / path)
    (repository / "folder").symlink_to(outside)
    for name in ("config", "inside", "labels"):
        models.add(repository, name, models.scale())
    (repository / "labels/labels.txt").symlink_to(outside / "labels.txt")
    (repository / "inside/warmup").mkdir()
    (repository / "alias").symlink_to("inside")

    path = models.add(repository, "weights", b"") / "1/model.onnx"
    onnx.save(onnx.load_from_string(models.risk()), path, save_as_external_data=True, location="w")
    path.with_name("w").symlink_to(path.with_name("w").rename(outside / "w"))
    return module_serve("--model-repository", repository, *EXPLICIT, analyzer=None)


def with_labels(path):
    output = {"name": "y", "data_type": "TYPE_FP32", "dims": [-1], "label_filename": path}
    return {"max_batch_size": 4, "output": [output]}


def with_sample(path):
    sample = {"data_type": "TYPE_FP32", "dims": [1], "input_data_file": path}
    return {"model_warmup": [{"name": "sample", "batch_size": 1, "inputs": {"x": sample}}]}


@both_protocols
def test_loading_never_leaves_the_repository(fenced, outside, protocol):
    client, up = Client(fenced, protocol), f"../{outside.name}"
    names = [up, f"inside/../{up}", str(outside), "..", ".", "inside\0"]
    attempts = [(name, None) for name in (*names, "folder", "version", "file", "config", "weights")]
    attempts += [
        ("inside", {"default_model_filename": f"../../{up}/1/model.onnx"}),
        ("inside", {"default_model_filename": f"{outside}/1/model.onnx"}),
        ("inside", with_labels(f"../{up}/labels.txt")),
        ("labels", with_labels("labels.txt")),
        ("inside", with_sample(f"../../{up}/sample")),
    ]
    for name, config in attempts:
        with client.refused(400, 404):
            client.stock.load_model(name, config=config and json.dumps(config))
    assert fenced.post(f"/v2/repository/models/%2e%2e%2f{outside.name}/load").status in (400, 404)
    with client.refused(400, 501, cause="file"):
        client.stock.load_model("new", config="{}", files={"file:1/model.onnx": models.scale()})
    assert client.ready() == set()
    assert client.stock.is_server_live()

    client.stock.load_model("alias")
    assert_array_equal(client.run("alias", rows(1)), 2 * rows(1))
    client.stock.unload_model("alias")
    wait_for(lambda: not client.ready())
