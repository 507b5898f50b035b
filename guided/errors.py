"""Every error that `guided` raises."""

from collections.abc import Iterator
from contextlib import contextmanager


class GuidedError(Exception):
    """The base of all our errors. The message is fit to show to a user."""


class InputError(GuidedError):
    """A file or a value cannot be used."""


class GrammarError(GuidedError):
    """A schema or grammar is malformed, unsatisfiable, unsupported or past a limit."""

    def __init__(self, message: str, pointer: str | None = None) -> None:
        super().__init__(message)
        self.pointer = pointer

    def __str__(self) -> str:
        message = super().__str__()
        return message if self.pointer is None else f"{message} (at #{self.pointer})"


class VocabularyError(GuidedError):
    """A vocabulary cannot be built, or cannot spell a text."""


class ConstraintError(GuidedError):
    """Matching cannot go on: a dead end, or a matcher past its limits."""


class TokenNotAllowedError(ConstraintError):
    """The grammar forbids a committed token. The constraint is unchanged."""


class SamplingError(GuidedError):
    """No token is left to choose, or the grammar forces one that a processor bans."""


class RequestError(GuidedError):
    """A request is malformed; `field` names the option at fault."""

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field


class PromptTooLongError(RequestError):
    """The prompt leaves no room in the context."""


class ModelError(GuidedError):
    """A model cannot be found, converted, loaded or run, or it is closed."""


class ResultError(GuidedError):
    """A run gave no valid value; `text` is what it did give."""

    def __init__(self, message: str, text: str = "") -> None:
        super().__init__(message)
        self.text = text


class IncompleteError(ResultError):
    """The run was cut off before the value was whole."""


class InvalidResultError(ResultError):
    """A finished text fails the user's original schema or type."""


class MissingExtraError(GuidedError, ImportError):
    """An optional dependency is not installed."""


@contextmanager
def requires_extra(extra: str) -> Iterator[None]:
    """Wrap the imports of an optional dependency, so that its absence gives the install command."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f'{error.name} is not installed; in the guided checkout run: pip install ".[{extra}]"'
        ) from error
