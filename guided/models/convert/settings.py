"""Reading a model's JSON settings, and refusing those that we do not reproduce."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from guided.errors import ModelError


class UnsupportedModelError(ModelError):
    """The model is sound, but the converter could not reproduce it. The message is the reason."""


def read_settings(path: Path) -> dict[str, Any]:
    """The object in a JSON file; empty if there is no such file."""
    if not path.is_file():
        return {}
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise ModelError(f"{path} is not a JSON object: {error}") from error


def require(settings: Mapping[str, Any], key: str, *allowed: object) -> None:
    if settings.get(key) not in allowed:
        raise UnsupportedModelError(f"its {key} is {json.dumps(settings.get(key))[:80]}")
