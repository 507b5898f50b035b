"""Grammar files, told apart by their extension."""

import os
from typing import TYPE_CHECKING

from guided import limits
from guided.errors import InputError
from guided.files import read_text
from guided.grammar import choice
from guided.schema.source import schema_file_text

if TYPE_CHECKING:
    from guided.grammar.grammar import Kind

# `.ll.json` comes before `.json`.
_KINDS: dict[str, Kind] = {
    ".ll.json": "llguidance",
    ".json": "json_schema",
    ".yaml": "json_schema",
    ".yml": "json_schema",
    ".lark": "lark",
    ".gbnf": "gbnf",
    ".regex": "regex",
    ".choices": "choice",
}


def language_of(path: str | os.PathLike[str]) -> Kind | None:
    name = os.fspath(path).lower()
    return next((kind for extension, kind in _KINDS.items() if name.endswith(extension)), None)


def read_grammar(path: str | os.PathLike[str]) -> tuple[Kind, str]:
    """The language of a file, and its text as `Grammar.source`.

    Spaces that end a choice or a regex are dropped unless escaped: nobody sees them in an editor.
    """
    if (kind := language_of(path)) is None:
        raise InputError(f"{path}: the extension must name the language, as one of {', '.join(_KINDS)}")
    if kind == "json_schema":
        return kind, schema_file_text(path)
    text = read_text(path, limits.MAX_CHOICE_BYTES)
    if kind not in ("regex", "choice"):
        return kind, text
    lines = [line for line in text.split("\n") if line.strip()]
    if not lines:
        raise InputError(f"{path} is empty")
    if kind == "choice":
        return kind, choice.source_of(line.rstrip() for line in lines)
    if len(lines) > 1:
        raise InputError(f"{path} has {len(lines)} lines, and a regex takes one; write a line break as \\n")
    pattern = lines[0].rstrip()
    ends_in_escape = (len(pattern) - len(pattern.rstrip("\\"))) % 2
    return kind, lines[0][: len(pattern) + ends_in_escape]
