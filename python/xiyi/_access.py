"""A server's URL and key, held so that no pickle, repr or message has the secrets in them."""

import os
import re
from typing import Any, Self

from .errors import AuthenticationError


def without_credentials(url: str) -> str:
    """Without a user, a password or a query. The URL may be malformed."""
    return re.split(r"[?#]", re.sub(r"^(\w+://)?.*@", r"\1", url, flags=re.DOTALL))[0]


class Access:
    """The two variables name where the environment has a key, and a URL with its credentials."""

    def __init__(self, url: str, key: str | None, key_variable: str, url_variable: str) -> None:
        self._url, self._key = url, key or os.environ.get(key_variable)
        self._variables = key_variable, url_variable
        self._withheld = False

    def reveal(self) -> tuple[str, str | None]:
        """The URL and the key. Raises if a pickle left them out and the environment lacks them."""
        if not self._withheld:
            return self._url, self._key
        key_variable, url_variable = self._variables
        key, url = os.environ.get(key_variable), os.environ.get(url_variable, "")
        if without_credentials(url) == self._url:
            return url, key
        if key:
            return self._url, key
        raise AuthenticationError(
            f"a pickle does not hold the credentials for {self}; in this process set {key_variable}"
            f" to the key, or {url_variable} to that URL with its credentials"
        )

    def __getstate__(self) -> dict[str, Any]:
        withheld = self._withheld or bool(self._key) or str(self) != self._url
        return vars(self) | {"_url": str(self), "_key": None, "_withheld": withheld}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        # Only this process may have a key, as when a cluster's workers do and its driver does not.
        if not self._withheld:
            self._key = os.environ.get(self._variables[0])

    def __deepcopy__(self, _memo: object) -> Self:
        return self

    def __repr__(self) -> str:
        return without_credentials(self._url)
