"""What to do with a text."""

import functools
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from . import _core
from ._arguments import encoded, only, to_json

Schema: TypeAlias = Mapping[str, Any] | Sequence[Any]
Classes: TypeAlias = Iterable[Any]


class Task:
    """A compiled description. Calls compile and remember theirs, so this is mostly for seeing how
    one was understood: `Task("提取人物及其职位").to_dict()`.
    """

    __slots__ = ("_native",)

    def __init__(self, description: str) -> None:
        self._native = _core.Task.from_description(_checked(description))

    @classmethod
    def from_schema(cls, schema: Schema) -> "Task":
        """Such as `{"人物": {"国籍": None}}`, its JSON, or what `to_dict` gave."""
        text = _checked(schema) if isinstance(schema, str) else to_json(schema)
        return _of_schema(text, False, False)

    @classmethod
    def from_classes(cls, classes: Classes, *, multi: bool = False) -> "Task":
        """Names, an Enum, a dict of descriptions or subclasses, or a string as for --labels."""
        if isinstance(classes, str):
            return _wrapped(_core.Task.from_class_list(_checked(classes), bool(multi)))
        return _of_schema(to_json(classes), True, bool(multi))

    def to_dict(self) -> dict[str, Any]:
        """As `xiyi explain` prints it."""
        explained: dict[str, Any] = json.loads(self._native.to_json())
        return explained

    def __reduce__(self) -> tuple[Any, ...]:
        return Task.from_schema, (self._native.to_json(),)

    def __repr__(self) -> str:
        return f"Task.from_schema({self.to_dict()})"


def _checked(text: str) -> str:
    only([encoded(text, exactly=True)])
    return text


def _wrapped(native: _core.Task) -> Task:
    task = Task.__new__(Task)
    task._native = native
    return task


@functools.lru_cache(maxsize=256)
def _of_schema(text: str, classify: bool, multi: bool) -> Task:
    return _wrapped(_core.Task.from_schema(text, classify, multi))


described = functools.lru_cache(maxsize=256)(Task)
