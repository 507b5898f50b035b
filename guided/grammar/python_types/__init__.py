"""Python types as schemas, and JSON as instances of them.

The standard library's types need nothing installed. Whatever is Pydantic's is handed to Pydantic.
"""

from datetime import date
from functools import lru_cache
from typing import Any

from guided.errors import GrammarError, InvalidResultError
from guided.files import parse_json
from guided.grammar.python_types.builder import Builder
from guided.grammar.python_types.codec import Codec

__all__ = ["instance_of", "schema_of"]


def schema_of(python_type: object) -> dict[str, Any]:
    """A schema whose every document gives an instance, unless the type's own code then objects."""
    return _codec_of(python_type).schema


def instance_of(python_type: object, text: str) -> Any:
    """The instance for a JSON text that fits `schema_of(python_type)`."""
    codec = _codec_of(python_type)
    try:
        return codec.decode(parse_json(text))
    except Exception as error:  # validators and `__post_init__` may raise anything
        name = python_type.__name__ if isinstance(python_type, type) else python_type
        raise InvalidResultError(f"the result is no valid {name}: {error}", text) from error


def _codec_of(python_type: Any) -> Codec:
    try:
        hash(python_type)
    except TypeError:
        return _build(python_type)
    # `Literal["a", "b"]` equals `Literal["b", "a"]`, and `int | str` equals `str | int`; their texts differ.
    # The schema of a past or future date changes with the day.
    return _cached(python_type, repr(python_type), date.today())


@lru_cache(maxsize=256)
def _cached(python_type: Any, spelling: str, day: date) -> Codec:
    return _build(python_type)


def _build(python_type: Any) -> Codec:
    try:
        return Builder().document(python_type)
    except RecursionError:
        raise GrammarError("the type is nested too deeply") from None
