"""What analysis and translation give back, and what a model says of itself."""

import html
import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from decimal import Decimal
from typing import Any, Literal, Self, overload

# type, start, end, confidence, the index of an earlier one or -1
Found = tuple[str, int, int, float, int]


class WrittenFloat(float):
    """A number of a server's JSON that keeps its digits, in case it is an amount."""

    written: str

    def __new__(cls, written: str) -> Self:
        number = super().__new__(cls, written)
        number.written = written
        return number


def _exact(value: Any) -> str | Decimal | None:
    if value is None or isinstance(value, str):
        return value
    return Decimal(getattr(value, "written", value))


def _as_json(value: object) -> object:
    if not isinstance(value, Decimal):
        return value
    return int(value) if value == int(value) else float(value)


@dataclass(frozen=True, slots=True)
class Result:
    """A span, for which `source[start:end] == text`, or a class, which has none of those.

    A typed label's span may have a `value`: a Decimal for an amount or a number, and otherwise a
    str, such as an ISO date. A range also has `value_end`. In a conversation, `speaker` and `time`
    are those of its turn.
    """

    type: str
    confidence: float
    text: str | None = None
    start: int | None = None
    end: int | None = None
    children: tuple["Result", ...] = ()
    value: str | Decimal | None = None
    value_end: str | Decimal | None = None
    currency: str | None = None
    speaker: str | None = None
    time: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """As `json.loads` reads what the command and the server print, so without a Decimal."""
        entry = {
            "type": self.type,
            "text": self.text,
            "confidence": self.confidence,
            "start": self.start,
            "end": self.end,
            "value": _as_json(self.value),
            "value_end": _as_json(self.value_end),
            "currency": self.currency,
            "speaker": self.speaker,
            "time": self.time,
            "children": [child.to_dict() for child in self.children] or None,
        }
        return {key: value for key, value in entry.items() if value is not None}

    def __repr__(self) -> str:
        shown = {key: getattr(self, key) for key in self.to_dict()}
        return f"Result({', '.join(f'{key}={value!r}' for key, value in shown.items())})"


def _result_of(entry: Mapping[str, Any], source: str) -> Result:
    start, end = entry.get("start"), entry.get("end")
    children = tuple(_result_of(child, source) for child in entry.get("children", ()))
    text = None if start is None else source[start:end]
    values = _exact(entry.get("value")), _exact(entry.get("value_end")), entry.get("currency")
    turn = entry.get("speaker"), entry.get("time")
    confidence = float(entry["confidence"])
    return Result(entry["type"], confidence, text, start, end, children, *values, *turn)


def _flattened(results: Iterable[Result]) -> Iterator[Result]:
    for result in results:
        yield result
        yield from _flattened(result.children)


@dataclass(frozen=True, slots=True)
class NearExample:
    """A labelled example that is like the text. `similarity` is at most 1."""

    text: str
    labels: tuple[str, ...]
    similarity: float
    model_labelled: bool = False

    @classmethod
    def _from_entry(cls, entry: Mapping[str, Any]) -> Self:
        by_model = entry.get("model_labelled", False)
        return cls(entry["text"], tuple(entry["labels"]), float(entry["similarity"]), by_model)

    def to_dict(self) -> dict[str, Any]:
        """As the command and the server print it."""
        mark = {"model_labelled": True} if self.model_labelled else {}
        return {"text": self.text, "labels": [*self.labels], **mark, "similarity": self.similarity}


@dataclass(frozen=True, slots=True, repr=False)
class Analysis(Sequence[Result]):
    """A text's results: spans in the text's order, or classes with the best first.

    `answered_by` is set if there are examples, or the upstream could have been asked. If it was
    asked in vain, `unconfirmed` says why, and the results are the model's own.

    `reading` says how a description was understood. If it has several questions, `tasks` has the
    Analysis of each, and each is also a result whose children are its answers.

    `tokens_cut` counts what a Predictor left out of a pair that was too long for its model.
    """

    text: str
    results: tuple[Result, ...]
    answered_by: Literal["model", "example", "upstream"] | None = None
    unconfirmed: str | None = None
    nearest: tuple[NearExample, ...] = ()
    reading: str | None = field(default=None, compare=False)
    tasks: Mapping[str, "Analysis"] = field(default_factory=dict, compare=False)
    tokens_cut: int = 0

    @classmethod
    def _from_outcome(cls, text: str, outcome: Mapping[str, Any]) -> Self:
        reading = outcome.get("reading")
        if "tasks" in outcome:
            tasks = {name: cls._from_outcome(text, one) for name, one in outcome["tasks"].items()}
            roots = (Result(name, 1.0, children=one.results) for name, one in tasks.items())
            return cls(text, tuple(roots), reading=reading, tasks=tasks)
        results = tuple(_result_of(entry, text) for entry in outcome["results"])
        nearest = tuple(map(NearExample._from_entry, outcome.get("nearest", ())))
        provenance = outcome.get("answered_by"), outcome.get("unconfirmed"), nearest
        return cls(text, results, *provenance, reading)

    @property
    def label(self) -> str | None:
        """The best class, or None if no class reached the threshold."""
        if self.tasks:
            from .errors import InvalidArgumentError  # That module imports this one.

            raise InvalidArgumentError(
                f"there are several questions; take one of .tasks: {[*self.tasks]}"
            )
        return self.results[0].type if self.results else None

    def to_dict(self) -> dict[str, Any]:
        """As the command and the server print it."""
        if self.tasks:
            answers = {name: one.to_dict() for name, one in self.tasks.items()}
            for answer in answers.values():
                del answer["text"]
            return {"text": self.text, "tasks": answers}
        provenance = {
            "answered_by": self.answered_by,
            "unconfirmed": self.unconfirmed,
            "nearest": [example.to_dict() for example in self.nearest],
            "tokens_cut": self.tokens_cut,
        }
        row = {"text": self.text, "results": [result.to_dict() for result in self.results]}
        return row | {key: value for key, value in provenance.items() if value}

    def __repr__(self) -> str:
        keys = [*self.to_dict(), *(["reading"] if self.reading else [])]
        shown = (f"{key}={getattr(self, key)!r}" for key in keys)
        return f"Analysis({', '.join(shown)})"

    @overload
    def __getitem__(self, index: int) -> Result: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Result]: ...
    def __getitem__(self, index: int | slice) -> Result | Sequence[Result]:
        return self.results[index]

    def __len__(self) -> int:
        return len(self.results)

    def _repr_html_(self) -> str:
        """For notebooks. Spans may overlap, so each stretch takes its innermost span's colour."""
        results = list(_flattened(self.results))
        names = dict.fromkeys(result.type for result in results)
        colours = {name: f"hsl({50 + 137 * i} 85% 55% / 35%)" for i, name in enumerate(names)}

        def mark(name: str, content: str) -> str:
            style = f"background:{colours[name]};color:inherit"
            return f'<mark style="{style}">{content}</mark>'

        def tag(result: Result) -> str:
            words = f"{html.escape(result.type)} {result.confidence:.2f}"
            return mark(result.type, f"<small>&nbsp;<b>{words}</b></small>")

        opening: defaultdict[int, list[Result]] = defaultdict(list)
        closing: defaultdict[int, list[Result]] = defaultdict(list)
        for result in results:
            if result.start is not None and result.end is not None:
                opening[result.start].append(result)
                closing[result.end].insert(0, result)
        parts = []
        inside: Counter[str] = Counter()
        for start, end in itertools.pairwise(sorted({0, len(self.text), *opening, *closing})):
            inside.update(result.type for result in opening[start])
            stretch = html.escape(self.text[start:end])
            parts.append(mark(next(reversed(inside)), stretch) if inside else stretch)
            parts += map(tag, closing[end])
            inside -= Counter(result.type for result in closing[end])
        parts += (" " + tag(result) for result in results if result.start is None)
        return f'<div style="white-space:pre-wrap;line-height:1.9">{"".join(parts)}</div>'


@dataclass(frozen=True, slots=True)
class ModelInfo:
    """What a Predictor's model says of itself. `max_tokens` is the most that it reads at once, and
    `version` differs whenever its weights or its precision do.

    A classifier has `labels`, and a sequence classifier also `scoring`. The rest is an embedder's.
    """

    name: str
    type: str
    kind: Literal["sequence-classifier", "token-classifier", "embedder"]
    max_tokens: int
    version: str
    labels: tuple[str, ...] = ()
    scoring: Literal["softmax", "sigmoid", "none"] | None = None
    dimensions: int | None = None
    normalizes: bool = False
    prompts: Mapping[str, str] = field(default_factory=dict, hash=False)
    default_prompt_name: str | None = None
    similarity: str | None = None


@dataclass(frozen=True, slots=True)
class Note:
    """Something that a person should look at, in the passage `text[start:end]` of the source."""

    kind: str
    message: str
    start: int
    end: int

    @classmethod
    def _from_entry(cls, entry: Mapping[str, Any]) -> Self:
        return cls(entry["kind"], entry["message"], entry["start"], entry["end"])


@dataclass(frozen=True, slots=True)
class Translation:
    """`text` is the source, as in the server's answer. `str()` gives the translation."""

    text: str
    translation: str
    source: str | None
    target: str
    notes: tuple[Note, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"notes": [asdict(note) for note in self.notes]}

    def __str__(self) -> str:
        return self.translation


@dataclass(frozen=True, slots=True)
class FileNote:
    """Something that a person should look at, at a `place` such as "line 12"."""

    kind: str
    message: str
    place: str


@dataclass(frozen=True, slots=True)
class FileReport:
    """`passages_sent` went to the model. The others were repeats, or known from an earlier run."""

    format: str
    source: str | None
    target: str
    passages: int
    passages_sent: int
    notes: tuple[FileNote, ...]
    warnings: tuple[str, ...]

    @classmethod
    def _from_report(cls, report: Mapping[str, Any], **own: Any) -> Self:
        notes = (FileNote(one["kind"], one["message"], one["place"]) for one in report["notes"])
        counts = report["passages"], report["passages_sent"]
        languages = report["source"], report["target"]
        warnings = tuple(report["warnings"])
        return cls(report["format"], *languages, *counts, tuple(notes), warnings, **own)


@dataclass(frozen=True, slots=True)
class TranslatedFile(FileReport):
    content: bytes = field(repr=False)


@dataclass(frozen=True, slots=True)
class FolderEntry(FileReport):
    """`outcome` is "translated", "copied", "unchanged", "beside" or "failed"."""

    path: str
    outcome: str
    error: str | None


@dataclass(frozen=True, slots=True)
class Language:
    code: str
    english_name: str
    chinese_name: str
