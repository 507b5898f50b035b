"""Files that hold one JSON value."""

import os
from typing import Any

from guided.files.json_text import parse_json
from guided.files.text import FilePath, read_text
from guided.limits import MAX_DOCUMENT_DEPTH


def read_data(path: FilePath, max_bytes: int | None = None, max_depth: int = MAX_DOCUMENT_DEPTH) -> Any:
    """The value of a JSON file, or of a YAML file if its extension says so."""
    text = read_text(path, max_bytes)
    if is_yaml(path):
        from guided.files.yaml_text import parse_yaml  # PyYAML is slow to import

        return parse_yaml(text, path, max_depth)
    return parse_json(text, path, max_depth=max_depth)


def is_yaml(path: FilePath) -> bool:
    return os.fspath(path).lower().endswith((".yaml", ".yml"))
