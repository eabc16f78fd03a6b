"""Translation of whole files: documents, subtitles, software strings and Office's."""

import asyncio
import os
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Unpack

from ._methods import CommonTranslationOptions, Fields, translation_fields
from .errors import FileError, IncompleteFileError
from .results import TranslatedFile


class FileOptions(CommonTranslationOptions, total=False):
    """Those of a text, and those that docs/translate-files.md explains."""

    format: str | None
    encoding: str | None
    bilingual: bool | None


def _content_of(path: str | os.PathLike[str], given: bytes | None) -> bytes:
    try:
        return Path(path).read_bytes() if given is None else bytes(given)
    except OSError as error:
        raise FileError(f"cannot read {path}: {error.strerror}") from None


def read_file_answer(content: bytes, report: Mapping[str, Any]) -> TranslatedFile:
    made = TranslatedFile._from_report(report, content=content)
    if "error" in report:
        raise IncompleteFileError(report["error"], made)
    return made


class FileMethods(ABC):
    @abstractmethod
    def _translate_file(self, name: str, content: bytes, fields: Fields) -> TranslatedFile: ...

    @abstractmethod
    async def _atranslate_file(
        self, name: str, content: bytes, fields: Fields
    ) -> TranslatedFile: ...

    def translate_file(
        self,
        path: str | os.PathLike[str],
        to: str,
        *,
        content: bytes | None = None,
        **options: Unpack[FileOptions],
    ) -> TranslatedFile:
        """It writes nothing. With `content`, `path` is only a name that tells the format."""
        fields = translation_fields(to, options)
        return self._translate_file(Path(path).name, _content_of(path, content), fields)

    async def atranslate_file(
        self,
        path: str | os.PathLike[str],
        to: str,
        *,
        content: bytes | None = None,
        **options: Unpack[FileOptions],
    ) -> TranslatedFile:
        fields = translation_fields(to, options)
        content = await asyncio.to_thread(_content_of, path, content)
        return await self._atranslate_file(Path(path).name, content, fields)
