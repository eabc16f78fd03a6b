"""Rows that a classification learns from."""

import asyncio
import copy
import enum
import os
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from . import _core
from ._arguments import to_json
from ._frames import folded, frame_of, is_missing
from .errors import InvalidArgumentError

_TEXT_COLUMNS = ("text", "文本", "内容", "content")
_LABEL_COLUMNS = ("label", "labels", "标签", "类别", "分类")
_EXTENSIONS = (".csv", ".tsv", ".xlsx", ".jsonl", ".json", ".txt")


class Examples:
    """Converts `source` once, for any number of calls. It is immutable, and pickles.

    `source` is a file's path, a pandas or Arrow table, a `{label: [texts]}` mapping, or an iterable
    of `(text, label)` pairs, dicts, unlabelled texts, `Path`s and other `Examples`. A label is a
    class, a list of classes, or None for a text that has none yet. `column` and `label_column`
    name those of a file, a table or a dict; `sheet` and `encoding` are a file's, and so is
    `texts_only`, which ignores its labels.
    """

    __slots__ = ("_json", "_native")

    def __init__(
        self,
        source: "ExampleSource",
        *,
        column: str | None = None,
        label_column: str | None = None,
        sheet: str | int | None = None,
        encoding: str | None = None,
        texts_only: bool = False,
    ) -> None:
        settings = {
            "column": column,
            "label_column": label_column,
            "sheet": None if sheet is None else str(sheet),
            "encoding": encoding,
            "texts_only": texts_only or None,
        }
        items = (
            item._json[1:-1] if isinstance(item, Examples) else to_json(_row(item, settings))
            for item in _items(source, column, label_column)
        )
        self.__setstate__(f"[{','.join(filter(None, items))}]")

    def __getstate__(self) -> str:
        return self._json

    def __setstate__(self, json: str) -> None:
        self._json, self._native = json, _core.Examples.from_json(json)

    def __repr__(self) -> str:
        return f"<Examples: {self._native.rows()} rows, {self._native.files()} files>"


ExampleSource: TypeAlias = Examples | str | os.PathLike[str] | Iterable[Any]


def _column(names: Iterable[Any], wanted: str | None, usual: tuple[str, ...]) -> Any:
    by_spelling = {folded(name): name for name in names}
    spellings = usual if wanted is None else (folded(wanted),)
    found = next((by_spelling[one] for one in spellings if one in by_spelling), None)
    if found is None and wanted is not None:
        raise InvalidArgumentError(
            f'the examples have no column "{wanted}" among {list(by_spelling.values())}'
        )
    return found


def _items(source: Any, column: str | None, label_column: str | None) -> Iterator[Any]:
    if isinstance(source, str | os.PathLike):
        if not os.fspath(source):
            raise InvalidArgumentError("the path of a file of examples is empty")
        yield Path(source)
    elif isinstance(source, Examples):
        yield source
    elif frame := frame_of(source):
        names = frame.names
        if len(names) > 1 and _column(names, label_column, _LABEL_COLUMNS) is None:
            raise InvalidArgumentError(
                f"none of {names} is a column of classes; give xiyi.Examples(frame, "
                'label_column=…), or for unlabelled texts one column, such as frame["text"]'
            )
        yield from frame.records()
    elif hasattr(source, "to_pylist"):  # A column of Arrow.
        yield from source.to_pylist()
    elif isinstance(source, Mapping):
        for label, texts in source.items():
            if isinstance(texts, str) or not isinstance(texts, Iterable):
                raise InvalidArgumentError(
                    "a mapping of examples gives each label a list of texts; for {text: label}, "
                    "pass its items()"
                )
            yield from ((text, label) for text in texts)
    elif isinstance(source, Iterable) and not isinstance(source, bytes):
        yield from source
    else:
        raise InvalidArgumentError(f"examples cannot be a {type(source).__name__}")


def _label(value: Any) -> Any:
    if isinstance(value, enum.Enum):
        return value.value if isinstance(value.value, str) else value.name
    if is_missing(value):
        return None
    if isinstance(value, float) and value.is_integer():  # Integers, in a column with gaps.
        return int(value)
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [_label(one) for one in value]
    return value


def _text(value: object) -> object:
    return "" if is_missing(value) else value


def _row_of_mapping(item: Mapping[Any, Any], settings: Mapping[str, Any]) -> Any:
    text = _column(item, settings["column"], _TEXT_COLUMNS)
    label = _column(item, settings["label_column"], _LABEL_COLUMNS)
    if text is None:
        raise InvalidArgumentError(
            f"none of {list(item)} is an example's text; give xiyi.Examples(…, column=…)"
        )
    row = {"text": _text(item[text])}
    if label is None:  # The engine reads the other forms of an answer, or says what is wrong.
        return row | {str(key): value for key, value in item.items() if key != text}
    # Other columns stay here, and so never reach a server.
    kept = (key for key in ("model_labelled", "text_pair") if not is_missing(item.get(key)))
    return row | {"label": _label(item[label])} | {key: item[key] for key in kept}


def _row(item: Any, settings: Mapping[str, Any]) -> Any:
    """As the engine's JSON has it."""
    if isinstance(item, os.PathLike):
        return {"file": Path(item).absolute(), **settings}
    if isinstance(item, Mapping):
        return _row_of_mapping(item, settings)
    if isinstance(item, str) and item.lower().endswith(_EXTENSIONS) and os.path.isfile(item):  # noqa: PTH113
        raise InvalidArgumentError(f"in a list, a str is a text; give the file as Path({item!r})")
    if isinstance(item, str) or is_missing(item):
        return _text(item)
    if isinstance(item, Iterable) and len(pair := list(item)) == 2:
        return {"text": _text(pair[0]), "label": _label(pair[1])}
    raise InvalidArgumentError(
        "an example must be a (text, label) pair, a dict, an unlabelled text or a Path, "
        f"not this {type(item).__name__}"
    )


# Copies of the last few sources. Comparing with one is many times faster than converting it.
_recent: deque[tuple[Any, Examples]] = deque(maxlen=4)


def _is_same(source: Any, copied: Any) -> bool:
    if type(source) is not type(copied):
        return False
    try:
        return bool(source.equals(copied) if hasattr(source, "equals") else source == copied)
    except (TypeError, ValueError):  # An array or a missing value, which has no truth.
        return False


def _copied(value: Any) -> Any:
    """So that a later change to `value` shows. What is immutable stays the same object."""
    if type(value) in (list, tuple):
        return type(value)(map(_copied, value))
    if type(value) is dict:
        return {key: _copied(member) for key, member in value.items()}
    if hasattr(value, "to_pylist"):  # Arrow's are immutable.
        return value
    if frame_of(value):
        frame = value.copy()
        return frame.map(_copied) if any(kind == "object" for kind in frame.dtypes) else frame
    return value if isinstance(value, Examples | str) else copy.deepcopy(value)


def examples_of(source: ExampleSource) -> Examples:
    if isinstance(source, Examples):
        return source
    if not (isinstance(source, list | tuple | dict) or hasattr(source, "equals")):
        return Examples(source)
    for copied, made in _recent.copy():
        if _is_same(source, copied):
            return made
    made = Examples(source)
    # A relative path means another file once the process has changed its folder.
    if made._native.files() == 0:
        try:
            _recent.appendleft((_copied(source), made))
        except TypeError:  # It holds something that cannot be copied, such as a generator.
            return made
    return made


def with_examples(fields: dict[str, Any]) -> dict[str, Any]:
    """A call's fields, with any examples among them converted."""
    return (
        fields | {"examples": examples_of(fields["examples"])} if "examples" in fields else fields
    )


async def awith_examples(fields: dict[str, Any]) -> dict[str, Any]:
    if isinstance(fields.get("examples"), Examples | str | os.PathLike | None):
        return with_examples(fields)
    return await asyncio.to_thread(with_examples, fields)


def request_json(fields: Mapping[str, Any]) -> str:
    """With the examples' JSON as it stands, since each request of a batch repeats it."""
    others = dict(fields)
    examples = others.pop("examples", None)
    json = to_json(others)
    return json if examples is None else f'{json[:-1]}, "examples": {examples._json}}}'
