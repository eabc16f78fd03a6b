"""An ONNX model with one input and one output, behind KServe's JSON."""

import os
from dataclasses import dataclass

import numpy
import onnxruntime
from fastapi import FastAPI


@dataclass
class Tensor:
    name: str
    datatype: str
    shape: list[int]
    data: list[float]


@dataclass
class Request:
    inputs: list[Tensor]


@dataclass
class Reply:
    model_name: str
    outputs: list[Tensor]


def create() -> FastAPI:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(
        os.environ["PEER_MODEL"], options, ["CPUExecutionProvider"]
    )
    output = session.get_outputs()[0].name

    # On the event loop: handing so short a job to a thread would cost more than it does.
    async def infer(request: Request) -> Reply:
        feed = {x.name: numpy.array(x.data, numpy.float32).reshape(x.shape) for x in request.inputs}
        values = session.run([output], feed)[0]
        return Reply("risk", [Tensor(output, "FP32", list(values.shape), values.ravel().tolist())])

    application = FastAPI()
    application.add_api_route("/v2/models/risk/infer", infer, methods=["POST"])
    return application
