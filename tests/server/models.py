"""Small ONNX models, as bytes, and repositories of them."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

FLOAT, INT64 = TensorProto.FLOAT, TensorProto.INT64
node, tensor = helper.make_node, helper.make_tensor_value_info

# Every data type of the protocol.
TYPES = {
    "FP16": TensorProto.FLOAT16,
    "BF16": TensorProto.BFLOAT16,
    "FP32": FLOAT,
    "FP64": TensorProto.DOUBLE,
    "BYTES": TensorProto.STRING,
    "BOOL": TensorProto.BOOL,
} | {
    name: getattr(TensorProto, name)
    for bits in (8, 16, 32, 64)
    for name in (f"INT{bits}", f"UINT{bits}")
}


def build(nodes, inputs, outputs, **constants):
    weights = [numpy_helper.from_array(np.asarray(v), name) for name, v in constants.items()]
    graph = helper.make_graph(nodes, "test", inputs, outputs, weights)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    return model.SerializeToString()


def scale(factor=2, shape=("rows", "length"), x="x", y="y"):
    """y = factor * x"""
    inputs, outputs = [tensor(x, FLOAT, shape)], [tensor(y, FLOAT, shape)]
    return build([node("Mul", [x, "factor"], [y])], inputs, outputs, factor=np.float32(factor))


def echo(datatype):
    """y = x"""
    x, y = (tensor(name, TYPES[datatype], ("rows", "length")) for name in "xy")
    return build([node("Identity", ["x"], ["y"])], [x], [y])


def arithmetic(optional=False):
    """The sum and the difference of a and b. An optional b is 10 unless it is given."""
    a, b, *outputs = (tensor(name, FLOAT, (2,)) for name in ("a", "b", "sum", "difference"))
    nodes = [node("Add", ["a", "b"], ["sum"]), node("Sub", ["a", "b"], ["difference"])]
    return build(nodes, [a, b], outputs, **({"b": np.float32([10, 10])} if optional else {}))


def lookup(first=0):
    """y = 10 * x for x from `first` to `first` + 9. The runtime refuses an x far from those."""
    nodes = [node("Sub", ["x", "first"], ["index"]), node("Gather", ["table", "index"], ["y"])]
    x, y = tensor("x", INT64, ("rows", 1)), tensor("y", FLOAT, ("rows", 1))
    table = 10 * np.arange(first, first + 10, dtype=np.float32)
    return build(nodes, [x], [y], table=table, first=np.int64(first))


def masked_mean():
    """The mean of the x that the mask keeps, and each x less that mean."""
    nodes = [
        node("Cast", ["mask"], ["keep"], to=FLOAT),
        node("Mul", ["x", "keep"], ["kept"]),
        node("ReduceSum", ["kept", "axes"], ["total"]),
        node("ReduceSum", ["keep", "axes"], ["count"]),
        node("Div", ["total", "count"], ["mean"]),
        node("Sub", ["x", "mean"], ["y"]),
    ]
    shape = ("rows", "length")
    inputs = [tensor("x", FLOAT, shape), tensor("mask", INT64, shape)]
    outputs = [tensor("y", FLOAT, shape), tensor("mean", FLOAT, ("rows", 1))]
    return build(nodes, inputs, outputs, axes=np.int64([1]))


def risk_layers():
    random = np.random.default_rng(0)
    for inputs, outputs in ((128, 512), (512, 256), (256, 1)):
        weights = random.normal(0, (2 / inputs) ** 0.5, (inputs, outputs))
        yield weights.astype(np.float32), random.normal(0, 0.1, outputs).astype(np.float32)


def risk():
    """A perceptron of 128-512-256-1, from `features` to `score`."""
    nodes, constants, names = [], {}, ["features", "first", "second", "score"]
    for i, (weights, bias) in enumerate(risk_layers()):
        constants |= {f"w{i}": weights, f"b{i}": bias}
        nodes.append(node("Gemm", [names[i], f"w{i}", f"b{i}"], [f"z{i}"]))
        nodes.append(node("Relu" if i < 2 else "Sigmoid", [f"z{i}"], [names[i + 1]]))
    features, score = tensor("features", FLOAT, ("rows", 128)), tensor("score", FLOAT, ("rows", 1))
    return build(nodes, [features], [score], **constants)


def risk_score(features):
    for weights, bias in risk_layers():
        logits = features @ weights + bias
        features = np.maximum(logits, 0)
    return 1 / (1 + np.exp(-logits))


def write(path, data):
    """Replaces a file at once, so that no reader sees half of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    part = path.with_name(".part")
    part.write_bytes(data.encode() if isinstance(data, str) else data)
    part.replace(path)
    return path


def add(repository, name, model, config=None):
    """Adds a model, or a dictionary of its versions, and returns its folder."""
    for version, data in (model if isinstance(model, dict) else {1: model}).items():
        write(repository / name / str(version) / "model.onnx", data)
    if config is not None:
        write(repository / name / "config.pbtxt", config)
    return repository / name


def waiting(rows, settings="", preferred=None):
    """A configuration whose requests wait, for longer than any test, until they fill a batch."""
    return f"""
        max_batch_size: {rows}
        instance_group {{ count: 1 }}
        dynamic_batching {{
          preferred_batch_size: {preferred or [rows]}
          max_queue_delay_microseconds: 600000000
          {settings}
        }}
    """


def parameter(key, value):
    return f'parameters {{ key: "{key}" value {{ string_value: "{value}" }} }}\n'
