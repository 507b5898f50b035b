"""Reads a JSON object so that no field of it goes unnoticed."""

import reprlib
from collections.abc import Mapping
from typing import Any

from guided.server.errors import ApiError

_KINDS = {str: "a string", int: "a whole number", bool: "true or false", list: "a list", dict: "an object"}


class Fields:
    """Each field can be taken once, and `finish` refuses the rest. A null counts as absent."""

    def __init__(self, data: Mapping[str, Any], path: tuple[str, ...] = ()) -> None:
        self._left = {name: value for name, value in data.items() if value is not None}
        self._path = path

    def __contains__(self, name: str) -> bool:
        return name in self._left

    def take(self, name: str, *kinds: type, default: Any = None) -> Any:
        """The field's value, which is of one of `kinds` if any are given."""
        if name not in self._left:
            return default
        value = self._left.pop(name)
        if kinds and type(value) not in kinds:
            expected = " or ".join(_KINDS[kind] for kind in kinds)
            raise self.refusal(name, f"must be {expected}, not {reprlib.repr(value)}", "invalid_type")
        return value

    def need(self, name: str, *kinds: type) -> Any:
        if name not in self:
            raise self.refusal(name, "is required", "missing_required_parameter")
        return self.take(name, *kinds)

    def count(self, name: str, low: int, high: int) -> int | None:
        value: int | None = self.take(name, int)
        if value is not None and not low <= value <= high:
            raise self.refusal(name, f"must be from {low} to {high}, not {reprlib.repr(value)}")
        return value

    def inside(self, name: str) -> Fields:
        """The fields of an object, or none if it is absent."""
        return Fields(self.take(name, dict, default={}), (*self._path, name))

    def allow_only(self, harmless: Mapping[str, tuple[Any, ...]]) -> None:
        """Take fields that we do not have, provided that their values ask for nothing."""
        for name, values in harmless.items():
            if name in self and self.take(name) not in values:
                raise self.refusal(name, "is not supported with this value", "unsupported_value")

    def finish(self) -> None:
        for name in self._left:
            raise self.refusal(name[:100], "is not a parameter of this server", "unsupported_parameter")

    def refusal(self, name: str, problem: str, code: str = "invalid_value") -> ApiError:
        path = (*self._path, name)
        return ApiError(f"{'.'.join(path)} {problem}", path[0], code)
