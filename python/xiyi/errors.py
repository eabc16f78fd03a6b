"""What xiyi raises. Each is an `Error`, and also the built-in exception that fits."""

from typing import Any

from .results import TranslatedFile, Translation


class Error(Exception):
    """Its message names the cause, in words fit to show to a user."""


class InvalidArgumentError(Error, ValueError):
    """A text, task, option or configuration that cannot be used."""


class NotFoundError(InvalidArgumentError):
    """There is no such named task, or on a server no such model."""


class UnsupportedError(Error):
    """Another server offers this, and xiyi does not."""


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


class UnavailableError(OverloadedError):
    """A server is stopping, or holds all that it can."""


class DeadlineError(Error, TimeoutError):
    """The timeout passed."""


class CancelledError(Error):
    """The work was given up before it finished."""


class AuthenticationError(Error, PermissionError):
    """A server refused the API key, or an unpickled object lacks its key."""


class ForbiddenError(AuthenticationError):
    """A server's key or settings do not allow it."""


class MissingFieldError(Error, LookupError):
    """Nothing was found for a schema's field that has no default and cannot be None."""


class IncompleteError(Error):
    """Part of a translation is missing, or is not in the target language.

    `translation` has what there is, and its notes mark the passages at fault.
    """

    def __init__(self, message: str, translation: Translation) -> None:
        super().__init__(message)
        self.translation = translation

    def __reduce__(self) -> tuple[Any, ...]:
        return IncompleteError, (str(self), self.translation)


class IncompleteFileError(Error):
    """The same of a file. `file` is whole, and its notes mark the passages at fault."""

    def __init__(self, message: str, file: TranslatedFile) -> None:
        super().__init__(message)
        self.file = file

    def __reduce__(self) -> tuple[Any, ...]:
        return IncompleteFileError, (str(self), self.file)


class BatchError(Error):
    """Some texts of a batch, or files of a folder, failed. `outcomes` has one for each."""

    def __init__(self, message: str, outcomes: list[Any]) -> None:
        super().__init__(message)
        self.outcomes = outcomes

    def __reduce__(self) -> tuple[Any, ...]:
        return BatchError, (str(self), self.outcomes)


class ModelWarning(UserWarning):
    """Something doubtful about a model or its examples, or a licence that limits its use."""


class TruncationWarning(UserWarning):
    """A text was longer than its model reads, and what was returned has no place to say so."""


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
    Error,  # kIncomplete, which in practice comes with its translation.
    NotFoundError,
    UnsupportedError,
    UnavailableError,
    ForbiddenError,
)
