"""Translation in this process, or through an OpenAI-compatible server."""

import asyncio
import functools
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack

from . import _core
from ._arguments import Pair, only, to_json
from ._engine import Engine, OnProgress, OnWarning, revealed
from ._methods import Fields, Outcomes, TranslationMethods, translation_fields
from ._waiting import Run
from .errors import BatchError, Error, FileError, IncompleteError
from .files import FileMethods, FileOptions, read_file_answer
from .results import FolderEntry, Language, Note, TranslatedFile, Translation


class TranslatorSettings(TypedDict, total=False):
    """As docs/translation.md explains them."""

    generation: Literal["1.5", "2", "3"]
    upstream: str | None
    upstream_key: str | None
    glossary: str | os.PathLike[str] | None
    precision: Literal["int8", "fp32", "int4"]
    device: str
    threads: int
    instruction_set: str
    cache_dir: str | os.PathLike[str] | None
    verify_cache: bool
    max_streams: int
    batch_tokens: int
    draft_tokens: int
    kv_cache_bytes: int
    queue_capacity: int
    passage_tokens: int
    max_text_bytes: int


@functools.lru_cache(maxsize=16)
def _glossary_file(path: Path, _version: object, source: str, target: str) -> _core.Glossary:
    return _core.Glossary.from_file(str(path), source, target)


_glossary_json = functools.lru_cache(maxsize=16)(_core.Glossary.from_json)
_NO_GLOSSARY = _core.Glossary.from_json("{}", "", "")


def _glossary(given: Any, fields: Fields) -> _core.Glossary:
    """Indexed once for as long as it stays the same."""
    if given is None:
        return _NO_GLOSSARY
    languages = fields.get("source", ""), fields.get("target", "")
    if not isinstance(given, str | os.PathLike):
        return _glossary_json(to_json(given), *languages)
    path = Path(given).absolute()
    try:
        status = path.stat()
    except OSError as error:
        raise FileError(f"cannot read {path}: {error.strerror}") from None
    version = status.st_mtime_ns, status.st_size
    return _glossary_file(path, version, *languages)


def _read(text: str, answer: Any) -> Translation | Error:
    words, source, target, notes, error = answer
    made = Translation(text, words, source or None, target, tuple(map(Note._from_entry, notes)))
    return made if error is None else IncompleteError(error, made)


def _run(translator: _core.Translator, fields: Fields) -> Run[Translation]:
    glossary = _glossary(fields.pop("glossary", None), fields)
    return Run(translator.call(glossary, to_json(fields)), _read, exactly=True)


def _file_run(translator: _core.Translator, content: bytes, fields: Fields) -> Run[TranslatedFile]:
    glossary = _glossary(fields.pop("glossary", None), fields)
    call = translator.file_call(glossary, to_json(fields), content)
    return Run(call, lambda _name, answer: read_file_answer(*answer), exactly=False)


def _read_folder(_path: str, reports: Any) -> list[FolderEntry] | Error:
    entries = [
        FolderEntry._from_report(
            one, path=one["path"], outcome=one["outcome"], error=one.get("error")
        )
        for one in reports
    ]
    if failed := [entry for entry in entries if entry.error]:
        count = f"{len(failed)} of {len(entries)} files failed"
        return BatchError(f"{count}; {failed[0].path}: {failed[0].error}", entries)
    return entries


class Translator(Engine[_core.Translator], TranslationMethods, FileMethods):
    """A loaded HY-MT model. It is shared, pickled and forked as an Analyzer is.

    The key is by default $XIYI_UPSTREAM_KEY. A pickle holds no key, so an unpickled one needs that.
    """

    _translates = True

    def __init__(
        self,
        model: str | os.PathLike[str] | None = None,
        *,
        on_progress: OnProgress | None = None,
        **settings: Unpack[TranslatorSettings],
    ) -> None:
        """`model` is a .gguf file, a folder or a hub's name, by default tencent/Hy-MT2-1.8B."""
        super().__init__({"model": model, **settings}, on_progress)

    def languages(self) -> list[Language]:
        return [Language(*names) for names in self._native().languages()]

    def translate_folder(
        self,
        folder: str | os.PathLike[str],
        output: str | os.PathLike[str],
        to: str,
        *,
        exclude: Sequence[str] = (),
        **options: Unpack[FileOptions],
    ) -> list[FolderEntry]:
        """Raises BatchError, once the other files are written, if any has an error."""
        fields = translation_fields(to, {**options, "exclude": exclude})
        glossary = _glossary(fields.pop("glossary", None), fields)
        call = self._native().folder_call(glossary, to_json(fields))
        paths = Pair(os.fspath(folder), os.fspath(output))
        try:
            return only(Run(call, _read_folder, exactly=True).over([paths]))
        finally:
            call.cancel()
            call.join()

    def _load(self, on_progress: OnProgress, on_warning: OnWarning) -> _core.Translator:
        return _core.Translator.load(to_json(revealed(self._settings)), on_progress, on_warning)

    def _translate(self, texts: Iterable[str], fields: Fields) -> Outcomes[Translation]:
        return _run(self._native(), fields).over(texts)

    async def _atranslate(self, texts: Sequence[str], fields: Fields) -> list[Translation | Error]:
        native = await self._anative()
        slow = "glossary" in fields or "context" in fields
        run = await asyncio.to_thread(_run, native, fields) if slow else _run(native, fields)
        return await run.awaiting(texts, self._slot().inboxes)

    def _translate_file(self, name: str, content: bytes, fields: Fields) -> TranslatedFile:
        return only(_file_run(self._native(), content, fields).over([name]))

    async def _atranslate_file(self, name: str, content: bytes, fields: Fields) -> TranslatedFile:
        run = await asyncio.to_thread(_file_run, await self._anative(), content, fields)
        return only(await run.awaiting([name], self._slot().inboxes))
