"""JSON or a file over HTTP to one server, with retries, for threads and for event loops."""

import asyncio
import email.utils
import math
import os
import random
import time
from asyncio import sleep as async_sleep
from collections.abc import AsyncGenerator
from time import sleep
from typing import Any

import httpx

from ._access import Access
from ._arguments import to_json
from .errors import (
    AuthenticationError,
    DeadlineError,
    Error,
    ForbiddenError,
    InvalidArgumentError,
    LimitError,
    NetworkError,
    NotFoundError,
    OverloadedError,
    UnavailableError,
    UnsupportedError,
)
from .examples import request_json
from .results import WrittenFloat

_BY_STATUS: dict[int, type[Error]] = {
    **dict.fromkeys((400, 405), InvalidArgumentError),
    401: AuthenticationError,
    403: ForbiddenError,
    404: NotFoundError,
    **dict.fromkeys((408, 504), DeadlineError),
    **dict.fromkeys((413, 431), LimitError),
    429: OverloadedError,
    501: UnsupportedError,
    502: NetworkError,
    503: UnavailableError,
}
_FIRST_PAUSE = 0.2
_LONGEST_PAUSE = 8.0
# The server gives up first, so that its answer, which names the cause, is the one that is raised.
_GRACE = 0.5
# Of an event loop. Further requests wait here, since httpx takes time quadratic in its own queue.
_CONNECTIONS = 32


def _is_http_url(url: str) -> bool:
    try:
        return httpx.URL(url).scheme in ("http", "https")
    except httpx.InvalidURL:  # Its message may quote a password.
        return False


def _retry_after(response: httpx.Response) -> float:
    value = response.headers.get("retry-after", "0")
    if value.isdecimal():
        return int(value)
    date = email.utils.parsedate_tz(value)
    return email.utils.mktime_tz(date) - time.time() if date else 0


class _Attempts:
    """One request's tries. Requests change nothing in the server, so each may be repeated."""

    def __init__(self, route: str, body: dict[str, Any] | None, deadline: float, retries: int):
        self._route, self._body, self._deadline, self._retries = route, body, deadline, retries
        self._failures = 0
        self.answer: Any = None

    def request(self) -> dict[str, Any]:
        left = self._deadline - time.monotonic()
        if left <= 0:
            raise DeadlineError("the deadline passed")
        timed = left != math.inf
        request = {"method": "GET", "url": self._route, "timeout": left + _GRACE if timed else None}
        if self._body is None:
            return request
        body = self._body | ({"timeout_ms": math.ceil(1000 * left)} if timed else {})
        request["method"] = "POST"
        if "file" not in body:
            kind = {"Content-Type": "application/json"}
            return request | {"content": request_json(body).encode(), "headers": kind}
        files = {"file": body.pop("file")}
        form = {key: one if isinstance(one, str) else to_json(one) for key, one in body.items()}
        return request | {"files": files, "data": form}

    def pause_after(self, result: httpx.Response | httpx.HTTPError) -> float | None:
        """None if there is an answer. Raises if no further try is worth it."""
        if isinstance(result, httpx.TimeoutException):
            raise DeadlineError(f"{result.request.url.host} did not answer in time") from result
        if isinstance(result, httpx.HTTPError):
            error: Error = NetworkError(
                f"cannot reach {result.request.url.netloc.decode()}: {result}"
            )
            asked = 0.0
        else:
            try:
                self.answer = result.json(parse_float=WrittenFloat)
                # An incomplete translation is a row with an error, as it is among others.
                if result.is_success or (
                    result.status_code == 422
                    and ("translation" in self.answer or "content" in self.answer)
                ):
                    return None
                cause = self.answer["error"]
                if isinstance(cause, dict):  # On the routes that have OpenAI's errors.
                    cause = cause["message"]
            except (ValueError, LookupError, TypeError):  # A proxy's page, or another server.
                cause = f"HTTP {result.status_code}, and not from xiyi: {result.text[:200]}"
            error = _BY_STATUS.get(result.status_code, Error)(cause)
            asked = _retry_after(result)
        backoff = min(math.ldexp(_FIRST_PAUSE, min(self._failures, 16)), _LONGEST_PAUSE)
        # Clients that were refused together must not come back together.
        pause = max(asked, backoff) + random.uniform(0, backoff)
        self._failures += 1
        if (
            not isinstance(error, NetworkError | OverloadedError)
            or self._failures > self._retries
            or time.monotonic() + pause >= self._deadline
        ):
            raise error
        return pause


class _LoopPool:
    def __init__(self, settings: dict[str, Any]) -> None:
        self.client = httpx.AsyncClient(**settings)
        self.room = asyncio.Semaphore(_CONNECTIONS)
        self.life = self._life()

    async def _life(self) -> AsyncGenerator[None, None]:
        """A loop closes its unfinished generators before it ends, and so this pool."""
        try:
            yield
        finally:
            await self.client.aclose()


class Connection:
    """Sockets belong to a process, and asynchronous ones to a loop, so each has its own pool."""

    def __init__(self, access: Access, retries: int) -> None:
        self._access, self._retries = access, retries
        self._pools: dict[int, httpx.Client] = {}
        self._loops: dict[asyncio.AbstractEventLoop, _LoopPool] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Connection, (self._access, self._retries)

    def check(self) -> None:
        self._settings()

    def _settings(self) -> dict[str, Any]:
        url, api_key = self._access.reveal()
        if not _is_http_url(url):
            raise InvalidArgumentError(
                f"the server's URL must be a valid http:// or https:// one: {self._access}"
            )
        api_key = api_key and api_key.strip()
        if api_key and not (api_key.isascii() and api_key.isprintable()):
            raise InvalidArgumentError("the API key must be printable ASCII")
        key = {"Authorization": f"Bearer {api_key}"} if api_key else {}
        return {
            "base_url": url,
            "headers": key,
            "limits": httpx.Limits(max_keepalive_connections=_CONNECTIONS),
        }

    def _pool(self) -> httpx.Client:
        pid = os.getpid()
        return self._pools.get(pid) or self._pools.setdefault(pid, httpx.Client(**self._settings()))

    async def _async_pool(self) -> _LoopPool:
        loop = asyncio.get_running_loop()
        if loop not in self._loops:
            for ended in [other for other in list(self._loops) if other.is_closed()]:
                self._loops.pop(ended, None)
            self._loops[loop] = _LoopPool(self._settings())
            await anext(self._loops[loop].life)
        return self._loops[loop]

    def ask(self, route: str, body: dict[str, Any] | None, deadline: float) -> Any:
        attempts = _Attempts(route, body, deadline, self._retries)
        while True:
            result: httpx.Response | httpx.HTTPError
            try:
                result = self._pool().request(**attempts.request())
            except httpx.HTTPError as error:
                result = error
            if (pause := attempts.pause_after(result)) is None:
                return attempts.answer
            sleep(pause)

    async def aask(self, route: str, body: dict[str, Any] | None, deadline: float) -> Any:
        attempts = _Attempts(route, body, deadline, self._retries)
        while True:
            result: httpx.Response | httpx.HTTPError
            try:
                pool = await self._async_pool()
                async with pool.room:
                    result = await pool.client.request(**attempts.request())
            except httpx.HTTPError as error:
                result = error
            if (pause := attempts.pause_after(result)) is None:
                return attempts.answer
            await async_sleep(pause)

    def close(self) -> None:
        if pool := self._pools.pop(os.getpid(), None):
            pool.close()

    async def aclose(self) -> None:
        self.close()
        if pool := self._loops.pop(asyncio.get_running_loop(), None):
            await pool.life.aclose()
