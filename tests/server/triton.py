"""The stock tritonclient, with one face for both protocols, and bare KServe requests."""

from contextlib import contextmanager

import grpc
import numpy as np
import pytest
import tritonclient.grpc
import tritonclient.http
from tritonclient.grpc import service_pb2, service_pb2_grpc
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

from .serving import PATIENCE

PENDING = "nv_inference_pending_request_count"
GRPC_CODES = {
    400: "INVALID_ARGUMENT",
    401: "UNAUTHENTICATED",
    404: "NOT_FOUND",
    501: "UNIMPLEMENTED",
    503: "UNAVAILABLE",
    504: "DEADLINE_EXCEEDED",
}

both_protocols = pytest.mark.parametrize("protocol", ["http", "grpc"])
every_encoding = pytest.mark.parametrize("protocol", ["http", "json", "grpc"])


def with_numbers(value):
    """Protobuf's JSON quotes its 64-bit integers."""
    if isinstance(value, dict):
        return {key: with_numbers(item) for key, item in value.items()}
    if isinstance(value, list):
        return [with_numbers(item) for item in value]
    return int(value) if isinstance(value, str) and value.lstrip("-").isdigit() else value


class Client:
    """`protocol` is "http", with binary tensors, "json" or "grpc". `stock` is what it wraps."""

    def __init__(self, server, protocol="http"):
        self.grpc = protocol == "grpc"
        self.module = tritonclient.grpc if self.grpc else tritonclient.http
        address = server.grpc_address if self.grpc else server.address
        self.stock = self.module.InferenceServerClient(address)
        self._encoding = {"binary_data": False} if protocol == "json" else {}

    def inputs(self, arrays):
        return [
            self.module.InferInput(
                name, list(array.shape), np_to_triton_dtype(array.dtype)
            ).set_data_from_numpy(array, **self._encoding)
            for name, array in arrays.items()
        ]

    def infer(self, model, arrays, outputs=(), class_count=0, **options):
        """Returns the stock client's result."""
        wanted = [
            self.module.InferRequestedOutput(name, class_count=class_count, **self._encoding)
            for name in outputs
        ]
        if self.grpc:
            options = {"client_timeout": PATIENCE, **options}
        return self.stock.infer(model, self.inputs(arrays), outputs=wanted or None, **options)

    def run(self, model, x, output="y", **options):
        """One output, for an input `x` or a dictionary of inputs."""
        arrays = x if isinstance(x, dict) else {"x": x}
        return self.infer(model, arrays, [output], **options).as_numpy(output)

    def get(self, what, *arguments):
        """What the stock `get_WHAT` gives, alike for both protocols. gRPC leaves out zeros."""
        options = {"as_json": True} if self.grpc else {}
        return with_numbers(getattr(self.stock, f"get_{what}")(*arguments, **options))

    def config(self, model):
        config = self.get("model_config", model)
        return config["config"] if self.grpc else config

    def statistics(self, model):
        (entry,) = self.get("inference_statistics", model)["model_stats"]
        return entry

    def batches(self, model):
        """How many batches of each size have run."""
        entries = self.statistics(model).get("batch_stats", [])
        return {entry["batch_size"]: entry["compute_infer"]["count"] for entry in entries}

    def index(self):
        index = self.get("model_repository_index")
        return index.get("models", []) if self.grpc else index

    def ready(self):
        """The names and versions that are served."""
        return {(e["name"], e["version"]) for e in self.index() if e.get("state") == "READY"}

    @contextmanager
    def refused(self, *statuses, cause=""):
        """Expects one of these HTTP statuses, or its gRPC code."""
        with pytest.raises(InferenceServerException) as caught:
            yield
        expected = [f"StatusCode.{GRPC_CODES[s]}" if self.grpc else str(s) for s in statuses]
        assert caught.value.status() in expected, caught.value
        assert caught.value.message() and cause in caught.value.message()


def json_request(x, **parameters):
    """A body for `infer`, for an input `x` or a dictionary of inputs."""
    inputs = [
        {
            "name": name,
            "shape": a.shape,
            "datatype": np_to_triton_dtype(a.dtype),
            "data": a.tolist(),
        }
        for name, a in (x if isinstance(x, dict) else {"x": x}).items()
    ]
    return {"inputs": inputs, "parameters": parameters}


def json_output(reply, name="y"):
    (output,) = [output for output in reply.json()["outputs"] if output["name"] == name]
    return np.array(output["data"], float).reshape(output["shape"])


def grpc_request(model, x, name="x"):
    tensor = {"name": name, "shape": x.shape, "datatype": np_to_triton_dtype(x.dtype)}
    return service_pb2.ModelInferRequest(
        model_name=model, inputs=[tensor], raw_input_contents=[x.tobytes()]
    )


def grpc_output(response):
    return np.frombuffer(response.raw_output_contents[0], np.float32).reshape(
        response.outputs[0].shape
    )


def grpc_stub(server):
    return service_pb2_grpc.GRPCInferenceServiceStub(grpc.insecure_channel(server.grpc_address))


def enqueue(server, model, *inputs, **parameters):
    """Leaves requests waiting in this order, and returns their connections."""
    connections = []
    for x in inputs:
        before = server.metric(PENDING, model=model)
        connections.append(server.begin(f"/v2/models/{model}/infer", json_request(x, **parameters)))
        server.wait_for_metric(before + 1, PENDING, model=model)
    return connections


def rows(count, length=2, first=0):
    """Floats that all differ."""
    return np.arange(first, first + count * length, dtype=np.float32).reshape(count, length)


def strings(*items):
    return np.array([item.encode() for item in items], dtype=object)
