"""What xiyi raises. Each is an `Error`, and also the built-in exception that fits."""

from typing import Any


class Error(Exception):
    """Its message names the cause, in words fit to show to a user."""


class InvalidArgumentError(Error, ValueError):
    """A text, task, option or configuration that cannot be used."""


class LimitError(Error, ValueError):
    """The input is past a stated limit."""


class ModelError(Error):
    """Model or adapter files are missing, damaged or do not belong together."""


class NetworkError(Error, ConnectionError):
    """A download failed, or a server could not be reached."""


class FileError(Error, OSError):
    """A file could not be read or written."""


class OverloadedError(Error):
    """A server stayed busy through all retries."""


class DeadlineError(Error, TimeoutError):
    """The timeout passed."""


class CancelledError(Error):
    """The work was given up before it finished."""


class AuthenticationError(Error, PermissionError):
    """A server refused the API key."""


class MissingFieldError(Error, LookupError):
    """Nothing was found for a schema's field that has no default and cannot be None."""


class BatchError(Error):
    """Some texts of a batch failed. `outcomes` has each text's answer or error."""

    def __init__(self, message: str, outcomes: list[Any]) -> None:
        super().__init__(message)
        self.outcomes = outcomes

    def __reduce__(self) -> tuple[Any, ...]:
        return BatchError, (str(self), self.outcomes)


class ModelWarning(UserWarning):
    """Something doubtful about a model, or a licence that limits its use."""


# In the order of xiyi::ErrorCode.
_BY_CODE = (
    InvalidArgumentError,
    LimitError,
    ModelError,
    NetworkError,
    FileError,
    OverloadedError,
    DeadlineError,
    CancelledError,
    Error,
)
