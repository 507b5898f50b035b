"""What a `Grammar` reads from its schema's text, apart from the masks."""

import json
from typing import Any

from guided.errors import InvalidResultError
from guided.files import JsonSyntaxError, parse_json, unwrap_schema
from guided.schema.refs import Place, Resolver
from guided.schema.validation import validator_for

_VALUES_OF_TYPE: dict[str, list[Any]] = {"boolean": [True, False], "null": [None]}
_DEEPEST_LISTING = 4


def schema_in(source: str) -> Any:
    return unwrap_schema(json.loads(source))


def checked_value(source: str, text: str) -> Any:
    try:
        value = parse_json(text)
    except JsonSyntaxError as error:
        raise InvalidResultError(f"the result is not JSON: {error}", text) from None
    if problems := validator_for(source).problems(value):
        raise InvalidResultError(f"the result does not fit the schema: {problems[0]}", text)
    return value


def listed_texts(source: str) -> tuple[str, ...] | None:
    """Each valid value as JSON, if the schema lists them."""
    root = Place.root(schema_in(source))
    values = _listed(root, Resolver(root), _DEEPEST_LISTING)
    if values is None:
        return None
    problems = validator_for(source).problems
    valid = (value for value in [*values, None] if not problems(value))  # `nullable` may add null
    return tuple(dict.fromkeys(json.dumps(value, ensure_ascii=False) for value in valid))


def _listed(place: Place, resolver: Resolver, depth: int) -> list[Any] | None:
    """Values among which are all the valid ones."""
    if depth == 0:
        return None
    match place.schema:
        case {"const": value}:
            return [value]
        case {"enum": list(values)}:
            return values
        case {"type": str(name)} if name in _VALUES_OF_TYPE:
            return _VALUES_OF_TYPE[name]
        case {"$ref": str(reference)}:
            return _listed(resolver.resolve(reference, place), resolver, depth - 1)
        case {"anyOf": list()} | {"oneOf": list()}:
            keyword = "anyOf" if "anyOf" in place.schema else "oneOf"
            branches = (place.child(keyword, index) for index in range(len(place.schema[keyword])))
            lists = [_listed(branch, resolver, depth - 1) for branch in branches]
            return None if None in lists else [value for values in lists for value in values or ()]
    return None
