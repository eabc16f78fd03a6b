"""Graphs that are not plain functions of rows, and the files that they are read from."""

import numpy as np
import onnx
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from onnx import TensorProto, helper, numpy_helper

from . import models
from .models import FLOAT, INT64, node, tensor, waiting
from .serving import wait_for
from .triton import Client, both_protocols, enqueue, json_output, json_request, rows, strings

ML = "ai.onnx.ml"
SCORES = helper.make_sequence_type_proto(helper.make_tensor_type_proto(FLOAT, None))


def saved(nodes, inputs, outputs, opsets=(("", 17), (ML, 1), ("com.microsoft", 1))):
    imports = [helper.make_opsetid(*opset) for opset in opsets]
    graph = helper.make_graph(nodes, "test", inputs, outputs)
    return helper.make_model(graph, opset_imports=imports, ir_version=8).SerializeToString()


def from_x_to_y(*nodes, **constants):
    x, y = (tensor(name, FLOAT, ("rows", "length")) for name in "xy")
    return models.build(nodes, [x], [y], **constants)


def plus_column_sums(*nodes, **constants):
    """y = x + the sum of `part` over the rows."""
    total = node("ReduceSum", ["part", "axis"], ["total"])
    return from_x_to_y(*nodes, total, node("Add", ["x", "total"], ["y"]), axis=[0], **constants)


# Each with its answer to one request.
MIXING = {
    "transposed": (from_x_to_y(node("Transpose", ["x"], ["y"])), lambda x: x.T),
    "products": (
        from_x_to_y(node("Transpose", ["x"], ["t"]), node("MatMul", ["x", "t"], ["y"])),
        lambda x: x @ x.T,
    ),
    "running": (from_x_to_y(node("CumSum", ["x", "axis"], ["y"]), axis=0), lambda x: x.cumsum(0)),
    "reversed": (
        from_x_to_y(
            node("Slice", ["x", "back", "end", "axis", "back"], ["y"]),
            back=[-1],
            end=[-(2**40)],
            axis=[0],
        ),
        lambda x: x[::-1],
    ),
    "faint": (
        plus_column_sums(node("Mul", ["x", "tiny"], ["part"]), tiny=np.float32(1e-5)),
        lambda x: x + (x * np.float32(1e-5)).sum(0),
    ),
    "only_large": (
        plus_column_sums(
            node("Sub", ["x", "limit"], ["over"]),
            node("Relu", ["over"], ["part"]),
            limit=np.float32(1000),
        ),
        lambda x: x + np.maximum(x - 1000, 0).sum(0),
    ),
    # It refuses made-up inputs: only 2000 to 2099 are in its table.
    "choosy": (
        plus_column_sums(
            node("Cast", ["x"], ["whole"], to=INT64),
            node("Sub", ["whole", "first"], ["index"]),
            node("Gather", ["table", "index"], ["part"]),
            first=2000,
            table=np.arange(100, dtype=np.float32),
        ),
        lambda x: x + (x - 2000).sum(0),
    ),
}


def classifier(classes, passed_on=False):
    """As scikit-learn's are exported. It has no operator of the default domain of its own."""
    text = isinstance(classes[0], str)
    kind = TensorProto.STRING if text else INT64
    scores = node(
        "LinearClassifier",
        ["x"],
        ["label", "scores"],
        domain=ML,
        coefficients=[1.0, 0, 0, 1, 0, 0],
        intercepts=[0.0, 0, 0],
        post_transform="SOFTMAX",
        **{"classlabels_strings" if text else "classlabels_ints": classes},
    )
    keys = {"classlabels_strings" if text else "classlabels_int64s": classes}
    nodes = [scores, node("ZipMap", ["scores"], ["map" if passed_on else "y"], domain=ML, **keys)]
    maps = helper.make_map_type_proto(kind, helper.make_tensor_type_proto(FLOAT, None))
    y = helper.make_value_info("y", helper.make_sequence_type_proto(maps))
    ends = [tensor("x", FLOAT, (None, 2))], [tensor("label", kind, (None,)), y]
    if passed_on:
        return saved([*nodes, node("Identity", ["map"], ["y"])], *ends)
    return saved(nodes, *ends, opsets=[(ML, 1)])


def lower_case(**locale):
    lower = node("StringNormalizer", ["x"], ["y"], case_change_action="LOWER", **locale)
    return saved([lower], *([tensor(name, TensorProto.STRING, ("rows",))] for name in "xy"))


def with_a_sequence():
    nodes = [node("Neg", ["x"], ["y"]), node("SequenceConstruct", ["x"], ["pieces"])]
    x, y = (tensor(name, FLOAT, ("rows", 2)) for name in "xy")
    return saved(nodes, [x], [y, helper.make_value_info("pieces", SCORES)])


def unmasked_mean():
    x, mask = tensor("x", FLOAT, ("rows", "length")), tensor("mask", INT64, ("rows", "length"))
    mean = node("ReduceMean", ["x"], ["y"], axes=[1])
    return saved([mean], [x, mask], [tensor("y", FLOAT, ("rows", 1))])


CLASSIFIERS = {"text": (["猫", "狗", "鸟"], False), "whole": ([7, -1, 30], False)}
CLASSIFIERS["passed_on"] = ([7, -1, 30], True)


@pytest.fixture(scope="module")
def server(module_serve, tmp_path_factory):
    repository = tmp_path_factory.mktemp("graphs")
    for name, (model, _) in MIXING.items():
        models.add(repository, name, model, waiting(3))
    for name, arguments in CLASSIFIERS.items():
        models.add(repository, name, classifier(*arguments), waiting(2))
    models.add(repository, "risk", models.risk(), waiting(32))
    models.add(repository, "lower", lower_case())
    models.add(repository, "lower_absent", lower_case(locale="xx_XX.UTF-8"))
    models.add(repository, "sequence", with_a_sequence())
    padded = waiting(2) + models.parameter("padding_mask", "mask")
    models.add(repository, "unmasked", unmasked_mean(), padded)
    return module_serve("--model-repository", repository, analyzer=None)


@pytest.mark.parametrize("name", MIXING)
def test_a_model_that_mixes_rows_runs_each_request_alone_and_whole(server, name):
    inputs = [rows(count, 3, first=2000 + 10 * i) for i, count in enumerate((1, 1, 1, 3, 7))]
    begun = [server.begin(f"/v2/models/{name}/infer", json_request(x)) for x in inputs]
    for connection, x in zip(begun, inputs, strict=True):
        assert_allclose(json_output(connection.read()), MIXING[name][1](x), rtol=1e-6)
    assert Client(server).batches(name) == {1: 3, 3: 1, 7: 1}
    assert f"the model {name}, version 1: output 'y'" in server.log


def test_a_model_that_keeps_rows_apart_still_batches(server):
    client, features = Client(server), rows(32, 128) / 4096
    (queued,) = enqueue(server, "risk", {"features": features[:1]})
    scores = [client.run("risk", {"features": features[1:]}, "score")]
    scores.insert(0, json_output(queued.read(), "score"))
    assert_allclose(np.concatenate(scores), models.risk_score(features), atol=1e-5)
    assert client.batches("risk") == {32: 1}


def test_a_model_that_ignores_its_mask_is_not_padded(server):
    inputs = [{"x": rows(1, n), "mask": np.ones((1, n), np.int64)} for n in (3, 5, 3, 5)]
    begun = enqueue(server, "unmasked", inputs[0])
    begun += [server.begin("/v2/models/unmasked/infer", json_request(x)) for x in inputs[1:]]
    assert [json_output(connection.read()).item() for connection in begun] == [1, 2, 1, 2]


@both_protocols
@pytest.mark.parametrize("name", CLASSIFIERS)
def test_a_zipmap_gives_its_probabilities(server, protocol, name):
    client, x = Client(server, protocol), np.float32([[2, 0], [0, 1]])
    odds = np.exp(np.float32([[2, 0, 0], [0, 1, 0]]))
    wanted = odds / odds.sum(1, keepdims=True)
    assert_allclose(client.run(name, x), wanted, rtol=1e-5, strict=True)
    best = client.run(name, x, class_count=1)[:, 0]
    assert [b.decode().split(":")[2] for b in best] == [str(c) for c in CLASSIFIERS[name][0][:2]]
    (queued,) = enqueue(server, name, x[:1])
    assert_allclose(client.run(name, x[1:]), wanted[1:], rtol=1e-5)
    assert_allclose(json_output(queued.read()), wanted[:1], rtol=1e-5)


def test_an_output_that_is_no_tensor_is_named(server):
    client = Client(server)
    assert_array_equal(client.run("sequence", rows(1)), -rows(1))
    assert "output 'pieces' cannot be served" in server.log
    with client.refused(400, cause="'pieces' cannot be served"):
        client.run("sequence", rows(1), "pieces")


@pytest.mark.parametrize("name", ["lower", "lower_absent"])
def test_text_changes_case_without_the_models_locale(server, name):
    y = Client(server).run(name, strings("GOOD Été", "Ж好").reshape(2, 1))
    assert [text.decode() for text in y[:, 0]] == ["good été", "ж好"]


def save_with_weights(path, location, value):
    """y = x + 3 * value, from an initializer, a Constant and a branch's initializer."""

    def weights(name):
        return numpy_helper.from_array(np.full(2048, value, np.float32), name)

    c = [tensor("c", FLOAT, (2048,))]
    branch = helper.make_graph([node("Identity", ["inner"], ["c"])], "b", [], c, [weights("inner")])
    nodes = [
        node("Constant", [], ["b"], value=weights("constant")),
        node("Size", ["x"], ["size"]),
        node("Cast", ["size"], ["any"], to=TensorProto.BOOL),
        node("If", ["any"], ["chosen"], then_branch=branch, else_branch=branch),
        node("Sum", ["x", "a", "b", "chosen"], ["y"]),
    ]
    x, y = (tensor(name, FLOAT, ("rows", 2048)) for name in "xy")
    model = onnx.load_from_string(models.build(nodes, [x], [y], a=np.full(2048, value, np.float32)))
    (path.parent / location).parent.mkdir(parents=True)
    onnx.save(model, path, save_as_external_data=True, location=location, convert_attribute=True)
    return path.parent / location


def added(client):
    (value,) = np.unique(client.run("m", np.zeros((1, 2048), np.float32)))
    return value / 3


def test_weights_that_are_overwritten_change_nothing_until_a_load(serve, tmp_path):
    weights = save_with_weights(tmp_path / "models/m/1/model.onnx", "权重", 1)
    other = save_with_weights(tmp_path / "other/model.onnx", "权重", 2).read_bytes()
    explicit = ("--model-control-mode", "explicit", "--load-model", "m")
    client = Client(serve("--model-repository", tmp_path / "models", *explicit, analyzer=None))
    weights.write_bytes(b"")
    assert added(client) == 1
    with client.refused(400, cause="权重 is shorter"):
        client.stock.load_model("m")
    weights.write_bytes(other)
    assert added(client) == 1
    client.stock.load_model("m")
    assert added(client) == 2
    weights.unlink()
    weights.symlink_to(tmp_path / "other/权重")
    with client.refused(400, cause="outside"):
        client.stock.load_model("m")


def test_polling_notices_weights_at_any_depth(serve, tmp_path):
    folder = tmp_path / "models/m/1/model.onnx"
    weights = save_with_weights(folder / "model.onnx", "a/b/weights", 1)
    (folder / "a/loop").symlink_to(folder)
    polling = ("--model-control-mode", "poll", "--repository-poll-secs", 0.05)
    client = Client(serve("--model-repository", tmp_path / "models", *polling, analyzer=None))
    assert added(client) == 1
    weights.write_bytes(save_with_weights(tmp_path / "o/m.onnx", "weights", 2).read_bytes())
    wait_for(lambda: added(client) == 2)
