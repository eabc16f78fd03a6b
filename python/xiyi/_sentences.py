"""A Predictor's methods that have the arguments and results of sentence-transformers'."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from types import MappingProxyType
from typing import Any, Literal

from ._arguments import all_of, check_count, many, only
from ._engine import ProgressLine
from ._methods import Fields
from ._predicting import Job, Predicted, Predicting
from .errors import Error, InvalidArgumentError
from .retrieval import Floats, floats_in

# sentence-transformers gives every model these, and they are empty unless its files fill them.
_USUAL_PROMPTS = ("query", "document")


def tensor_of(floats: Floats, argument: str) -> Any:
    try:
        import torch
    except ImportError:
        raise InvalidArgumentError(f"{argument} needs torch, which is not installed") from None
    return torch.from_numpy(floats)


def read_states(_text: str, predicted: Predicted) -> Floats:
    """A row for each token."""
    return floats_in(predicted[0]).reshape(predicted[1], -1)


def _normalized(rows: Floats) -> Floats:
    import numpy

    lengths = numpy.linalg.norm(rows, axis=-1, keepdims=True)
    normalized: Floats = rows / lengths.clip(1e-12)
    return normalized


def _matrix(embeddings: Any) -> Floats:
    import numpy

    if hasattr(embeddings, "detach"):
        embeddings = embeddings.detach().float().cpu()
    return numpy.atleast_2d(numpy.asarray(embeddings, numpy.float32))


def _with_progress(outcomes: Iterable[Any], total: int) -> Iterator[Any]:
    show = ProgressLine()
    for done, outcome in enumerate(outcomes, 1):
        show("encoding", done, total)
        yield outcome


class SentenceMethods(Predicting):
    # These cannot be set, so that a program that sets one is told, and is not silently ignored.
    @property
    def max_seq_length(self) -> int:
        return self.info.max_tokens

    @property
    def prompts(self) -> Mapping[str, str]:
        return MappingProxyType(self.info.prompts)

    @property
    def default_prompt_name(self) -> str | None:
        return self.info.default_prompt_name

    @property
    def similarity_fn_name(self) -> str:
        return self.info.similarity or "cosine"

    @property
    def truncate_dim(self) -> None:
        """Give it to `encode`."""

    def get_embedding_dimension(self) -> int | None:
        """None unless the model is an embedder."""
        return self.info.dimensions

    get_sentence_embedding_dimension = get_embedding_dimension

    def encode(
        self,
        inputs: str | Iterable[str] | None = None,
        prompt_name: str | None = None,
        prompt: str | None = None,
        batch_size: int = 32,
        show_progress_bar: bool | None = None,
        output_value: Literal["sentence_embedding", "token_embeddings"] = "sentence_embedding",
        precision: Literal["float32"] | None = "float32",
        convert_to_numpy: bool = True,
        convert_to_tensor: bool = False,
        device: object = None,
        normalize_embeddings: bool = False,
        truncate_dim: int | None = None,
        *,
        sentences: str | Iterable[str] | None = None,
    ) -> Any:
        """A float32 vector for a string, and for a list a matrix with a row for each.

        `sentences` is another name for `inputs`. No `batch_size` changes an answer, and xiyi forms
        its own batches. A text that is too long is cut, with a TruncationWarning.
        """
        import numpy

        given: Any = sentences if inputs is None else inputs
        if (inputs is None) == (sentences is None):
            raise InvalidArgumentError("encode takes a text or a list of texts, once")
        check_count("batch_size", batch_size)
        check_count("truncate_dim", truncate_dim)
        self._check_output(output_value, precision, device)
        single = isinstance(given, str | bytes) or not isinstance(given, Iterable)
        texts = [given] if single else list(many(given))
        fields = self._prompt_fields(prompt_name, prompt)

        def gathered(outcomes: Iterable[Floats | Error]) -> list[Floats]:
            shown = _with_progress(outcomes, len(texts)) if show_progress_bar else outcomes
            return [only(shown)] if single else all_of(shown)

        if output_value == "token_embeddings":
            if normalize_embeddings or truncate_dim:
                raise InvalidArgumentError(
                    "normalize_embeddings and truncate_dim do not apply to token_embeddings"
                )
            fields["token_states"] = True
            states = gathered(self._predict_or_warn(Job.EMBED, read_states, texts, fields))
            if convert_to_tensor or not convert_to_numpy:
                states = [tensor_of(one, "a tensor for a result") for one in states]
            return states[0] if single else states

        # Each vector goes straight to its row, so that the whole is never held twice. The engine's
        # own `dimensions` would normalise again, which sentence-transformers does only if asked.
        whole = self.info.dimensions or 0
        width = min(whole, truncate_dim or whole)
        matrix = numpy.empty((len(texts), width), numpy.float32)
        outcomes = self._predict_or_warn(Job.EMBED, lambda _, made: made[0], texts, fields)

        def rows() -> Iterator[Floats | Error]:
            for outcome, row in zip(outcomes, matrix, strict=True):
                if not isinstance(outcome, Error):
                    vector = floats_in(outcome)[:width]
                    row[:] = _normalized(vector) if normalize_embeddings else vector
                yield outcome if isinstance(outcome, Error) else row

        gathered(rows())
        floats = matrix[0] if single else matrix
        if convert_to_tensor:
            return tensor_of(floats, "convert_to_tensor")
        if convert_to_numpy:
            return floats
        tensor = tensor_of(floats, "convert_to_numpy=False")
        return tensor if single else list(tensor)

    def encode_query(
        self,
        inputs: str | Iterable[str] | None = None,
        prompt_name: str | None = None,
        prompt: str | None = None,
        *arguments: Any,
        **keywords: Any,
    ) -> Any:
        """As `encode`, by default with the model's prompt "query"."""
        if prompt_name is None and prompt is None:
            prompt_name = "query"
        return self.encode(inputs, prompt_name, prompt, *arguments, **keywords)

    def encode_document(
        self,
        inputs: str | Iterable[str] | None = None,
        prompt_name: str | None = None,
        prompt: str | None = None,
        *arguments: Any,
        **keywords: Any,
    ) -> Any:
        """As `encode`, by default with the model's prompt "document", "passage" or "corpus"."""
        if prompt_name is None and prompt is None:
            names = filter(self.info.prompts.get, ("document", "passage", "corpus"))
            prompt_name = next(names, "document")
        return self.encode(inputs, prompt_name, prompt, *arguments, **keywords)

    def similarity(self, embeddings1: Any, embeddings2: Any) -> Any:
        """A matrix with a row for each of the first and a column for each of the second, by the
        model's own measure. A distance is negated. Tensors give a tensor, and others an array.
        """
        import numpy

        first, second = _matrix(embeddings1), _matrix(embeddings2)
        if first.ndim != 2 or first.shape[1:] != second.shape[1:]:
            raise InvalidArgumentError(
                f"embeddings of the shapes {first.shape} and {second.shape} cannot be compared"
            )
        measure = self.similarity_fn_name
        if measure == "cosine":
            scores = _normalized(first) @ _normalized(second).T
        elif measure == "dot":
            scores = first @ second.T
        elif measure in ("manhattan", "euclidean"):
            scores = numpy.empty((len(first), len(second)), numpy.float32)
            for row, one in zip(scores, first, strict=True):
                row[:] = -numpy.linalg.norm(second - one, 1 if measure == "manhattan" else 2, 1)
        else:
            raise InvalidArgumentError(
                f'xiyi lacks the model\'s measure of similarity, "{measure}"'
            )
        tensors = hasattr(embeddings1, "detach") or hasattr(embeddings2, "detach")
        return tensor_of(scores, "a tensor") if tensors else scores

    def _check_output(self, output_value: object, precision: object, device: object) -> None:
        if output_value not in ("sentence_embedding", "token_embeddings"):
            raise InvalidArgumentError(
                f"output_value must be sentence_embedding or token_embeddings, not {output_value}"
            )
        if precision not in ("float32", None):
            raise InvalidArgumentError(
                f"embeddings are float32, not {precision}; quantise them afterwards"
            )
        if device is not None and str(device) != (self._settings.get("device") or "cpu"):
            raise InvalidArgumentError(
                f"a call cannot move the model to {device}; give device= to the Predictor"
            )

    def _prompt_fields(self, name: str | None, prompt: str | None) -> Fields:
        if name is None:
            return {} if prompt is None else {"prompt": prompt}
        if prompt is not None:
            raise InvalidArgumentError("give prompt or prompt_name, not both")
        empty = name in _USUAL_PROMPTS and name not in self.info.prompts
        return {"prompt": ""} if empty else {"prompt_name": name}
