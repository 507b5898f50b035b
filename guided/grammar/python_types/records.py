"""The fields of dataclasses, TypedDicts and named tuples."""

import dataclasses
import inspect
from typing import (
    Annotated,
    Any,
    NamedTuple,
    NotRequired,
    ReadOnly,
    Required,
    TypeVar,
    get_args,
    get_origin,
    get_type_hints,
)

from typing_extensions import is_typeddict

from guided.errors import GrammarError


class Field(NamedTuple):
    name: str
    type: Any
    required: bool


def is_named_tuple(cls: Any) -> bool:
    return isinstance(cls, type) and issubclass(cls, tuple) and hasattr(cls, "_fields")


def is_record(cls: Any) -> bool:
    return isinstance(cls, type) and (
        dataclasses.is_dataclass(cls) or is_typeddict(cls) or is_named_tuple(cls)
    )


def fields_of(cls: Any) -> list[Field]:
    """What the class is made from, in declared order."""
    try:
        # A class inside a function can name itself, though the function's other names are out of reach.
        hints = get_type_hints(cls, localns={cls.__name__: cls}, include_extras=True)
    except NameError as error:
        raise GrammarError(f"the types in {cls.__name__} cannot be resolved: {error}") from None
    if is_typeddict(cls):
        return [_typed_key(name, hint, name in cls.__required_keys__) for name, hint in hints.items()]
    return [
        Field(name, _unwrapped(hints.get(name, Any)), parameter.default is parameter.empty)
        for name, parameter in inspect.signature(cls).parameters.items()
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    ]


def type_arguments(cls: Any, arguments: tuple[Any, ...]) -> dict[Any, Any]:
    """What each type variable of a generic class stands for, those of its bases included."""
    bound = dict(zip(getattr(cls, "__parameters__", ()), arguments, strict=False))
    inherited: dict[Any, Any] = {}
    for base in getattr(cls, "__orig_bases__", ()):
        if is_record(get_origin(base)):
            inherited |= type_arguments(get_origin(base), get_args(substitute(base, bound)))
    return inherited | bound


def substitute(hint: Any, arguments: dict[Any, Any]) -> Any:
    if isinstance(hint, TypeVar):
        return arguments.get(hint, hint)
    variables = getattr(hint, "__parameters__", ()) if get_origin(hint) else ()
    return hint[tuple(arguments.get(variable, variable) for variable in variables)] if variables else hint


def _unwrapped(hint: Any) -> Any:
    return hint.type if isinstance(hint, dataclasses.InitVar) else hint


def _typed_key(name: str, hint: Any, required: bool) -> Field:
    """`__required_keys__` cannot see a `NotRequired` in an annotation that is a string."""
    origin = get_origin(hint)
    if origin is Annotated:
        inner = _typed_key(name, hint.__origin__, required)
        return inner._replace(type=Annotated[inner.type, *hint.__metadata__])
    if origin in (Required, NotRequired, ReadOnly):
        return _typed_key(name, get_args(hint)[0], required if origin is ReadOnly else origin is Required)
    return Field(name, hint, required)
