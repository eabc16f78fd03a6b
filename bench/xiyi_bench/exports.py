"""The default model in each peer's format, made once.

Lengths are fixed, so that the peers can fold the relative positions into constants. The input is
a text's embeddings: looking them up is left out of the peers' time.
"""

import zlib
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import nncf
import onnx
import onnxruntime
import openvino
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from torch import Tensor
from transformers import AutoModelForSequenceClassification

from .setting import WORK


class Classifier(torch.nn.Module):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.model = AutoModelForSequenceClassification.from_pretrained(folder, dtype=torch.float32)

    def embed(self, ids: Sequence[int]) -> Tensor:
        rows: Tensor = self.model.get_input_embeddings()(torch.tensor([ids]))
        return rows.detach()

    def forward(self, embeddings: Tensor) -> Tensor:
        logits: Tensor = self.model(inputs_embeds=embeddings).logits
        return logits


@cache
def classifier(folder: Path) -> Classifier:
    return Classifier(folder).eval()


def kept(name: str, write: Callable[[Path], Any]) -> Path:
    path = WORK / name
    done = path.with_name(f"{name}.done")
    if not done.exists():
        write(path)
        done.touch()
    return path


def onnx_fp32(model: Classifier, tokens: int) -> Path:
    def write(path: Path) -> None:
        traced = path.with_suffix(".traced")
        torch.onnx.export(model, (model.embed([1] * tokens),), traced, dynamo=False)
        # Folded before anything is quantised. This level keeps to standard operators.
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = str(path)
        onnxruntime.InferenceSession(traced, options, ["CPUExecutionProvider"])
        traced.unlink()

    return kept(f"{tokens}-fp32.onnx", write)


def onnx_dynamic(source: Path) -> Path:
    """With one scale a matrix. With one a channel, the position products must stay in slow fp32."""

    def write(path: Path) -> None:
        quantize_dynamic(source, path, ["MatMul"], weight_type=QuantType.QInt8)

    return kept(f"{source.stem}-dynamic.onnx", write)


def onnx_blocks(source: Path) -> Path:
    """At accuracy level 4 the products are in int8, with scales for each block of 128."""

    def write(path: Path) -> None:
        quantizer = MatMulNBitsQuantizer(
            onnx.load(source), bits=8, block_size=128, is_symmetric=True, accuracy_level=4
        )
        quantizer.process()
        onnx.save(quantizer.model.model, path)

    return kept(f"{source.stem}-blocks.onnx", write)


def openvino_weights(source: Path) -> Path:
    """OpenVINO then quantises the activations by groups, as it runs."""

    def write(path: Path) -> None:
        model = nncf.compress_weights(openvino.Core().read_model(source))
        openvino.save_model(model, path, compress_to_fp16=False)

    return kept(f"{source.stem}-weights.xml", write)


def openvino_static(source: Path, calibration: list[Tensor], strength: float) -> Path:
    """With SmoothQuant at `strength`."""

    def write(path: Path) -> None:
        smoothing = nncf.AdvancedSmoothQuantParameters(matmul=strength)
        model = nncf.quantize(
            openvino.Core().read_model(source),
            nncf.Dataset([rows.numpy() for rows in calibration]),
            subset_size=len(calibration),
            model_type=nncf.ModelType.TRANSFORMER,
            advanced_parameters=nncf.AdvancedQuantizationParameters(smooth_quant_alphas=smoothing),
        )
        openvino.save_model(model, path, compress_to_fp16=False)

    digest = zlib.crc32(torch.cat(calibration, 1).numpy().tobytes())
    return kept(f"{source.stem}-static-{strength}-{digest:08x}.xml", write)
