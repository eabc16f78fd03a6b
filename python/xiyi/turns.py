"""A conversation that is given as a list of turns."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from . import _core
from ._arguments import to_json
from .errors import Error

Turns: TypeAlias = Sequence[Mapping[str, Any]]
Text: TypeAlias = str | Turns


def transcript(turns: Turns) -> str:
    """The text that is analysed for `[{"speaker": …, "text": …, "time": …}]`, or for a chat API's
    `[{"role": …, "content": …}]`. No message in it can pose as another speaker's.
    """
    return _core.transcript(to_json(turns))


def as_texts(items: Iterable[Text]) -> Iterator[Any]:
    """A faulty list of turns becomes its error, which is then that item's answer."""
    for item in items:
        try:
            text: object = transcript(item) if isinstance(item, list | tuple) else item
        except Error as error:
            text = error
        yield text
