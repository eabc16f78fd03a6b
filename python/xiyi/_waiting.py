"""Feeds texts to a native call and waits for their outcomes, in a thread or in an event loop.

Workers leave outcomes in a mailbox, whose descriptor is waited on like any file's. So the GIL is
free meanwhile, and Ctrl-C works.
"""

import asyncio
import itertools
import os
import select
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

from . import _core
from ._arguments import Pair, encoded, only
from .errors import Error, ModelWarning

T = TypeVar("T")

# Of one call: enough to fill a GPU's batches.
TEXTS_AT_ONCE = 256
# Answers and signals end a wait at once. Python sees an interrupt that is no signal to the waiting
# thread, such as a debugger's, only when the wait times out.
INTERRUPT_MILLISECONDS = 100
# A text of more characters is submitted, and its answer read, off the event loop.
LONG_TEXT = 16 << 10


class Inbox:
    """An event loop's mailbox for one engine. It exists while a call uses it."""

    def __init__(self) -> None:
        self.mailbox = _core.Mailbox()
        self.users = 0
        self._tickets = itertools.count()
        self._waiting: dict[int, asyncio.Future[Any]] = {}

    def expect(self) -> tuple[int, asyncio.Future[Any]]:
        """A new ticket, and the future that gets its answer."""
        ticket = next(self._tickets)
        future = self._waiting[ticket] = asyncio.get_running_loop().create_future()
        return ticket, future

    def deliver(self) -> None:
        for ticket, answer in self.mailbox.take():
            future = self._waiting.pop(ticket)
            if not future.done():
                future.set_result(answer)


Inboxes = dict[asyncio.AbstractEventLoop, Inbox]


@contextmanager
def _inbox(inboxes: Inboxes) -> Iterator[Inbox]:
    loop = asyncio.get_running_loop()
    if loop not in inboxes:
        inboxes[loop] = Inbox()
        loop.add_reader(inboxes[loop].mailbox.fileno(), inboxes[loop].deliver)
    inbox = inboxes[loop]
    inbox.users += 1
    try:
        yield inbox
    finally:
        inbox.users -= 1
        if inbox.users == 0:
            del inboxes[loop]
            loop.remove_reader(inbox.mailbox.fileno())


def _wait_for(mailbox: _core.Mailbox) -> None:
    poller = select.poll()
    poller.register(mailbox, select.POLLIN)
    poller.poll(INTERRUPT_MILLISECONDS)


def _warn(messages: list[str]) -> None:
    for message in messages:
        warnings.warn(message, ModelWarning, stacklevel=2)


class Run(Generic[T]):
    """`read` makes a result of a text and its answer. Leaving early cancels what is unfinished."""

    def __init__(
        self, call: _core.Call, read: Callable[[str, Any], T | Error], *, exactly: bool
    ) -> None:
        self._call, self._read, self._exactly = call, read, exactly
        self._process = os.getpid()

    def _encoded(self, text: str | Pair) -> tuple[bytes] | tuple[bytes, bytes] | Error:
        if not isinstance(text, Pair):
            data = encoded(text, exactly=self._exactly)
            return data if isinstance(data, Error) else (data,)
        first, other = (encoded(part, exactly=self._exactly) for part in text)
        if isinstance(first, Error):
            return first
        return other if isinstance(other, Error) else (first, other)

    def _outcome(self, text: str | Pair, answer: Any) -> T | Error:
        if isinstance(answer, Error):
            return answer
        return self._read(text.text if isinstance(text, Pair) else text, answer)

    def _check_process(self) -> None:
        if os.getpid() != self._process:
            raise Error("this call began before a fork; begin it again in the child")

    def over(self, texts: Iterable[str | Pair]) -> Generator[T | Error, None, None]:
        """A wrong call is raised at once, and not from the generator."""
        mailbox = _core.Mailbox()
        try:
            self._call.bind(mailbox, 0)
            while not (answers := mailbox.take()):
                _wait_for(mailbox)
        except BaseException:
            self._call.cancel()
            raise
        _warn(only(answer for _, answer in answers))
        return self._outcomes(texts, mailbox)

    def _outcomes(
        self, texts: Iterable[str | Pair], mailbox: _core.Mailbox
    ) -> Generator[T | Error, None, None]:
        unanswered: deque[tuple[int, str | Pair]] = deque()
        answers: dict[int, Any] = {}

        def ready(*, wait: bool) -> Iterator[T | Error]:
            self._check_process()
            if wait and unanswered[0][0] not in answers:
                _wait_for(mailbox)
            answers.update(mailbox.take())
            while unanswered and unanswered[0][0] in answers:
                ticket, text = unanswered.popleft()
                yield self._outcome(text, answers.pop(ticket))

        try:
            for ticket, text in enumerate(texts):
                self._check_process()
                data = self._encoded(text)
                if isinstance(data, Error):
                    answers[ticket] = data
                else:
                    self._call.submit(mailbox, ticket, *data)
                unanswered.append((ticket, text))
                yield from ready(wait=False)
                while len(unanswered) >= TEXTS_AT_ONCE:
                    yield from ready(wait=True)
            while unanswered:
                yield from ready(wait=True)
            _warn(self._call.warnings())
        finally:
            self._call.cancel()

    async def _ask(self, inbox: Inbox, text: str | Pair) -> T | Error:
        data = self._encoded(text)
        if isinstance(data, Error):
            return data
        ticket, answer = inbox.expect()
        if (sum(map(len, text)) if isinstance(text, Pair) else len(text)) <= LONG_TEXT:
            self._call.submit(inbox.mailbox, ticket, *data)
            return self._outcome(text, await answer)
        await asyncio.to_thread(self._call.submit, inbox.mailbox, ticket, *data)
        return await asyncio.to_thread(self._outcome, text, await answer)

    async def awaiting(self, texts: Sequence[str | Pair], inboxes: Inboxes) -> list[T | Error]:
        outcomes: list[Any] = [None] * len(texts)
        untaken = enumerate(texts)

        async def work(inbox: Inbox) -> None:
            for index, text in untaken:
                outcomes[index] = await self._ask(inbox, text)

        with _inbox(inboxes) as inbox:
            try:
                ticket, bound = inbox.expect()
                self._call.bind(inbox.mailbox, ticket)
                inbox.deliver()  # A known task is bound already, and need not wait for the loop.
                _warn(only([await bound]))
                await asyncio.gather(*(work(inbox) for _ in range(min(len(texts), TEXTS_AT_ONCE))))
                _warn(self._call.warnings())
            finally:
                self._call.cancel()
        return outcomes
