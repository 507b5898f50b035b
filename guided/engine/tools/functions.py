"""Typed Python functions as tools. Their parameters become a dataclass, which is a type like any other."""

import inspect
from collections.abc import Callable
from copy import deepcopy
from dataclasses import field, fields, make_dataclass
from functools import lru_cache
from typing import Any, get_type_hints

from guided.errors import RequestError

_UNNAMED = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.VAR_POSITIONAL)


def describe_function(function: Callable[..., Any]) -> dict[str, Any]:
    """Its name, its docstring, and the schema of its parameters."""
    from guided.grammar.python_types import schema_of

    if not (inspect.isfunction(function) or inspect.ismethod(function)):
        raise RequestError(f"{function!r} is not a function or a method")
    declared = _parameters(function)
    parameters = deepcopy(schema_of(declared))  # the original is cached
    for own in ("title", "description"):  # these are the dataclass's
        parameters.pop(own, None)
    for parameter in fields(declared):
        notes = [note for note in getattr(parameter.type, "__metadata__", ()) if isinstance(note, str)]
        if notes and isinstance(schema := parameters["properties"].get(parameter.name), dict):
            schema["description"] = " ".join(notes)
    return {"name": function.__name__, "description": inspect.getdoc(function), "parameters": parameters}


def keyword_arguments(function: Callable[..., Any], text: str) -> dict[str, Any]:
    """JSON arguments as the types that the function declares."""
    from guided.grammar.python_types import instance_of

    instance = instance_of(_parameters(function), text)
    return {parameter.name: getattr(instance, parameter.name) for parameter in fields(instance)}


@lru_cache(256)
def _parameters(function: Callable[..., Any]) -> type[Any]:
    name = function.__name__
    try:
        types = get_type_hints(function, include_extras=True)
    except NameError as error:
        raise RequestError(f"the types of {name} cannot be resolved: {error}") from None
    declared: list[Any] = []
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind in _UNNAMED or parameter.kind is parameter.VAR_KEYWORD:
            raise RequestError(f"{name} cannot be given its parameter {parameter.name!r} by name")
        if parameter.name not in types:
            raise RequestError(f"the parameter {parameter.name!r} of {name} has no type")
        declared.append((parameter.name, types[parameter.name], _field(parameter.default)))
    return make_dataclass(name, declared, kw_only=True)


def _field(default: object) -> Any:
    if default is inspect.Parameter.empty:
        return field()
    # A dataclass refuses a mutable default, which a function may have.
    return field(default_factory=lambda: default) if default.__hash__ is None else field(default=default)
