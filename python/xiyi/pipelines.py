"""Callables with the arguments and results of the Python pipelines that xiyi replaces."""

import os
from collections.abc import Iterable, Sequence
from typing import Any, Literal, overload

from . import _core
from ._arguments import fields_of
from ._pipeline_inputs import Texts, answer_to
from ._waiting import Run
from .analyzer import Analyzer
from .errors import InvalidArgumentError
from .examples import with_examples
from .predictor_pipelines import (
    PIPELINES,
    FeatureExtractionPipeline,
    TextClassificationPipeline,
    TokenClassificationPipeline,
)
from .results import Found
from .task import Schema, Task, _wrapped

_SAME_AS_DEFAULT = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"
_SAME_AS_REX = tuple(f"{owner}/nlp_deberta_rex-uninlu_chinese-base" for owner in ("iic", "damo"))
# Of how those pipelines fetch and feed a model, which xiyi does its own way.
_UNUSED = frozenset(
    ("batch_size", "dtype", "framework", "model_revision", "num_workers", "revision", "torch_dtype")
    + ("truncation", "trust_remote_code", "use_fast", "device_map", "tokenizer")
    + ("token", "use_auth_token", "model_kwargs")
)
# xiyi's own options, which a classifier takes when it is made or when it is called.
_OWN = (
    "examples",
    "nearest",
    "ask_below",
    "save_examples",
    "mask_upstream",
    "conversation",
    "speaker",
)


def _take_own(arguments: dict[str, Any]) -> dict[str, Any]:
    return {name: arguments.pop(name) for name in _OWN if name in arguments}


def _without_unused(arguments: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if name not in _UNUSED}


def _refuse_unknown(arguments: dict[str, Any]) -> None:
    if unknown := _without_unused(arguments):
        raise TypeError(f"unexpected arguments: {', '.join(unknown)}")


class ZeroShotClassificationPipeline:
    """As transformers' "zero-shot-classification". Long texts are read whole."""

    def __init__(
        self,
        analyzer: Analyzer,
        candidate_labels: str | Iterable[str] = (),
        multi_label: bool = False,
        **options: Any,
    ) -> None:
        self._options = with_examples(fields_of(_take_own(options)))
        _refuse_unknown(options)
        self.analyzer, self._labels, self._multi_label = analyzer, candidate_labels, multi_label

    def __call__(
        self,
        sequences: Texts,
        candidate_labels: str | Iterable[str] | None = None,
        *,
        hypothesis_template: str = "{}",
        multi_label: bool | None = None,
        **others: Any,
    ) -> Any:
        """`hypothesis_template` is not used: the model was trained to read labels as they are."""
        options = with_examples(fields_of(self._options | _take_own(others)))
        _refuse_unknown(others)
        candidate_labels = self._labels if candidate_labels is None else candidate_labels
        multi_label = self._multi_label if multi_label is None else multi_label
        if isinstance(candidate_labels, str):
            candidate_labels = filter(None, map(str.strip, candidate_labels.split(",")))
        labels = list(candidate_labels)
        names = list(dict.fromkeys(map(str, labels)))
        # As in transformers, a lone label is judged by itself.
        apart = bool(multi_label) or len(labels) == 1

        def read(text: str, outcome: dict[str, Any]) -> dict[str, Any]:
            found: Sequence[Found] = outcome.pop("results")
            scores = {name: confidence for name, _, _, confidence, _ in found}
            ranked = sorted(labels, key=lambda label: -scores.get(str(label), 0))
            values = [scores.get(str(label), 0.0) for label in ranked]
            if not apart:  # A label may be given twice, and an empty text has no class.
                total = sum(values)
                values = [value / total if total else 1 / len(values) for value in values]
            return {"sequence": text, "labels": ranked, "scores": values, **outcome}

        task = _wrapped(_core.Task.from_plain_classes(names, apart))
        call = self.analyzer._flat_call(task, {"threshold": 0, "top": len(names), **options})
        return answer_to(sequences, Run(call, read, exactly=False).over)


class RexUniNLUPipeline:
    """As ModelScope's "rex-uninlu". docs/models.md says where its answers differ."""

    def __init__(self, analyzer: Analyzer) -> None:
        self.analyzer = analyzer

    def __call__(self, input: Texts, schema: Schema, **others: Any) -> Any:
        _refuse_unknown(others)

        def read(text: str, outcome: dict[str, Any]) -> dict[str, Any]:
            found: Sequence[Found] = outcome["results"]
            paths: list[list[dict[str, Any]]] = []
            for name, start, end, _, parent in found:
                if parent < 0:
                    paths.append([])
                paths[-1].append({"type": name, "span": text[start:end], "offset": [start, end]})
            return {"output": paths}

        call = self.analyzer._flat_call(Task.from_schema(schema), {"rex_compatible": True})
        return answer_to(input, Run(call, read, exactly=False).over)


@overload
def pipeline(
    task: Literal["zero-shot-classification"],
    model: str | os.PathLike[str] | None = None,
    **settings: Any,
) -> ZeroShotClassificationPipeline: ...
@overload
def pipeline(
    task: Literal["rex-uninlu"], model: str | os.PathLike[str] | None = None, **settings: Any
) -> RexUniNLUPipeline: ...
@overload
def pipeline(
    task: Literal["text-classification", "sentiment-analysis"],
    model: str | os.PathLike[str] | None = None,
    **settings: Any,
) -> TextClassificationPipeline: ...
@overload
def pipeline(
    task: Literal["token-classification", "ner"],
    model: str | os.PathLike[str] | None = None,
    **settings: Any,
) -> TokenClassificationPipeline: ...
@overload
def pipeline(
    task: Literal["feature-extraction"],
    model: str | os.PathLike[str] | None = None,
    **settings: Any,
) -> FeatureExtractionPipeline: ...
def pipeline(task: str, model: str | os.PathLike[str] | None = None, **settings: Any) -> object:
    """In place of transformers' or ModelScope's `pipeline`. It takes xiyi's settings too."""
    if isinstance(device := settings.get("device"), int):
        settings["device"] = "cpu" if device < 0 else f"cuda:{device}"
    elif device is not None:
        settings["device"] = str(device).replace("gpu", "cuda")
    if task in PIPELINES:
        return PIPELINES[task]._load(model, settings)
    settings = _without_unused(settings)
    if task == "zero-shot-classification":
        model = "default" if model == _SAME_AS_DEFAULT else model
        settings.pop("hypothesis_template", None)
        defaults = settings.pop("candidate_labels", ()), settings.pop("multi_label", False)
        options = _take_own(settings)
        return ZeroShotClassificationPipeline(Analyzer(model, **settings), *defaults, **options)
    if task == "rex-uninlu":
        model = "rex" if model is None or model in _SAME_AS_REX else model
        return RexUniNLUPipeline(Analyzer(model, **settings))
    tasks = ", ".join(["zero-shot-classification", "rex-uninlu", *PIPELINES])
    raise InvalidArgumentError(f'there is no pipeline "{task}"; there are {tasks}')
