"""transformers' pipelines for a fine-tuned model, over a Predictor."""

import math
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar, Self

from ._arguments import Pair, check_count, only
from ._methods import Fields
from ._pipeline_inputs import Texts, answer_to
from ._predicting import Job, Predicted, Read
from ._sentences import read_states, tensor_of
from .errors import InvalidArgumentError
from .predictor import Predictor, PredictorSettings
from .results import Found

# Of how transformers feeds a model. None of them changes an answer.
_FEEDING = frozenset(("batch_size", "num_workers", "padding"))
# Of how it loads one: the values that ask for what xiyi does anyway, and else what to do instead.
_LOADING: dict[str, tuple[Sequence[object], str]] = {
    "framework": (["pt"], "xiyi reads PyTorch's weights"),
    "use_fast": ([True, False], ""),
    "trust_remote_code": ([True, False], ""),
    "revision": (["main"], "download that revision, and give its folder as the model"),
    "token": ([True], "set HF_TOKEN"),
    "device_map": (["auto", "cpu"], "give device="),
    "model_kwargs": ([{}], "give a Predictor's settings"),
    **dict.fromkeys(("dtype", "torch_dtype"), (["auto"], 'give precision="int8" or "fp32"')),
}


def _refuse(name: str, value: object, instead: str) -> InvalidArgumentError:
    return InvalidArgumentError(f"xiyi cannot honour {name}={value!r}: {instead}")


class _PredictorPipeline(ABC):
    """Its own arguments are its calls' defaults."""

    _JOB: ClassVar[Job]
    _DEFAULT_MODEL: ClassVar[str]  # The same as transformers'.
    _ARGUMENTS: ClassVar[frozenset[str]]

    def __init__(self, predictor: Predictor, **defaults: Any) -> None:
        self.predictor, self._defaults = predictor, defaults
        self._answer([], {})  # Raises if the model or the defaults do not fit.

    @classmethod
    def _load(cls, model: str | os.PathLike[str] | None, arguments: dict[str, Any]) -> Self:
        model = model or cls._DEFAULT_MODEL
        if not isinstance(model, str | os.PathLike):
            raise InvalidArgumentError(
                f"model must be a name or a folder, not a {type(model).__name__}; "
                "save_pretrained() writes one"
            )
        if str(arguments.pop("tokenizer", None) or model) != str(model):
            raise InvalidArgumentError("xiyi reads the model's own tokenizer, so leave that out")
        for name, (fitting, instead) in _LOADING.items():
            if (value := arguments.pop(name, None)) is not None and value not in fitting:
                raise _refuse(name, "…" if name == "token" else value, instead)
        own = arguments.keys() & {*PredictorSettings.__optional_keys__, "on_progress"}
        settings = {name: arguments.pop(name) for name in own}
        cls._check_names(arguments)  # Before a download.
        return cls(Predictor(model, **settings), **arguments)

    @classmethod
    def _check_names(cls, arguments: Mapping[str, Any]) -> None:
        if unknown := arguments.keys() - cls._ARGUMENTS - _FEEDING:
            raise TypeError(f"unexpected arguments: {', '.join(sorted(unknown))}")

    @abstractmethod
    def _plan(self, arguments: Mapping[str, Any]) -> tuple[Fields, Read[Any]]:
        """The engine's options, and what shapes each text's answer."""

    def _item(self, given: Any) -> Any:
        return given

    def _answer(self, inputs: Any, given: Mapping[str, Any]) -> Any:
        self._check_names(arguments := {**self._defaults, **given})
        fields, read = self._plan(arguments)

        def run(items: Iterable[Any]) -> Iterable[Any]:
            return self.predictor._predict_or_warn(self._JOB, read, map(self._item, items), fields)

        return only(run([inputs])) if isinstance(inputs, Mapping) else answer_to(inputs, run)

    def _length_fields(self, arguments: Mapping[str, Any]) -> Fields:
        most, truncation = self.predictor.info.max_tokens, arguments.get("truncation")
        if (length := arguments.get("max_length")) is not None and length != most:
            raise _refuse("max_length", length, f"this model's is always {most}")
        if truncation not in (None, True, False, "longest_first", "do_not_truncate"):
            raise _refuse("truncation", truncation, "give True or False")
        return {"truncate": False} if truncation in (False, "do_not_truncate") else {}


def _sigmoid(logits: Sequence[float]) -> list[float]:
    return [math.exp(min(logit, 0)) / (1 + math.exp(-abs(logit))) for logit in logits]


def _softmax(logits: Sequence[float]) -> list[float]:
    most = max(logits, default=0)
    powers = [math.exp(logit - most) for logit in logits]
    total = sum(powers)
    return [power / total for power in powers]


_FUNCTIONS: dict[str, Callable[[Sequence[float]], list[float]]] = {
    "sigmoid": _sigmoid,
    "softmax": _softmax,
    "none": list,
}


class TextClassificationPipeline(_PredictorPipeline):
    """As transformers' "text-classification". A long text is read whole, in windows."""

    _JOB = Job.CLASSIFY
    _DEFAULT_MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    _ARGUMENTS = frozenset(("top_k", "function_to_apply", "truncation", "max_length"))

    def __call__(
        self, inputs: Texts | Mapping[str, str] | Iterable[Mapping[str, str]], **arguments: Any
    ) -> Any:
        """A text gives {"label", "score"}, or with `top_k` a list of them. `top_k=None` is all."""
        answer = self._answer(inputs, arguments)
        return [answer] if isinstance(inputs, str) and "top_k" not in arguments else answer

    def _item(self, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        if "text" not in given or given.keys() - {"text", "text_pair"}:
            return InvalidArgumentError(f'a pair has "text" and "text_pair", not {list(given)}')
        pair = given.get("text_pair")
        return given["text"] if pair is None else Pair(given["text"], pair)

    def _plan(self, arguments: Mapping[str, Any]) -> tuple[Fields, Read[Any]]:
        check_count("top_k", top := arguments.get("top_k", 1))
        chosen = arguments.get("function_to_apply") or "default"
        name = str(getattr(chosen, "value", chosen)).lower()
        if name != "default" and name not in _FUNCTIONS:
            raise _refuse("function_to_apply", chosen, f"give one of {list(_FUNCTIONS)}")
        info = self.predictor.info
        raw = name not in ("default", info.scoring)
        function = _FUNCTIONS[name if raw else "none"]

        def read(_text: str, predicted: Predicted) -> Any:
            found: Sequence[Found] = predicted[0]
            scores = function([confidence for _, _, _, confidence, _ in found])
            best = [{"label": one[0], "score": s} for one, s in zip(found, scores, strict=True)]
            return best[:top] if "top_k" in arguments else best[0]

        fields = {"threshold": 0, "top": len(info.labels), "raw_scores": raw}
        return fields | self._length_fields(arguments), read


class TokenClassificationPipeline(_PredictorPipeline):
    """As transformers' "token-classification" with `aggregation_strategy="first"`. A long text is
    read whole, in windows.
    """

    _JOB = Job.EXTRACT
    _DEFAULT_MODEL = "dbmdz/bert-large-cased-finetuned-conll03-english"
    _ARGUMENTS = frozenset(("aggregation_strategy", "ignore_labels", "stride"))

    def __call__(self, inputs: Texts, **arguments: Any) -> Any:
        """A text gives a list of {"entity_group", "score", "word", "start", "end"}."""
        return self._answer(inputs, arguments)

    def _plan(self, arguments: Mapping[str, Any]) -> tuple[Fields, Read[Any]]:
        strategy = arguments.get("aggregation_strategy") or "first"
        if str(getattr(strategy, "value", strategy)).lower() != "first":
            raise _refuse("aggregation_strategy", strategy, 'it joins whole words, as "first" does')
        if (stride := arguments.get("stride")) is not None:
            raise _refuse("stride", stride, "leave it out, since long texts are always read whole")
        ignored = arguments.get("ignore_labels")
        if "O" not in (ignored := ["O"] if ignored is None else list(ignored)):
            raise _refuse("ignore_labels", ignored, 'it finds only entities, so include "O"')

        def read(text: str, predicted: Predicted) -> Any:
            found: Sequence[Found] = predicted[0]
            return [
                {"entity_group": name, "score": score, "word": text[a:b], "start": a, "end": b}
                for name, a, b, score, _ in found
                if name not in ignored
            ]

        return {}, read


class FeatureExtractionPipeline(_PredictorPipeline):
    """As transformers' "feature-extraction": each token's last state, without any prompt."""

    _JOB = Job.EMBED
    _DEFAULT_MODEL = "distilbert/distilbert-base-cased"
    _ARGUMENTS = frozenset(("return_tensors", "truncation", "tokenize_kwargs"))

    def __call__(self, inputs: Texts, **arguments: Any) -> Any:
        """A text gives nested lists, or a tensor, of the shape [1, tokens, width]."""
        return self._answer(inputs, arguments)

    def _plan(self, arguments: Mapping[str, Any]) -> tuple[Fields, Read[Any]]:
        tokenizing = arguments.get("tokenize_kwargs") or {}
        if tokenizing.keys() - {"truncation", "max_length"}:
            raise _refuse("tokenize_kwargs", tokenizing, "it takes truncation and max_length")

        def read(text: str, predicted: Predicted) -> Any:
            states = read_states(text, predicted)[None]
            tensors = arguments.get("return_tensors")
            return tensor_of(states, "return_tensors") if tensors else states.tolist()

        length = self._length_fields({**arguments, **tokenizing})
        return {"token_states": True, "prompt": ""} | length, read


PIPELINES: dict[str, type[_PredictorPipeline]] = {
    "text-classification": TextClassificationPipeline,
    "sentiment-analysis": TextClassificationPipeline,
    "token-classification": TokenClassificationPipeline,
    "ner": TokenClassificationPipeline,
    "feature-extraction": FeatureExtractionPipeline,
}
