"""Writes a plan as llguidance's Lark."""

import json
from typing import NamedTuple

from guided.errors import GrammarError
from guided.grammar.json.forms import Node
from guided.grammar.json.numbers import helper_terminals
from guided.grammar.json.options import JsonOptions
from guided.limits import MAX_COMPILED_SCHEMA_BYTES

# Whitespace belongs to the punctuation beside it. So it is bounded, and the colon or comma after a key or a
# string is forced at once.
_SPACE = r"( |\r?\n[ \t]{0,80})?"
_INDENT = "  "
_DEEPEST_INDENT = 32


class Punctuation(NamedTuple):
    """Lark for the marks of one object or array. `empty` is the whole of one with nothing in it."""

    open: str
    comma: str
    colon: str
    close: str
    empty: str


def literal(text: str) -> str:
    return json.dumps(text)


def write_lark(root: Node, options: JsonOptions) -> str:
    writer = _Writer(options)
    writer.add(f"start: {writer.value(root, 0)}" + (' "\\n"' if options.final_newline else ""))
    for name, node, depth in writer.unwritten:
        scope = Scope(writer, depth)
        writer.add(f"{name}: {' | '.join([form.lark(scope) for form in node.forms])}")
    text = "\n".join(writer.lines) + "\n"
    return text + helper_terminals(text)


class _Writer:
    def __init__(self, options: JsonOptions) -> None:
        self.options = options
        self.lines: list[str] = []
        self.unwritten: list[tuple[str, Node, int]] = []
        self.names: dict[object, str] = {}
        self.marks: dict[tuple[str, int], Punctuation] = {}
        self.rule_count = 0
        self._size = 0

    def add(self, line: str) -> None:
        self.lines.append(line)
        self._size += len(line)
        if self._size > MAX_COMPILED_SCHEMA_BYTES:
            raise GrammarError(f"the schema's grammar is larger than {MAX_COMPILED_SCHEMA_BYTES:,} bytes")

    def value(self, node: Node, depth: int) -> str:
        name = self.names.get((node, depth))
        if name is None:
            if len(node.forms) == 1 and node.forms[0].case.shape.kind not in ("object", "array"):
                name = node.forms[0].lark(Scope(self, depth))
            else:
                name = f"v{len(self.unwritten)}"
                self.unwritten.append((name, node, depth))
            self.names[node, depth] = name
        return name


class Scope:
    """What a form needs to write itself, at one depth of indentation."""

    __slots__ = ("_depth", "_inner_depth", "_writer")

    def __init__(self, writer: _Writer, depth: int) -> None:
        self._writer = writer
        self._depth = depth
        self._inner_depth = min(depth + 1, _DEEPEST_INDENT) if writer.options.layout == "indented" else 0

    def value(self, node: Node) -> str:
        """The name for an item, a key or a member's value."""
        return self._writer.value(node, self._inner_depth)

    def terminal(self, expression: str) -> str:
        names = self._writer.names
        if expression not in names:
            names[expression] = f"T{len(names)}"
            self._writer.add(f"{names[expression]}: {expression}")
        return names[expression]

    def new_name(self) -> str:
        self._writer.rule_count += 1
        return f"r{self._writer.rule_count}"

    def define(self, name: str, alternatives: list[str]) -> str:
        self._writer.add(f"{name}: {' | '.join(alternatives)}")
        return name

    def either(self, alternatives: list[str]) -> str:
        """One of `alternatives`, to be used in a sequence."""
        return alternatives[0] if len(alternatives) == 1 else self.define(self.new_name(), alternatives)

    def punctuation(self, brackets: str) -> Punctuation:
        key = (brackets, self._depth)
        if key not in self._writer.marks:
            self._writer.marks[key] = self._punctuation(*brackets)
        return self._writer.marks[key]

    def _punctuation(self, left: str, right: str) -> Punctuation:
        layout = self._writer.options.layout
        if layout is None:
            patterns = (f"/\\{left}{_SPACE}/", f"/,{_SPACE}/", f"/:{_SPACE}/", f"/{_SPACE}\\{right}/")
            opening, comma, colon, close = map(self.terminal, patterns)
            return Punctuation(opening, comma, colon, close, f"{opening} {literal(right)}")
        if layout == "indented":
            outer = "\n" + _INDENT * self._depth
            inner = outer + _INDENT
            return Punctuation(*map(literal, (left + inner, "," + inner, ": ", outer + right, left + right)))
        space = " " if layout == "spaced" else ""
        opening, comma, colon, close = map(literal, (left, "," + space, ":" + space, right))
        return Punctuation(opening, comma, colon, close, f"{opening} {close}")
