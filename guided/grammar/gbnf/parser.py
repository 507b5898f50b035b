"""Reading GBNF the way llama.cpp does. Beyond it, a name may hold `_`."""

import re

from guided import limits
from guided.errors import GrammarError
from guided.grammar.gbnf.nodes import (
    Alternatives,
    Node,
    Reference,
    Repeat,
    Sequence,
    Token,
    characters,
    joined,
    literal,
)

# llama.cpp refuses a larger minimum, and reads a larger maximum as no maximum.
_MOST_REPEATS = 2000

_SPACE = re.compile(r"(?:[ \t]|#[^\r\n]*)*+")
_SPACE_OR_LINES = re.compile(r"(?:[ \t\r\n]|#[^\r\n]*)*+")
_NAME = re.compile(r"[A-Za-z0-9_-]+")
_COUNT = re.compile(r"[0-9]{1,20}")
_CHARACTER = re.compile(
    r"""[^\\]|\\[trn\\"[\]-]|\\x[0-9A-Fa-f]{2}|\\u[0-9A-Fa-f]{4}|\\U[0-9A-Fa-f]{8}""",
)
_TOKEN_IDS = re.compile(r"<\[([0-9]{1,9}(?:-[0-9]{1,9})?(?:,[0-9]{1,9}(?:-[0-9]{1,9})?)*)\]>")
_TOKEN_NAME = re.compile(r"<[^\[<>\s][^<>\s]*>")
_CONTROLS = {"t": "\t", "r": "\r", "n": "\n"}
_REPEATS = {"*": (0, None), "+": (1, None), "?": (0, 1)}


def parse_rules(text: str) -> tuple[dict[str, Node], list[Reference]]:
    """Each rule's body, and the references in them, which are all defined but not yet linked."""
    parser = _Parser(text)
    return parser.rules(), list(parser.references)


class _Parser:
    def __init__(self, text: str) -> None:
        self.references: dict[Reference, int] = {}
        self._text = text
        self._position = 0
        # For the rule and each open bracket in it: the alternatives so far, each a list of items.
        self._groups: list[list[list[Node]]] = []

    def rules(self) -> dict[str, Node]:
        rules = {}
        self._read(_SPACE_OR_LINES)
        while self._next:
            name = self._expect(_NAME, "the name of a rule")[0]
            self._read(_SPACE)
            if not self._take("::="):
                raise self._expected("'::='")
            rules[name] = self._body()  # as in llama.cpp, a later definition replaces an earlier one
            if self._next not in "\r\n":
                raise self._expected("an item or the end of the line")
            self._read(_SPACE_OR_LINES)
        for reference, position in self.references.items():
            if reference.name not in rules:
                raise self._error(f"the rule {reference.name!r} is not defined", position)
        return rules

    def _body(self) -> Node:
        self._groups = [[[]]]
        self._read(_SPACE_OR_LINES)
        while True:
            self._skip_space()
            items = self._groups[-1][-1]
            if self._take("|"):
                self._groups[-1].append([])
                self._read(_SPACE_OR_LINES)
            elif self._take("("):
                if len(self._groups) > limits.MAX_GRAMMAR_NESTING:
                    raise self._error(f"brackets are nested over {limits.MAX_GRAMMAR_NESTING} deep")
                self._groups.append([[]])
            elif len(self._groups) > 1 and self._take(")"):
                group = self._close_group()
                self._groups[-1][-1].append(group)
            elif items and (counts := self._counts()):
                items[-1] = Repeat([items[-1]], least=counts[0], most=counts[1])
            elif item := self._item():
                items.append(item)
            elif len(self._groups) > 1:
                raise self._expected("an item or ')'")
            else:
                return self._close_group()

    def _close_group(self) -> Node:
        return joined(Alternatives, [joined(Sequence, items) for items in self._groups.pop()])

    def _item(self) -> Node | None:
        start = self._position
        if self._take('"'):
            points = []
            while not self._take('"'):
                points.append(self._character(start))
            return literal(points)
        if self._take("["):
            return self._class(start)
        if self._take("."):
            return characters([], negated=True)
        if self._next in ("<", "!"):
            return self._token()
        if name := self._read(_NAME):
            reference = Reference(name=name[0])
            self.references[reference] = start
            return reference
        return None

    def _class(self, start: int) -> Node:
        negated = self._take("^")
        ranges = []
        while not self._take("]"):
            low = self._character(start)
            is_range = not self._text.startswith("-]", self._position) and self._take("-")
            ranges.append((low, self._character(start) if is_range else low))
        return characters(ranges, negated=negated) if ranges else Sequence()  # llama.cpp skips `[]`

    def _character(self, start: int) -> int:
        if not self._next:
            raise self._error(f"this {self._text[start]} is never closed", start)
        written = self._expect(_CHARACTER, r"an escape: \t \r \n \\ \" \[ \] \- \xHH \uHHHH \UHHHHHHHH")[0]
        if len(written) > 2:
            return int(written[2:], 16)
        return ord(written if len(written) == 1 else _CONTROLS.get(written[1], written[1]))

    def _token(self) -> Node:
        start = self._position
        negated = self._take("!")
        if ids := self._read(_TOKEN_IDS):
            return Token(lark=f"<[{'^' * negated}{ids[1]}]>")
        name = self._expect(_TOKEN_NAME, "a token, such as <think> or <[1000]>")[0]
        if not negated:
            return Token(lark=name)
        # No text holds a special token, so a run of other tokens is any text, on every vocabulary.
        self._skip_space()
        if self._next not in ("*", "+"):
            raise self._error(f"!{name} must be followed by * or +; for one token, give its id", start)
        return characters([], negated=True)

    def _counts(self) -> tuple[int, int | None] | None:
        start = self._position
        if counts := _REPEATS.get(self._next):
            self._position += 1
            return counts
        if not self._take("{"):
            return None
        least = self._count()
        if least is None:
            raise self._expected("a number")
        most = self._count() if self._take(",") else least
        if not self._take("}"):
            raise self._expected("'}'")
        if least > _MOST_REPEATS:
            raise self._error(f"at most {_MOST_REPEATS} repeats can be required", start)
        if most is not None and most < least:
            raise self._error("the maximum is below the minimum", start)
        return least, None if most is None or most > _MOST_REPEATS else most

    def _count(self) -> int | None:
        self._skip_space()
        digits = self._read(_COUNT)
        self._skip_space()
        return int(digits[0]) if digits else None

    def _skip_space(self) -> None:
        """Outside brackets, the end of the line ends the rule."""
        self._read(_SPACE_OR_LINES if len(self._groups) > 1 else _SPACE)

    @property
    def _next(self) -> str:
        return self._text[self._position : self._position + 1]

    def _take(self, symbol: str) -> bool:
        found = self._text.startswith(symbol, self._position)
        self._position += found * len(symbol)
        return found

    def _read(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self._text, self._position):
            self._position = match.end()
        return match

    def _expect(self, pattern: re.Pattern[str], what: str) -> re.Match[str]:
        if match := self._read(pattern):
            return match
        raise self._expected(what)

    def _expected(self, what: str) -> GrammarError:
        found = self._text[self._position : self._position + 12]
        return self._error(f"found {repr(found) if found else 'the end'}, but expected {what}")

    def _error(self, message: str, position: int | None = None) -> GrammarError:
        lines = re.split(r"\r\n?|\n", self._text[: self._position if position is None else position])
        return GrammarError(f"GBNF line {len(lines)}, column {len(lines[-1]) + 1}: {message}")
