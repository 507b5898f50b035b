"""Following the `temperature=` of Lark rules.

Only llguidance's interpreter reports it, and that keeps the last temperature above zero for good.
So a second copy of the grammar runs beside the matcher, in which every terminal has one: tiny
values stand for "none asked for" and for zero.
"""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from llguidance import LLInterpreter

from guided.constraint.matcher import PARSER_LIMITS, compile_safely
from guided.constraint.vocabulary import Vocabulary
from guided.errors import ConstraintError, GrammarError

# llguidance takes the highest temperature among the terminals that may come next.
_UNSET = "0.0000001"
_ZERO = "0.0000002"

_STRING = r'"(?:\\.|[^"\\\n])*"'
_LARK_TOKEN = re.compile(
    rf"""
      (?P<comment> (?:\#|//)[^\n]* )
    | (?P<terminal> {_STRING} \s*\.\.\s* {_STRING} | {_STRING}i? | /(?:\\.|[^/\\])+/[imslux]*
        | _?[A-Z][A-Z0-9_-]* | @[\w-]+ )
    | (?P<block> %(?:json|regex|lark|llguidance) \s* \{{ )
    | (?P<other> <[^<>\s]+> | -?[0-9][\w.+-]* | [%!?]?[\w-]+ | :: | \n\s*\| | [ \t\r]+ | (?s:.) )
    """,
    re.VERBOSE,
)
_ASKS_FOR_TEMPERATURE = re.compile(r"[\[,]\s*temperature\s*=")
_RULE_NAME = re.compile(r"[!?]?_?[a-z][\w-]*")
# A rule with one of these is a single terminal.
_TERMINAL_ATTRIBUTES = {"temperature", "max_tokens", "stop", "suffix", "lazy"}


class _Token(NamedTuple):
    text: str
    is_terminal: bool = False


class Thermometer:
    """Reads the temperature at each position of a grammar."""

    def __init__(self, interpreter: LLInterpreter) -> None:
        self._interpreter = interpreter

    @staticmethod
    def for_grammar(vocabulary: Vocabulary, grammar: str) -> Thermometer | None:
        """None, unless a rule of the grammar has a temperature."""
        if "temperature" not in grammar or (marked := _mark_grammar(grammar)) is None:
            return None
        tokenizer = vocabulary.trie.tokenizer
        try:
            interpreter = compile_safely(
                marked, lambda: LLInterpreter(tokenizer, marked, False, False, 0, PARSER_LIMITS)
            )
        except ValueError as error:
            raise GrammarError(f"the temperatures of this grammar cannot be followed: {error}") from None
        interpreter.start_without_prompt()
        interpreter.compute_mask()
        return Thermometer(interpreter)

    def copy(self) -> Thermometer:
        return Thermometer(self._interpreter.deep_copy())

    def commit(self, token: int) -> None:
        try:
            # Without a mask or this call in between, a commit only repeats the last one.
            self._interpreter.validate_tokens_raw([])
            self._interpreter.commit_token(token)
        except ValueError as error:
            raise ConstraintError(f"the grammar cannot be followed any further: {error}") from None

    def read(self) -> float | None:
        try:
            temperature: float = json.loads(self._interpreter.compute_mask()[1])["temperature"]
        except ValueError as error:
            raise ConstraintError(f"the grammar cannot be followed any further: {error}") from None
        return None if temperature <= float(_UNSET) else 0.0 if temperature <= float(_ZERO) else temperature


def _mark_grammar(grammar: str) -> str | None:
    if not grammar.lstrip().startswith("{"):
        return _mark_lark(grammar)
    # In a list of grammars only the first counts: the others take the temperature of their caller.
    listed = json.loads(grammar)
    first = listed["grammars"][0]
    first["lark_grammar"] = _mark_lark(first.get("lark_grammar") or "")
    return first["lark_grammar"] and json.dumps(listed)


def _mark_lark(lark: str) -> str | None:
    """Give a temperature to every terminal that has none; None if no rule has one."""
    if not _ASKS_FOR_TEMPERATURE.search(lark):
        return None
    lines: list[str] = []
    wrappers: dict[str, str] = {}
    found = False
    for statement in _statements(lark):
        words = [token.text for token in statement]
        if _RULE_NAME.fullmatch(words[0]):
            head = words[: words.index(":")]
            if "temperature" in head[1:]:
                found = True
                value = len(head) - head[::-1].index("temperature") + 1
                words[value] = words[value] if float(words[value]) > float(_ZERO) else _ZERO
            elif _TERMINAL_ATTRIBUTES.intersection(head[1:]):
                words.insert(head.index("[") + 1, f"temperature={_UNSET},")
            else:
                for index, token in enumerate(statement):
                    if token.is_terminal and index > len(head) and token.text != '""':
                        words[index] = wrappers.setdefault(token.text, f"guided_unset_{len(wrappers)}")
        lines.append(" ".join(words))
    lines += [f"{name}[temperature={_UNSET}]: {terminal}" for terminal, name in wrappers.items()]
    return "\n".join(lines) if found else None


def _statements(lark: str) -> Iterator[list[_Token]]:
    statement: list[_Token] = []
    for token in _tokens(lark):
        if token.text != "\n":
            statement.append(token)
        elif statement:
            yield statement
            statement = []
    if statement:
        yield statement


def _tokens(lark: str, start: int = 0) -> Iterator[_Token]:
    """Lark's tokens, less comments and spaces. A block in braces is one token."""
    while match := _LARK_TOKEN.match(lark, start):
        start = _block_end(lark, match.end()) if match.lastgroup == "block" else match.end()
        text = lark[match.start() : start]
        if match.lastgroup != "comment" and (text == "\n" or not text.isspace()):
            yield _Token(text.strip() or text, match.lastgroup != "other")


def _block_end(lark: str, start: int) -> int:
    depth = 1
    for match in _LARK_TOKEN.finditer(lark, start):
        depth += (match.lastgroup == "block" or match[0] == "{") - (match[0] == "}")
        if depth == 0:
            return match.end()
    return len(lark)
