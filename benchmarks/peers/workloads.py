"""Rows of a prompt, a schema and the expected record, and how answers to them are scored."""

import json
import os
from pathlib import Path

import jsonschema_rs

FOLDER = Path(__file__).parent.parent / "workloads"
DEFAULT_WORKLOADS = ["extraction", "emails+receipts+logs", "classification", "tools", "invention"]
WARM_UP = {
    "prompt": "Is water wet?",
    "schema": {"type": "object", "properties": {"yes": {"type": "boolean"}}, "required": ["yes"]},
}


def read_workload(name, split="all", limit=None):
    """`a+b` pools two files, taking a row from each in turn. A row with no split is in every split."""
    files = []
    for part in name.split("+"):
        rows = [json.loads(line) for line in _path(part).read_text(encoding="utf-8").splitlines()]
        files.append([row for row in rows if split in ("all", row.get("split", split))])
    turns = sorted((place, file) for file, rows in enumerate(files) for place in range(len(rows)))
    return [files[file][place] for place, file in turns[:limit]]


def _path(name):
    if name != "extraction":
        return FOLDER / f"{name}.jsonl"
    if "GUIDED_CORPORA" not in os.environ:
        raise FileNotFoundError("the extraction workload needs the folder that GUIDED_CORPORA names")
    return Path(os.environ["GUIDED_CORPORA"], "extraction.jsonl")


def score(row, text):
    """Whether the text is valid, how many expected fields it has exactly, and how many there are."""
    expected = {} if row["expected"] is None else dict(fields(row["expected"]))
    try:
        value = json.loads(text)
    except ValueError:
        return False, 0, len(expected)
    right = sum(path in expected and same(expected[path], found) for path, found in fields(value))
    return jsonschema_rs.is_valid(row["schema"], value), right, len(expected)


def fields(value, path=()):
    """Each scalar or empty container, with the keys and indexes that lead to it."""
    if isinstance(value, dict | list) and value:
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from fields(child, (*path, key))
    else:
        yield path, value


def same(expected, found):
    return expected == found and isinstance(expected, bool) == isinstance(found, bool)
