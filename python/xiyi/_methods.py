"""The methods that local engines and the client have in common.

Each job has four forms. For one text, and for a batch, a failure is raised: a batch's as
BatchError, once all its texts have run. An iterator reads a few hundred texts ahead, and yields a
failed text's error in its place. Those that begin with "a" are for `await`.
"""

import asyncio
import datetime
import itertools
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from typing import Any, Literal, TypeAlias, TypedDict, TypeVar, Unpack, overload

from ._arguments import Source, all_of, fields_of, many, only
from ._form import Form, aform_of, form_of
from .errors import Error
from .examples import ExampleSource, awith_examples, with_examples
from .results import Analysis, Language, Translation
from .task import Classes, Schema, Spec, Task
from .turns import Text, as_texts

T = TypeVar("T")
Item = TypeVar("Item")
Fields: TypeAlias = dict[str, Any]
Outcomes: TypeAlias = Generator[T | Error, None, None]

# A prompt shows at most the last 32 KB of a context, so a client need not send the rest with each
# request. This many characters still get the note that it was cut.
_MORE_THAN_ANY_CONTEXT = 40_000


class Options(TypedDict, total=False):
    """Keeps results of at least `threshold` confidence, and the `top` best of them.

    `timeout` is in seconds, for the whole call. A lower `priority` goes first. `adapter` is a
    file to use in place of a local analyzer's own.

    A classification learns from `examples`, in any form that `Examples` takes, and shows the
    `nearest` of them. An answer less confident than `ask_below` goes to the analyzer's upstream,
    whose answers are added to the file `save_examples`. With `mask_upstream` it gets pseudonyms in
    place of personal data.

    Relative dates count from `today`, which may be "now". A `conversation` is read as speakers'
    turns, and a `speaker` keeps the task to what that one said.
    """

    threshold: float | None
    top: int | None
    adapter: str | os.PathLike[str] | None
    examples: ExampleSource | None
    nearest: int | None
    ask_below: float | None
    save_examples: str | os.PathLike[str] | None
    mask_upstream: bool | None
    today: datetime.date | str | None
    conversation: bool | None
    speaker: str | None
    timeout: float | None
    priority: int | None


class CommonTranslationOptions(TypedDict, total=False):
    """`glossary` maps terms to their translations, or is a CSV, TSV or JSON file of them."""

    source: str | None
    glossary: Mapping[str, str] | str | os.PathLike[str] | None
    context: str | None
    context_sentences: int | None
    sample: bool | None
    seed: int | None
    timeout: float | None
    priority: int | None


class TranslationOptions(CommonTranslationOptions, total=False):
    markup: Literal["text", "html", "xml", "markdown", "mdx"] | None


def translation_fields(to: str, options: Mapping[str, Any]) -> Fields:
    fields = fields_of({**options, "target": to})
    if isinstance(context := fields.get("context"), str):
        fields["context"] = context.rstrip()[-_MORE_THAN_ANY_CONTEXT:]
    return fields


def _compiled(task: Task | Schema) -> Task | str:
    """A string stays one, since it may be the name of a task."""
    return task if isinstance(task, Task | str) else Task.from_schema(task)


def _classes(labels: Task | Classes, multi: bool) -> Task:
    return labels if isinstance(labels, Task) else Task.from_classes(labels, multi=multi)


async def _acompiled(task: Task | Schema) -> Task | str:
    return task if isinstance(task, Task | str) else await Spec.of_schema(task).acompiled()


async def _aclasses(labels: Task | Classes, multi: bool) -> Task:
    return labels if isinstance(labels, Task) else await Spec.of_classes(labels, multi).acompiled()


def _filled(form: Form, outcomes: Sequence[Analysis | Error]) -> object:
    try:
        return form.filled([only([outcome]) for outcome in outcomes])
    except Error as error:
        return error


def _draining(texts: Iterable[Item], run: Callable[[Iterable[Item]], Outcomes[T]]) -> Outcomes[T]:
    """A wrong call is raised at once, and the failure of `texts` itself after their answers."""
    source = Source(many(texts))
    outcomes = run(source)

    def drained() -> Outcomes[T]:
        yield from outcomes
        source.finish()

    return drained()


class AnalysisMethods(ABC):
    @abstractmethod
    def _analyze(
        self, texts: Iterable[str], task: Task | str, fields: Fields
    ) -> Outcomes[Analysis]: ...

    @abstractmethod
    async def _aanalyze(
        self, texts: Sequence[str], task: Task | str, fields: Fields
    ) -> list[Analysis | Error]: ...

    def _fill(self, texts: Iterable[str], form: Form, fields: Fields) -> Outcomes[object]:
        with ExitStack() as stack:
            streams = [
                stack.enter_context(closing(self._analyze(copy, task, fields)))
                for copy, task in zip(
                    itertools.tee(texts, len(form.tasks)), form.tasks, strict=True
                )
            ]
            for outcomes in zip(*streams, strict=True):
                yield _filled(form, outcomes)

    def _extract(self, texts: Iterable[Text], task: Any, options: Options) -> Outcomes[Any]:
        fields = with_examples(fields_of(options))
        if isinstance(task, type):
            return self._fill(as_texts(texts), form_of(task), fields)
        return self._analyze(as_texts(texts), _compiled(task), fields)

    async def _aextract(self, texts: Sequence[Text], task: Any, options: Options) -> list[Any]:
        fields = await awith_examples(fields_of(options))
        plain = list(as_texts(texts))
        if not isinstance(task, type):
            return await self._aanalyze(plain, await _acompiled(task), fields)
        form = await aform_of(task)
        columns = await asyncio.gather(*(self._aanalyze(plain, one, fields) for one in form.tasks))
        return [_filled(form, outcomes) for outcomes in zip(*columns, strict=True)]

    @overload
    def extract(self, text: Text, task: type[T], **options: Unpack[Options]) -> T: ...
    @overload
    def extract(self, text: Text, task: Task | Schema, **options: Unpack[Options]) -> Analysis: ...
    def extract(self, text: Text, task: Any, **options: Unpack[Options]) -> Any:
        """Does what `task` asks, a classification too.

        It is a description in plain words, a named task's name, a Task, a schema such as
        `{"人物": {"国籍": None}}`, or a dataclass or Pydantic model, which comes back filled in.

        In place of any text there may be a list of turns, as `xiyi.transcript` takes it.
        """
        return only(self._extract([text], task, options))

    @overload
    def extract_batch(
        self, texts: Iterable[Text], task: type[T], **options: Unpack[Options]
    ) -> list[T]: ...
    @overload
    def extract_batch(
        self, texts: Iterable[Text], task: Task | Schema, **options: Unpack[Options]
    ) -> list[Analysis]: ...
    def extract_batch(self, texts: Iterable[Text], task: Any, **options: Unpack[Options]) -> Any:
        return all_of(self._extract(many(texts), task, options))

    @overload
    def extract_iter(
        self, texts: Iterable[Text], task: type[T], **options: Unpack[Options]
    ) -> Iterator[T | Error]: ...
    @overload
    def extract_iter(
        self, texts: Iterable[Text], task: Task | Schema, **options: Unpack[Options]
    ) -> Iterator[Analysis | Error]: ...
    def extract_iter(self, texts: Iterable[Text], task: Any, **options: Unpack[Options]) -> Any:
        return _draining(texts, lambda source: self._extract(source, task, options))

    @overload
    async def aextract(self, text: Text, task: type[T], **options: Unpack[Options]) -> T: ...
    @overload
    async def aextract(
        self, text: Text, task: Task | Schema, **options: Unpack[Options]
    ) -> Analysis: ...
    async def aextract(self, text: Text, task: Any, **options: Unpack[Options]) -> Any:
        return only(await self._aextract([text], task, options))

    @overload
    async def aextract_batch(
        self, texts: Iterable[Text], task: type[T], **options: Unpack[Options]
    ) -> list[T]: ...
    @overload
    async def aextract_batch(
        self, texts: Iterable[Text], task: Task | Schema, **options: Unpack[Options]
    ) -> list[Analysis]: ...
    async def aextract_batch(
        self, texts: Iterable[Text], task: Any, **options: Unpack[Options]
    ) -> Any:
        return all_of(await self._aextract(list(many(texts)), task, options))

    def classify(
        self, text: Text, labels: Task | Classes, *, multi: bool = False, **options: Unpack[Options]
    ) -> Analysis:
        """Chooses one of `labels`, or with `multi` all that fit.

        They are a list of names, a dict of their descriptions or subclasses, or a string such as
        "物流（丢件、错发）,售后>退货,其他".
        """
        return self.extract(text, _classes(labels, multi), **options)

    def classify_batch(
        self,
        texts: Iterable[Text],
        labels: Task | Classes,
        *,
        multi: bool = False,
        **options: Unpack[Options],
    ) -> list[Analysis]:
        return self.extract_batch(texts, _classes(labels, multi), **options)

    def classify_iter(
        self,
        texts: Iterable[Text],
        labels: Task | Classes,
        *,
        multi: bool = False,
        **options: Unpack[Options],
    ) -> Iterator[Analysis | Error]:
        return self.extract_iter(texts, _classes(labels, multi), **options)

    async def aclassify(
        self, text: Text, labels: Task | Classes, *, multi: bool = False, **options: Unpack[Options]
    ) -> Analysis:
        return await self.aextract(text, await _aclasses(labels, multi), **options)

    async def aclassify_batch(
        self,
        texts: Iterable[Text],
        labels: Task | Classes,
        *,
        multi: bool = False,
        **options: Unpack[Options],
    ) -> list[Analysis]:
        return await self.aextract_batch(texts, await _aclasses(labels, multi), **options)


class TranslationMethods(ABC):
    @abstractmethod
    def _translate(self, texts: Iterable[str], fields: Fields) -> Outcomes[Translation]: ...

    @abstractmethod
    async def _atranslate(
        self, texts: Sequence[str], fields: Fields
    ) -> list[Translation | Error]: ...

    @abstractmethod
    def languages(self) -> list[Language]:
        """The targets that the model knows."""

    def translate(self, text: str, to: str, **options: Unpack[TranslationOptions]) -> Translation:
        """`to` is a language's code, or its name in English or Chinese."""
        return only(self.translate_iter([text], to, **options))

    def translate_batch(
        self, texts: Iterable[str], to: str, **options: Unpack[TranslationOptions]
    ) -> list[Translation]:
        return all_of(self.translate_iter(texts, to, **options))

    def translate_iter(
        self, texts: Iterable[str], to: str, **options: Unpack[TranslationOptions]
    ) -> Iterator[Translation | Error]:
        fields = translation_fields(to, options)
        return _draining(texts, lambda source: self._translate(source, fields))

    async def atranslate(
        self, text: str, to: str, **options: Unpack[TranslationOptions]
    ) -> Translation:
        return only(await self._atranslate([text], translation_fields(to, options)))

    async def atranslate_batch(
        self, texts: Iterable[str], to: str, **options: Unpack[TranslationOptions]
    ) -> list[Translation]:
        fields = translation_fields(to, options)
        return all_of(await self._atranslate(list(many(texts)), fields))
