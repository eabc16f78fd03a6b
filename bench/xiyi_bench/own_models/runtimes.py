"""The tagger in ONNX Runtime and OpenVINO, in each of their settings.

They get token ids, with no padding and no mask, and give logits. So unlike xiyi they are not timed
tokenising, or joining tags into entities.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import openvino
import torch
from numpy.typing import NDArray
from onnxruntime.quantization import QuantType, quantize_dynamic
from onnxruntime.transformers.optimizer import optimize_model
from torch import Tensor
from transformers import AutoConfig, AutoModelForTokenClassification

from .. import exports
from ..passes import HELD_BACK, openvino_floats
from ..setting import Setting
from .texts import TAGGER, folder_of, tokenizer

REFERENCE = "ONNX Runtime fp32"
DYNAMIC = "ONNX Runtime dynamic int8"
OPENVINO = "OpenVINO"
CALIBRATION_SENTENCES = 64
# The strengths of SmoothQuant: its paper's for most models, and NNCF's default.
SMOOTHING = (0.5, 0.95)

# From the ids of a batch of one text to its logits.
Runtime = Callable[[NDArray[np.int64]], NDArray[np.float32]]
# Makes one for texts of this many tokens, or with None for any.
Loader = Callable[[int | None], Runtime]


class Tagger(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        # ONNX Runtime's optimiser knows only this form of attention.
        self.model = AutoModelForTokenClassification.from_pretrained(
            folder_of(TAGGER), dtype=torch.float32, attn_implementation="eager"
        )

    def forward(self, input_ids: Tensor) -> Tensor:
        logits: Tensor = self.model(input_ids).logits
        return logits


def exported() -> Path:
    def write(path: Path) -> None:
        torch.onnx.export(
            Tagger().eval(),
            (torch.ones(1, 8, dtype=torch.long),),
            path,
            input_names=["input_ids"],
            output_names=["logits"],
            dynamic_axes={name: {0: "rows", 1: "tokens"} for name in ("input_ids", "logits")},
            opset_version=17,
            dynamo=False,
        )

    return exports.kept("tagger.onnx", write)


def fused() -> Path:
    """With ONNX Runtime's own operators for BERT's attention, norms and GELU."""

    def write(path: Path) -> None:
        config = AutoConfig.from_pretrained(folder_of(TAGGER))
        model = optimize_model(
            str(exported()), "bert", config.num_attention_heads, config.hidden_size
        )
        if model.get_fused_operator_statistics()["Attention"] != config.num_hidden_layers:
            raise RuntimeError("ONNX Runtime's optimiser no longer fuses the export's attention")
        model.save_model_to_file(str(path))

    return exports.kept("tagger-fused.onnx", write)


def dynamic(name: str, **options: bool) -> Path:
    def write(path: Path) -> None:
        quantize_dynamic(
            fused(),
            path,
            ["MatMul", "Attention"],
            weight_type=QuantType.QInt8,
            # Shapes cannot be inferred through the fused operators.
            extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
            **options,
        )

    return exports.kept(f"tagger-{name}.onnx", write)


def loaders(setting: Setting) -> dict[str, Loader]:
    def in_onnxruntime(path: Path, _tokens: int | None) -> Runtime:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = setting.threads
        session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        return lambda ids: session.run(None, {"input_ids": ids})[0]

    def in_openvino(path: Path, tokens: int | None, **options: object) -> Runtime:
        core = openvino.Core()
        model = core.read_model(path)
        model.reshape([1, tokens or -1])  # It is faster for a shape that it knows.
        options |= {"PERFORMANCE_HINT": "LATENCY", "INFERENCE_NUM_THREADS": setting.threads}
        request = core.compile_model(model, "CPU", options).create_infer_request()
        return lambda ids: request.infer(ids, share_inputs=True)[0]

    sentences = setting.samples.calibration[:CALIBRATION_SENTENCES]
    calibration = [torch.tensor([tokenizer().encode(text)]) for text in sentences]
    # Without VNNI, its products can overflow unless the weights have 7 bits.
    careful = dynamic("channels", per_channel=True, reduce_range=True)
    found: dict[str, Loader] = {
        REFERENCE: partial(in_onnxruntime, fused()),
        DYNAMIC: partial(in_onnxruntime, dynamic("dynamic")),
        f"{DYNAMIC}, 7 bits by channel": partial(in_onnxruntime, careful),
    }
    for floats, hint in openvino_floats().items():
        load = partial(in_openvino, INFERENCE_PRECISION_HINT=hint)
        found[f"{OPENVINO} {floats}"] = partial(load, exported())
        for strength in SMOOTHING:
            static = exports.openvino_static(exported(), calibration, strength)
            found[f"{OPENVINO} static int8, smoothed {strength}, {floats}"] = partial(load, static)
        if not HELD_BACK:
            found[f"{OPENVINO} int8 groups, {floats}"] = partial(
                load, exports.openvino_weights(exported()), DYNAMIC_QUANTIZATION_GROUP_SIZE=128
            )
    return found
