"""A native engine that is known by its configuration, and loaded in each process that uses it."""

import asyncio
import os
import sys
import threading
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, Generic, Self, TypeAlias, TypeVar

from ._access import Access
from ._waiting import Inboxes
from .errors import InvalidArgumentError, ModelWarning

Native = TypeVar("Native")
OnProgress: TypeAlias = Callable[[str, int, int], None]
OnWarning: TypeAlias = Callable[[str], None]

_PATHS = ("config", "adapter", "tasks", "glossary", "cache_dir", "save_examples")
_MODEL_NAMES = ("", "default", "rex")


class ProgressLine:
    """For people: in a terminal or a notebook, but not in a service's log."""

    def __init__(self) -> None:
        self._shown = ""

    def __call__(self, step: str, done: int, total: int) -> None:
        line = f"xiyi: {step} {100 * done // total}%" if total else f"xiyi: {step}"
        watched = sys.stderr and (sys.stderr.isatty() or "ipykernel" in sys.modules)
        if watched and line != self._shown:
            self._shown = line
            print(f"\r{line}", end="\n" if 0 < total == done else "", file=sys.stderr, flush=True)


def anchored(settings: Mapping[str, Any], *, translator: bool = False) -> dict[str, Any]:
    """Fit for another process: with absolute paths, and with secrets that no pickle will hold.

    A translator's model is its upstream's, if it has one, and then no folder.
    """
    given = {name: value for name, value in settings.items() if value is not None}
    remote = translator and given.get("upstream")
    for name, value in given.items():
        if value and isinstance(value, str | os.PathLike):
            folder = name == "model" and value not in _MODEL_NAMES and not remote
            # A folder may have a GGUF file's type after it.
            before, _, after = str(value).rpartition(":")
            places = (value,) if "/" in after else (value, before)
            if name in _PATHS or (folder and any(map(os.path.exists, places))):
                given[name] = os.path.abspath(value)  # noqa: PTH100
    key = given.pop("upstream_key", None)
    if given.get("upstream") and isinstance(given["upstream"], str):
        given["upstream"] = Access(given["upstream"], key, "XIYI_UPSTREAM_KEY", "XIYI_UPSTREAM_URL")
    elif key and not translator:
        raise InvalidArgumentError("upstream_key needs upstream, the URL that it is for")
    return given


def revealed(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Anchored settings, as the native engine reads them."""
    plain = dict(settings)
    if isinstance(access := plain.get("upstream"), Access):
        plain["upstream"], key = access.reveal()
        plain["upstream_key"] = key or ""
    return plain


class _Slot(Generic[Native]):
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.native: Native | None = None
        self.inboxes: Inboxes = {}


class Engine(ABC, Generic[Native]):
    _translates = False

    def __init__(self, settings: Mapping[str, Any], on_progress: OnProgress | None) -> None:
        self.__setstate__({"settings": settings})
        self._native(on_progress)

    @abstractmethod
    def _load(self, on_progress: OnProgress, on_warning: OnWarning) -> Native: ...

    def _slot(self) -> _Slot[Native]:
        # By process, so that a child of fork touches neither its parent's engine nor its lock.
        return self._slots.get(os.getpid()) or self._slots.setdefault(os.getpid(), _Slot())

    def _native(self, on_progress: OnProgress | None = None) -> Native:
        slot = self._slot()
        with slot.lock:
            if slot.native is None:
                slot.native = self._load(
                    on_progress or ProgressLine(),
                    lambda message: warnings.warn(message, ModelWarning, stacklevel=6),
                )
            return slot.native

    async def _anative(self) -> Native:
        loaded = self._slot().native
        return await asyncio.to_thread(self._native) if loaded is None else loaded

    def close(self) -> None:
        """Frees the model once its calls have ended. A later call loads it again."""
        self._slots.pop(os.getpid(), None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        return {"settings": self._settings}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._settings: dict[str, Any] = anchored(state["settings"], translator=self._translates)
        self._slots: dict[int, _Slot[Native]] = {}

    def __repr__(self) -> str:
        shown = (f"{name}={value!r}" for name, value in self._settings.items())
        return f"{type(self).__name__}({', '.join(shown)})"
