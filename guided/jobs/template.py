"""A prompt with `{column}` in it."""

import json
import re
from collections.abc import Collection, Mapping
from typing import Any

from guided.errors import InputError
from guided.jobs.rows import canonical_name

# Braces around anything else stay as they are, so that a prompt can show JSON without escapes.
_NAME = r"(\w(?:[^{}\"':\n]*[^{}\"':\s])?)"
_PLACE = re.compile(r"\{\{ *" + _NAME + r" *\}\}|\{" + _NAME + r"\}")
_FORMATTED = re.compile(r"\{\w+(?:![rsa]|:[<>^]\d+|:[\d,]*\.\d+[a-z%]?|:\d*[,d])\}")


class Template:
    """Unlike `str.format`, it only looks names up, and a name may hold spaces and dots."""

    def __init__(self, text: str) -> None:
        if formatted := _FORMATTED.search(text):  # left as it is, it would reach the model unfilled
            raise InputError(f"a template takes a column's name alone, with no format as in {formatted[0]}")
        self.text = text
        self._names = {double or single for double, single in _PLACE.findall(text)}
        if not self._names:
            raise InputError("the template names no {column}, so every row would get the same prompt")

    def missing_from(self, columns: Collection[str]) -> list[str]:
        return sorted(
            name for name in self._names if name not in columns and canonical_name(name) not in columns
        )

    def fill(self, row: Mapping[str, Any]) -> str:
        return _PLACE.sub(lambda place: _text_of(place[1] or place[2], row), self.text)


def _text_of(name: str, row: Mapping[str, Any]) -> str:
    value = row.get(name, row.get(canonical_name(name)))
    if value is None:
        raise InputError(f"the template needs {name!r}, which this row lacks")
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)
