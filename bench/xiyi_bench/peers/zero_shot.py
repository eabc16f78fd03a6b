"""The transformers pipeline, behind xiyi's /v1/classify."""

import asyncio
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import torch
from fastapi import FastAPI
from transformers import pipeline


@dataclass
class Request:
    text: str
    labels: list[str]


@dataclass
class Result:
    type: str
    confidence: float


@dataclass
class Reply:
    text: str
    results: list[Result]


def create() -> FastAPI:
    model = pipeline("zero-shot-classification", os.environ["PEER_MODEL"], dtype=torch.float32)
    template = os.environ["PEER_TEMPLATE"]
    # One request fills the cores. Several at once would only delay each other.
    worker = ThreadPoolExecutor(
        1, initializer=torch.set_num_threads, initargs=(int(os.environ["PEER_THREADS"]),)
    )

    def compute(request: Request) -> Reply:
        labels = request.labels
        found = model(request.text, labels, hypothesis_template=template, batch_size=len(labels))
        return Reply(request.text, [Result(found["labels"][0], found["scores"][0])])

    async def classify(request: Request) -> Reply:
        return await asyncio.wrap_future(worker.submit(compute, request))

    application = FastAPI()
    application.add_api_route("/v1/classify", classify, methods=["POST"])
    return application
