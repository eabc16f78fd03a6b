"""Feeds texts to a native call and waits for their outcomes, in a thread or in an event loop.

Workers leave outcomes in a mailbox, whose descriptor is waited on like any file's. So the GIL is
free meanwhile, and Ctrl-C works.
"""

import asyncio
import itertools
import os
import select
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

from . import _core
from ._arguments import encoded
from .errors import Error

T = TypeVar("T")

# Of one call: enough to fill a GPU's batches.
TEXTS_AT_ONCE = 256
# Of all calls in an event loop. Further ones wait their turn there, and do not poll a full queue.
TEXTS_OF_A_LOOP = 2048
RETRY_SECONDS = 0.005
# An interrupt that is not a signal to the waiting thread, as a debugger's, takes this long.
WAKE_SECONDS = 0.1


class Desk:
    """An event loop's mailbox for one engine, which is there while someone waits."""

    def __init__(self) -> None:
        self.mailbox = _core.Mailbox()
        self.room = asyncio.Semaphore(TEXTS_OF_A_LOOP)
        self.tickets = itertools.count()
        self.waiting: dict[int, asyncio.Future[Any]] = {}
        self.users = 0

    def deliver(self) -> None:
        for ticket, content in self.mailbox.take():
            future = self.waiting.pop(ticket, None)
            if future is not None and not future.done():
                future.set_result(content)

    async def ask(self, call: _core.Call, text: bytes) -> Any:
        async with self.room:
            ticket = next(self.tickets)
            while not call.submit(self.mailbox, ticket, text):
                await asyncio.sleep(RETRY_SECONDS)
            future = self.waiting[ticket] = asyncio.get_running_loop().create_future()
            return await future


Desks = dict[asyncio.AbstractEventLoop, Desk]


@contextmanager
def _desk(desks: Desks) -> Iterator[Desk]:
    loop = asyncio.get_running_loop()
    if loop not in desks:
        desks[loop] = Desk()
        loop.add_reader(desks[loop].mailbox.fileno(), desks[loop].deliver)
    desk = desks[loop]
    desk.users += 1
    try:
        yield desk
    finally:
        desk.users -= 1
        if desk.users == 0:
            del desks[loop]
            loop.remove_reader(desk.mailbox.fileno())


class Run(Generic[T]):
    """`read` makes an answer of a text and its letter. Leaving early cancels what is unfinished."""

    def __init__(
        self, call: _core.Call, read: Callable[[str, Any], T | Error], *, exactly: bool
    ) -> None:
        self._call, self._read, self._exactly = call, read, exactly
        self._process = os.getpid()

    def _outcome(self, text: str, content: Any) -> T | Error:
        return content if isinstance(content, Error) else self._read(text, content)

    def _check_process(self) -> None:
        if os.getpid() != self._process:
            raise Error("this call began before a fork; begin it again in the child")

    def over(self, texts: Iterable[str]) -> Generator[T | Error, None, None]:
        mailbox = _core.Mailbox()
        poller = select.poll()
        poller.register(mailbox, select.POLLIN)
        unanswered: deque[tuple[int, str]] = deque()
        letters: dict[int, Any] = {}

        def ready(patience: float) -> Iterator[T | Error]:
            self._check_process()
            if patience and not (unanswered and unanswered[0][0] in letters):
                poller.poll(1000 * patience)
            letters.update(mailbox.take())
            while unanswered and unanswered[0][0] in letters:
                ticket, text = unanswered.popleft()
                yield self._outcome(text, letters.pop(ticket))

        try:
            for ticket, text in enumerate(texts):
                self._check_process()
                data = encoded(text, exactly=self._exactly)
                if isinstance(data, Error):
                    letters[ticket] = data
                else:
                    while not self._call.submit(mailbox, ticket, data):
                        yield from ready(RETRY_SECONDS)
                unanswered.append((ticket, text))
                yield from ready(0)
                while len(unanswered) >= TEXTS_AT_ONCE:
                    yield from ready(WAKE_SECONDS)
            while unanswered:
                yield from ready(WAKE_SECONDS)
        finally:
            self._call.cancel()

    async def awaiting(self, texts: Sequence[str], desks: Desks) -> list[T | Error]:
        outcomes: list[Any] = [None] * len(texts)
        untaken = enumerate(texts)

        async def work(desk: Desk) -> None:
            for index, text in untaken:
                data = encoded(text, exactly=self._exactly)
                content = data if isinstance(data, Error) else await desk.ask(self._call, data)
                outcomes[index] = self._outcome(text, content)

        with _desk(desks) as desk:
            try:
                await asyncio.gather(*(work(desk) for _ in range(min(len(texts), TEXTS_AT_ONCE))))
            finally:
                self._call.cancel()
        return outcomes
