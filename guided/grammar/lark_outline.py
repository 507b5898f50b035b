"""A rough reading of Lark, for the least text that each piece requires.

llguidance works out all forced text before it answers, so `start: "a" start` or `/c{1000000000}/` would hang
it. Whatever is not understood here counts as empty: llguidance, not this, judges the syntax.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator

from guided.errors import GrammarError
from guided.grammar.gbnf.nodes import Alternatives, Literal, Node, Reference, Repeat, Sequence, reachable
from guided.grammar.gbnf.shortest import shortest_lengths

_COUNTS = r"(?P<optional>[*?]|\{\s*,\s*\d+\s*\})|\{\s*(?P<least>\d{1,18})\s*(?:,\s*\d*\s*)?\}"
_LARK = re.compile(
    rf"""(?:\#|//).* | <[^<>\s]+> | %if[^|\n]* | %i.* | ->\s*\w+ | @[\w-]+ | ::\w*(?:\([^)\n]*\)?)?
    | (?P<json>%(?:json|regex|llguidance)\s*)
    | ^[ \t]*[!?]?(?P<head>[\w-]++)(?:::_)?[ \t]*(?:\[(?:"(?:[^"\\\n]|\\.)*+"|[^]"\n])*+\])?[ \t]*:(?!:)
    | "(?P<text>(?:[^"\\\n]|\\.)*+)"?i? | /(?P<regex>(?:[^/\\]|\\.)++)/?[imsux]*
    | (?P<open>[(\[]) | (?P<close>[)\]]) | (?P<bar>[|&]) | {_COUNTS} | ~\s*(?P<times>\d{{1,18}})
    | (?P<name>[A-Za-z_][\w-]*)""",
    re.MULTILINE | re.VERBOSE,
)
_REGEX = re.compile(
    rf"""(?P<open>\((?:\?P?<\w+>|\?[a-zA-Z-]*:?)?) | (?P<close>\)) | (?P<bar>\|) | {_COUNTS} | [+^$]
    | (?P<character>\\[pPxuU]\{{[^}}]*\}}?|\\x..|\\u....|\\.|\[(?:[^]\\]|\\.)*+\]?|.)""",
    re.DOTALL | re.VERBOSE,
)


class Outline:
    def __init__(self, text: str) -> None:
        self._references: list[Reference] = []
        definitions: dict[str, list[re.Match[str]]] = defaultdict(list)
        pieces: list[re.Match[str]] = []
        for piece in _lark_pieces(text):
            if piece["head"]:
                pieces = definitions[piece["head"]]
            if pieces or not piece["head"]:  # a nested grammar may use a name again
                pieces.append(piece)
        self.rules = {name: self._expression(iter(body)) for name, body in definitions.items()}
        for reference in self._references:
            reference.parts = [self.rules.get(reference.name) or Sequence()]

    def check_lengths(self) -> None:
        """Raise GrammarError if a rule in use requires endless text, or more than the limit."""
        nodes = reachable(self.rules.get("start") or Sequence())
        shortest, used = shortest_lengths(nodes), set(nodes)
        for name, body in self.rules.items():
            if body in used and body not in shortest:
                raise GrammarError(f"the rule {name!r} can never end")

    def _expression(self, pieces: Iterator[re.Match[str]]) -> Node:
        groups = [Alternatives([Sequence()])]
        for piece in pieces:
            items, kind = groups[-1].parts[-1].parts, piece.lastgroup
            if kind == "open":
                groups.append(Alternatives([Sequence() for _ in range(1 + (piece[0] == "["))]))
                items.append(groups[-1])
            elif kind == "close" and len(groups) > 1:
                groups.pop()
            elif kind in ("bar", "head"):
                groups[-1].parts.append(Sequence())
            elif kind in ("optional", "least", "times") and items:
                items[-1] = Repeat(
                    [items[-1]], least=0 if kind == "optional" else int(piece[kind]), most=None
                )
            elif kind in ("text", "character", "regex", "name"):
                items.append(self._item(kind, piece[kind]))
        return groups[0]

    def _item(self, kind: str, text: str) -> Node:
        if kind == "regex":
            return self._expression(_REGEX.finditer(text))
        if kind == "name":
            self._references.append(Reference(name=text))
            return self._references[-1]
        return Literal(text="." if kind == "character" else re.sub(r"\\(u....|x..|.)", ".", text))


def _lark_pieces(text: str) -> Iterator[re.Match[str]]:
    position = 0
    while piece := _LARK.search(text, position):
        position = piece.end()
        if piece["json"]:
            try:
                position = json.JSONDecoder().raw_decode(text, position)[1]
            except ValueError, RecursionError:
                return
        yield piece
