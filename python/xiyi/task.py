"""What to do with a text."""

import asyncio
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

from . import _core
from ._arguments import encoded, only, to_json

Schema: TypeAlias = Mapping[str, Any] | Sequence[Any]
Classes: TypeAlias = Iterable[Any]


class Task:
    """A compiled description. Calls compile and remember theirs, so this is mostly for seeing how
    one was understood: `print(Task("提取人物及其职位"))`. Free wording needs the default model.
    """

    __slots__ = ("_native",)

    def __init__(self, description: str) -> None:
        self._native = _core.Task.compile("description", checked(description), False)

    @staticmethod
    def questions(description: str) -> dict[str, "Task"]:
        """By name, for a description that may hold several."""
        return {name: _wrapped(task) for name, task in _core.Task.questions(checked(description))}

    @classmethod
    def from_schema(cls, schema: Schema) -> "Task":
        """Such as `{"人物": {"国籍": None}}`, its JSON, or what `to_dict` gave."""
        return Spec.of_schema(schema).compiled()

    @classmethod
    def from_classes(cls, classes: Classes, *, multi: bool = False) -> "Task":
        """Names, an Enum, a dict of descriptions or subclasses, or a string as for --labels."""
        return Spec.of_classes(classes, multi).compiled()

    def to_dict(self) -> dict[str, Any]:
        """As `xiyi explain` prints it."""
        explained: dict[str, Any] = json.loads(self._native.to_json())
        return explained

    def __reduce__(self) -> tuple[Any, ...]:
        return Task.from_schema, (self._native.to_json(),)

    def __str__(self) -> str:
        return self._native.to_string()

    def __repr__(self) -> str:
        return f"Task.from_schema({self.to_dict()})"


class Spec(NamedTuple):
    """A task that is not yet compiled."""

    form: Literal["schema", "classes", "class_list"]
    text: str
    multi: bool

    @staticmethod
    def of_schema(schema: Schema) -> "Spec":
        return Spec(
            "schema", checked(schema) if isinstance(schema, str) else to_json(schema), False
        )

    @staticmethod
    def of_classes(classes: Classes, multi: bool) -> "Spec":
        if isinstance(classes, str):
            return Spec("class_list", checked(classes), bool(multi))
        return Spec("classes", to_json(classes), bool(multi))

    def compiled(self) -> Task:
        # `compile` gives up the GIL, which takes longer to get back than a task takes to find.
        return _wrapped(_core.Task.find(*self) or _core.Task.compile(*self))

    async def acompiled(self) -> Task:
        known = _core.Task.find(*self)
        return _wrapped(known) if known else await asyncio.to_thread(self.compiled)


def checked(text: str) -> str:
    only([encoded(text, exactly=True)])
    return text


def _wrapped(native: _core.Task) -> Task:
    task = Task.__new__(Task)
    task._native = native
    return task
