"""`Task`: how a row becomes a request."""

import json
from collections.abc import Collection, Mapping
from dataclasses import fields
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

from guided.engine import Request
from guided.errors import InputError, RequestError
from guided.grammar import Grammar
from guided.jobs.template import Template

_PROMPTS = ("prompt", "messages")
_GRAMMARS = ("schema", "grammar", "regex", "choice")
# A row is data: it can name no file to write and no code to run.
_OPTIONS = {field.name for field in fields(Request)} - {"prompt", "grammar", "trace", "processors"}
_KNOWN = {"id", "suffix", *_PROMPTS, *_GRAMMARS, *_OPTIONS}
_TEXTS = {"id", "prompt", "suffix", "system", "regex"}


class Task:
    """What to ask of each row. `grammar` and `options` are those of `Request`.

    With a `template` a row's columns are only data for it. Without one a row is a request: it has a prompt,
    and may have a grammar and options of its own.
    """

    def __init__(
        self, grammar: Any = None, *, template: str | None = None, confidence: bool = False, **options: Any
    ) -> None:
        if "trace" in options:
            raise RequestError("a trace records one run, not a batch", "trace")
        request = Request("", grammar, **options)  # a bad option fails now, once
        self.grammar = request.resolve_grammar()
        compiled_in = () if request.tools else request.schema_options
        self.options = {name: value for name, value in options.items() if name not in compiled_in}
        self.template = None if template is None else Template(template)
        self.confidence = confidence

    def request(self, row: Mapping[str, Any], *, from_csv: bool = False) -> Request[Any]:
        if self.template:
            return Request(self.template.fill(row), self.grammar, **self.options)
        for name in row.keys() - _KNOWN:
            if meant := _misspelt_option(name):
                raise RequestError(f"unknown option {name!r}; did you mean {meant!r}?", name)
        given = {name: value for name, value in row.items() if name in _KNOWN and value is not None}
        if from_csv:
            given = {name: _from_cell(name, cell) for name, cell in given.items() if cell}
        options = self.options | {name: value for name, value in given.items() if name in _OPTIONS}
        return Request(_prompt(given), self._grammar(given), **options)

    def check_columns(self, columns: Collection[str]) -> None:
        """Refuse a table of which no row could be used."""
        has = f"its columns are {', '.join(map(repr, columns))}"
        if self.template and (missing := self.template.missing_from(columns)):
            raise InputError(f"the template needs a column {missing[0]!r}, but {has}")
        if not self.template and not any(name in columns for name in _PROMPTS):
            raise InputError(f"it has no column 'prompt', and there is no template (--template); {has}")

    def describe(self) -> dict[str, Any]:
        """All that decides the answers. An option at its default is as good as none."""
        asked, usual = Request("", **self.options), Request("")
        changed = (name for name in self.options if getattr(asked, name) != getattr(usual, name))
        options = {name: getattr(asked, name) for name in changed if name != "drafts"}
        return {
            "grammar": self.grammar and self.grammar.to_dict(),
            "template": self.template and self.template.text,
            "options": options | ({"confidence": True} if self.confidence else {}),
        }

    def _grammar(self, row: Mapping[str, Any]) -> Any:
        match [name for name in _GRAMMARS if name in row]:
            case ["schema" | "grammar" as name]:
                return row[name]  # `Request` compiles it, with the row's options
            case ["regex"]:
                return Grammar.regex(row["regex"])
            case ["choice"]:
                return Grammar.choice(row["choice"])
            case [first, second, *_]:
                raise RequestError(f"a row has one grammar, not both {first!r} and {second!r}", second)
        return self.grammar


def _prompt(row: Mapping[str, Any]) -> Any:
    prompts = [row[name] for name in _PROMPTS if name in row]
    if len(prompts) > 1:
        raise RequestError("a row has a 'prompt' or 'messages', not both", "messages")
    if "suffix" in row:
        return (row.get("prompt", ""), row["suffix"])
    if not prompts or (isinstance(prompts[0], str) and not prompts[0].strip()):
        raise RequestError("the row's 'prompt' is missing or empty", "prompt")
    return prompts[0]


def _from_cell(name: str, cell: str) -> Any:
    """CSV has no types, so a cell that is not plain text is read as JSON, or as a spreadsheet's TRUE."""
    if name in _TEXTS:
        return cell
    try:
        return json.loads(cell.lower() if cell.lower() in ("true", "false") else cell)
    except ValueError, RecursionError:
        return cell


@lru_cache(maxsize=256)
def _misspelt_option(column: str) -> str | None:
    """Other columns are the user's own. Short names are left out, as "speed" is no slip for "seed"."""
    if column in ("json_schema", "response_format"):  # ignored, they would give free text
        return "schema"
    names = [name for name in _OPTIONS if "_" in name or len(name) > 8]
    return next(iter(get_close_matches(str(column).lower(), names, n=1, cutoff=0.82)), None)
