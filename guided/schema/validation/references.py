"""`$ref` on prepared schemas: each target judges each value once, and recursion never overflows the stack."""

import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import Any

from jsonschema import ValidationError

from guided.errors import GrammarError
from guided.schema.validation.keywords import Errors
from guided.schema.validation.preparing import Target

_FRAMES_A_THREAD = 300

# Without this, a union that recurses takes time exponential in the depth of the value.
_verdicts: ContextVar[dict[tuple[Target, int], list[ValidationError] | None]] = ContextVar("verdicts")


@contextmanager
def remembering_verdicts() -> Iterator[None]:
    """Around the validation of one value, whose parts keep their ids meanwhile."""
    token = _verdicts.set({})
    try:
        yield
    finally:
        _verdicts.reset(token)


def reference(validator: Any, target: Target, value: Any, schema: Any) -> Errors:
    verdicts, key = _verdicts.get(), (target, id(value))
    if key not in verdicts:
        verdicts[key] = None
        errors = _with_room_on_the_stack(lambda: list(validator.descend(value, target.schema)))
        distinct = {
            (*error.path, error.validator, id(error.schema), error.message): error for error in errors
        }
        verdicts[key] = list(distinct.values())
    if (verdict := verdicts[key]) is None:
        raise GrammarError("the schema refers to itself without going into an item or a member")
    return map(_copy, verdict)


def _copy(error: ValidationError) -> ValidationError:
    """The callers add their steps to an error's paths. The one through the schema is long, and not needed."""
    twin = ValidationError.create_from(error)
    twin.schema_path.clear()
    return twin


def _with_room_on_the_stack(work: Callable[[], list[ValidationError]]) -> list[ValidationError]:
    """Python's recursion limit holds for each thread apart, and raising it would affect the whole program."""
    try:
        sys._getframe(_FRAMES_A_THREAD)
    except ValueError:
        pass
    else:
        with ThreadPoolExecutor(1) as fresh:
            return fresh.submit(copy_context().run, work).result()
    return work()
