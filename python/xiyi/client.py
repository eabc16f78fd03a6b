"""Analysis, translation, embedding and reranking, answered by `xiyi serve`."""

import base64
import math
import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Self, TypeVar

from ._access import Access
from ._arguments import encoded, only
from ._methods import Fields, Outcomes, TranslationMethods
from .errors import Error, IncompleteError, InvalidArgumentError, LimitError
from .files import FileMethods, read_file_answer
from .masking import Masked, MaskMethods
from .results import Analysis, Language, Note, TranslatedFile, Translation
from .retrieval import Embedding, RetrievalMethods, Scored, floats_in
from .tables import TableMethods
from .task import Task, checked

T = TypeVar("T")

# A request fills the server's batches, and is cheap to repeat.
_TEXTS_OF_A_REQUEST = 64
_BYTES_OF_A_REQUEST = 256 << 10


@dataclass
class _Piece:
    """One request's texts, each with the form in which it is sent or why it cannot be."""

    texts: list[tuple[str, str | Error]] = field(default_factory=list)
    size: int = 0

    def sent(self) -> list[str]:
        return [sent for _, sent in self.texts if isinstance(sent, str)]

    def apart(self) -> list["_Piece"]:
        return [_Piece([text]) for text in self.texts]


# A request with only this text fails only if its call is wrong.
_HARMLESS = _Piece([("", "")])


@dataclass
class _Job(Generic[T]):
    route: str
    fields: Fields
    read: Callable[[str, Any], T | Error]
    exactly: bool
    patience: float  # For each request, unless the call has a timeout of its own.
    # In OpenAI's and Cohere's protocols: the keys of a request's texts and of its answer's rows.
    keys: tuple[str, str] | None = None
    deadline: float | None = None

    def __post_init__(self) -> None:
        self.fields = dict(self.fields)
        if (milliseconds := self.fields.pop("timeout_ms", None)) is not None:
            self.deadline = time.monotonic() + milliseconds / 1000

    def pieces(self, texts: Iterable[str]) -> Iterator[_Piece]:
        piece = _Piece()
        for text in texts:
            data = encoded(text, exactly=self.exactly)
            size = 0 if isinstance(data, Error) else len(data)
            if piece.texts and piece.size + size > _BYTES_OF_A_REQUEST:
                yield piece
                piece = _Piece()
            piece.texts.append((text, data if isinstance(data, Error) else data.decode()))
            piece.size += size
            if len(piece.texts) == _TEXTS_OF_A_REQUEST:
                yield piece
                piece = _Piece()
        if piece.texts:
            yield piece

    def next_deadline(self) -> float:
        return self.deadline or time.monotonic() + self.patience

    def request(self, piece: _Piece) -> tuple[str, Fields, float]:
        # Alone, a text's failure comes with a status, which tells its kind.
        sent = piece.sent()
        texts = {"text": sent[0]} if len(sent) == 1 else {"texts": sent}
        if self.keys:
            texts = {self.keys[0]: sent}
        return self.route, self.fields | texts, self.next_deadline()

    def may_be_one_texts_fault(self, piece: _Piece, answer: Any) -> bool:
        """In those protocols, a text that fails takes its whole request with it."""
        refused = isinstance(answer, InvalidArgumentError | LimitError)
        return self.keys is not None and refused and len(piece.sent()) > 1

    def outcomes(self, piece: _Piece, answer: Any) -> Iterator[T | Error]:
        """A wrong call is raised. Any other failure of a request is that of each of its texts."""
        if isinstance(answer, InvalidArgumentError) and len(piece.sent()) != 1:
            raise answer
        if self.keys and isinstance(answer, dict):
            answer = sorted(answer[self.keys[1]], key=lambda row: row["index"])
        rows = iter(answer) if isinstance(answer, list) else None
        for text, sent in piece.texts:
            row = sent if isinstance(sent, Error) else answer if rows is None else next(rows)
            yield row if isinstance(row, Error) else self.read(text, row)


def _check_glossary(fields: Fields) -> None:
    if isinstance(fields.get("glossary"), str | os.PathLike):
        raise InvalidArgumentError(
            "a client's glossary is a dict of terms; give a file to the server's --glossary"
        )


class Client(TableMethods, MaskMethods, RetrievalMethods, TranslationMethods, FileMethods):
    """Safe from any number of threads, event loops and processes.

    A request may take `timeout` seconds, retries included, unless its call has a timeout of its
    own. If the server is busy or out of reach it is sent up to `retries` more times, after growing
    pauses that are no shorter than Retry-After. The key is by default $XIYI_API_KEY. A pickle
    holds no key, so an unpickled client needs that. A task may also be the name of one of the
    server's.
    """

    def __init__(
        self,
        url: str = "http://127.0.0.1:8000",
        *,
        api_key: str | None = None,
        timeout: float | None = 120,
        retries: int = 4,
    ) -> None:
        from ._http import Connection  # Here, since httpx is most of the time to import xiyi.

        self._connection = Connection(Access(url, api_key, "XIYI_API_KEY", "XIYI_URL"), retries)
        self._connection.check()
        self._patience = math.inf if timeout is None else timeout

    def languages(self) -> list[Language]:
        answer = self._connection.ask("/v1/languages", None, time.monotonic() + self._patience)
        return [
            Language(one["code"], one["english_name"], one["chinese_name"])
            for one in answer["languages"]
        ]

    def close(self) -> None:
        self._connection.close()

    async def aclose(self) -> None:
        await self._connection.aclose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()

    def _analysis(self, task: Task | str, fields: Fields) -> _Job[Analysis]:
        def read(text: str, row: Any) -> Analysis | Error:
            for outcome in (row, *row.get("tasks", {}).values()):
                if "error" in outcome:
                    return Error(outcome["error"])
            return Analysis._from_outcome(text, row)

        if "adapter" in fields:
            raise InvalidArgumentError(
                "a client cannot name an adapter's file; give it to a task in the server's --tasks"
            )
        if "save_examples" in fields or (
            "examples" in fields and fields["examples"]._native.files()
        ):
            raise InvalidArgumentError(
                "a client cannot name a file of examples; send its rows, or give it to a task in "
                "the server's --tasks"
            )
        asked = {"task": task} if isinstance(task, str) else {"schema": task._native.to_json()}
        return _Job("/v1/extract", fields | asked, read, False, self._patience)

    def _explained(self, task: Task | str, fields: Fields) -> Any:
        job = self._analysis(task, fields)
        return self._connection.ask("/v1/explain", job.fields, job.next_deadline())

    def _questions(self, description: str, fields: Fields) -> dict[str, Task]:
        explained = self._explained(checked(description), fields)
        entries = explained.get("tasks", {description: {"schema": explained}})
        return {name: Task.from_schema(entry["schema"]) for name, entry in entries.items()}

    def _check(self, task: Task | str, fields: Fields) -> None:
        self._explained(task, fields)

    def _masking(self, fields: Fields) -> _Job[Masked]:
        return _Job("/v1/mask", fields, Masked._from_row, False, self._patience)

    def _translation(self, fields: Fields) -> _Job[Translation]:
        def read(_text: str, row: Any) -> Translation | Error:
            if "translation" not in row:
                return Error(row["error"])
            notes = tuple(map(Note._from_entry, row.get("notes", ())))
            made = Translation(row["text"], row["translation"], row["source"], row["target"], notes)
            return IncompleteError(row["error"], made) if "error" in row else made

        _check_glossary(fields)
        return _Job("/v1/translate", fields, read, True, self._patience)

    def _upload(self, name: str, content: bytes, fields: Fields) -> tuple[str, Fields, float]:
        _check_glossary(fields)
        # A file may take hours, so only the call's own timeout ends it.
        form = {**fields, "file": (name, content)}
        deadline = time.monotonic() + form.pop("timeout_ms", math.inf) / 1000
        return "/v1/translate/file", form, deadline

    def _embedding(self, fields: Fields) -> _Job[Embedding]:
        def read(text: str, row: Any) -> Embedding:
            floats = floats_in(bytearray(base64.b64decode(row["embedding"])))
            return Embedding(text, floats, row.get("tokens_cut", 0))

        asked = {"truncate": True, **fields, "encoding_format": "base64"}
        if not asked.pop("normalize", True):
            raise InvalidArgumentError("a server's embeddings are always normalised")
        if "prompt" in asked:
            raise InvalidArgumentError(
                "a client cannot give a prompt of its own; give prompt_name, or put it in the texts"
            )
        return _Job("/v1/embeddings", asked, read, False, self._patience, ("input", "data"))

    def _scoring(self, query: str, fields: Fields) -> _Job[Scored]:
        def read(_text: str, row: Any) -> Scored:
            return Scored(float(row["relevance_score"]), row.get("tokens_cut", 0))

        query = only([encoded(query, exactly=False)]).decode()
        asked = {"truncate": True, **fields, "query": query, "return_documents": False}
        if asked.pop("raw_scores", False):
            raise InvalidArgumentError("a server's scores are always from 0 to 1, and never raw")
        return _Job("/v1/rerank", asked, read, False, self._patience, ("documents", "results"))

    def _send(self, job: _Job[T], piece: _Piece) -> Any:
        try:
            return self._connection.ask(*job.request(piece)) if piece.sent() else []
        except Error as error:
            return error

    async def _asend(self, job: _Job[T], piece: _Piece) -> Any:
        try:
            return await self._connection.aask(*job.request(piece)) if piece.sent() else []
        except Error as error:
            return error

    def _do(self, job: _Job[T], texts: Iterable[str]) -> Outcomes[T]:
        for piece in job.pieces(texts):
            answer = self._send(job, piece)
            if job.may_be_one_texts_fault(piece, answer):
                only([self._send(job, _HARMLESS)])
                for one in piece.apart():
                    yield from job.outcomes(one, self._send(job, one))
            else:
                yield from job.outcomes(piece, answer)

    async def _ado(self, job: _Job[T], texts: Sequence[str]) -> list[T | Error]:
        outcomes: list[T | Error] = []
        for piece in job.pieces(texts):
            answer = await self._asend(job, piece)
            if job.may_be_one_texts_fault(piece, answer):
                only([await self._asend(job, _HARMLESS)])
                for one in piece.apart():
                    outcomes += job.outcomes(one, await self._asend(job, one))
            else:
                outcomes += job.outcomes(piece, answer)
        return outcomes

    def _analyze(
        self, texts: Iterable[str], task: Task | str, fields: Fields
    ) -> Outcomes[Analysis]:
        return self._do(self._analysis(task, fields), texts)

    async def _aanalyze(
        self, texts: Sequence[str], task: Task | str, fields: Fields
    ) -> list[Analysis | Error]:
        return await self._ado(self._analysis(task, fields), texts)

    def _mask(self, texts: Iterable[str], fields: Fields) -> Outcomes[Masked]:
        return self._do(self._masking(fields), texts)

    async def _amask(self, texts: Sequence[str], fields: Fields) -> list[Masked | Error]:
        return await self._ado(self._masking(fields), texts)

    def _embed(self, texts: Iterable[str], fields: Fields) -> Outcomes[Embedding]:
        return self._do(self._embedding(fields), texts)

    async def _aembed(self, texts: Sequence[str], fields: Fields) -> list[Embedding | Error]:
        return await self._ado(self._embedding(fields), texts)

    def _score(self, query: str, texts: Sequence[str], fields: Fields) -> Outcomes[Scored]:
        return self._do(self._scoring(query, fields), texts)

    async def _ascore(
        self, query: str, texts: Sequence[str], fields: Fields
    ) -> list[Scored | Error]:
        return await self._ado(self._scoring(query, fields), texts)

    def _translate(self, texts: Iterable[str], fields: Fields) -> Outcomes[Translation]:
        return self._do(self._translation(fields), texts)

    async def _atranslate(self, texts: Sequence[str], fields: Fields) -> list[Translation | Error]:
        return await self._ado(self._translation(fields), texts)

    def _translate_file(self, name: str, content: bytes, fields: Fields) -> TranslatedFile:
        answer = self._connection.ask(*self._upload(name, content, fields))
        return read_file_answer(base64.b64decode(answer["content"]), answer)

    async def _atranslate_file(self, name: str, content: bytes, fields: Fields) -> TranslatedFile:
        answer = await self._connection.aask(*self._upload(name, content, fields))
        return read_file_answer(base64.b64decode(answer["content"]), answer)
