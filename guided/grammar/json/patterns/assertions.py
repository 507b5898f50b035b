"""From a pattern to the set of strings that it matches, with its assertions worked out.

The pattern is read from right to left, carrying the language of the rest of the string. Lookahead and `$`
then intersect that rest. `^`, `\\b` and a lookbehind of one character depend on what came just before, so
the rest is kept once for each context: the start of the string, and each class of previous character.
"""

from itertools import groupby

from guided.cache import bounded_cache
from guided.grammar.json.patterns.languages import (
    ANYTHING,
    EMPTY_STRING,
    NOTHING,
    Language,
    both,
    chars,
    choice,
    repeat,
    sequence,
)
from guided.grammar.json.patterns.loosening import loosened
from guided.schema.patterns import charsets, parse_pattern
from guided.schema.patterns.charsets import Ranges
from guided.schema.patterns.syntax import (
    Anchor,
    Backreference,
    Capture,
    Chars,
    Choice,
    Look,
    Node,
    Repeat,
    Sequence,
    children,
    descendants,
)

# Past these a guard takes over. llguidance stops at 30 levels of brackets in Lark, and 250 levels in a regex.
_MAX_SIZE = 200_000
_MAX_DEPTH = 20
_MAX_HEIGHT = 110
_MAX_CONTEXTS = 8
_MAX_UNROLLED = 8
_MAX_STEPS = 5_000

Rests = list[Language]  # at the start of the string, then after each class of character


class _InexpressibleError(Exception):
    pass


@bounded_cache(max_size=100_000)
def pattern_language(pattern: str, whole: bool = False) -> Language | None:
    """The strings in which the pattern is found, or which it matches whole. None if it is beyond a mask."""
    return _language_of(parse_pattern(pattern), EMPTY_STRING if whole else ANYTHING)


@bounded_cache(max_size=100_000)
def covering_language(pattern: str) -> Language:
    """The strings in which the pattern is found and, if it is beyond a mask, some more."""
    language = pattern_language(pattern)
    if language is None:
        language = _language_of(loosened(parse_pattern(pattern)), ANYTHING)
    return ANYTHING if language is None else language


def _language_of(tree: Node, margin: Language) -> Language | None:
    try:
        translator = _Translator(tree)
        language = translator.prepend(margin, translator.before(tree, translator.everywhere(margin)))[0]
        return _bounded(language)
    except _InexpressibleError:
        return None


class _Translator:
    def __init__(self, tree: Node) -> None:
        self._steps = 0
        self._asserting: set[int] = set()
        self._classes = [charsets.ALL]
        for node in reversed(descendants(tree)):
            if isinstance(node, Anchor | Look) or any(map(self._asserts, children(node))):
                self._asserting.add(id(node))
            if isinstance(node, Look) and node.behind:
                self._split_classes(_one_character(node.body))

    def _asserts(self, node: Node) -> bool:
        return id(node) in self._asserting

    def _split_classes(self, ranges: Ranges) -> None:
        splits = (charsets.intersection, charsets.difference)
        self._classes = [
            half for known in self._classes for split in splits if (half := split(known, ranges))
        ]
        if len(self._classes) > _MAX_CONTEXTS:
            raise _InexpressibleError

    def everywhere(self, rest: Language) -> Rests:
        return [rest] * (1 + len(self._classes))

    def prepend(self, piece: Language, rests: Rests) -> Rests:
        if len(set(rests)) == 1:
            return self.everywhere(sequence((piece, rests[0])))
        consuming = choice(
            sequence((_ending_in(piece, last), rest))
            for last, rest in zip(self._classes, rests[1:], strict=True)
            if rest is not NOTHING
        )
        return [choice((consuming, rest)) if piece.nullable else consuming for rest in rests]

    def before(self, node: Node, rests: Rests) -> Rests:
        """What may follow the point before `node`, given what may follow the point after it."""
        self._steps += 1
        if self._steps > _MAX_STEPS:
            raise _InexpressibleError
        if not self._asserts(node):
            return self.prepend(_regular(node), rests)
        return [_bounded(rest) for rest in self._before_asserting(node, rests)]

    def _before_asserting(self, node: Node, rests: Rests) -> Rests:
        match node:
            case Anchor(at_start=True):
                return [rests[0], *self.everywhere(NOTHING)[1:]]
            case Anchor():
                return [EMPTY_STRING if rest.nullable else NOTHING for rest in rests]
            case Look(body, behind=True, negated=negated):
                ranges = _one_character(body)
                found = [False, *(charsets.contains(ranges, last[0][0]) for last in self._classes)]
                return [NOTHING if seen == negated else rest for seen, rest in zip(found, rests, strict=True)]
            case Look(body, negated=negated):
                pairs = zip(rests, self.before(body, self.everywhere(ANYTHING)), strict=True)
                return [both([rest], [ahead]) if negated else both([rest, ahead]) for rest, ahead in pairs]
            case Choice(parts):
                return _either(*(self.before(part, rests) for part in parts))
            case Repeat():
                return self._before_repeat(node, rests)
            case _:
                return self._before_all(children(node), rests)

    def _before_all(self, parts: tuple[Node, ...], rests: Rests) -> Rests:
        for asserts, run in groupby(reversed(parts), self._asserts):
            for part in run if asserts else [Sequence(tuple(run)[::-1])]:
                rests = self.before(part, rests)
        return rests

    def _before_repeat(self, node: Repeat, rests: Rests) -> Rests:
        body, least = node.body, node.least
        optional = None if node.most is None else node.most - least
        if optional is not None and optional <= _MAX_UNROLLED:
            after = rests
            for _ in range(optional):
                rests = _either(after, self.before(body, rests))
        elif not any(isinstance(inner, Look) for inner in descendants(body)):
            # A round that consumes and passes `^` is the first, and one that passes `$` is the last.
            middle = repeat(_regular(body), 0, optional and optional - 2)
            last = self.prepend(middle, self.before(body, rests))
            rests = _either(rests, last, self.before(body, last))
        elif optional is None and all(rest is EMPTY_STRING for rest in rests):
            rests = self.everywhere(self._tempered(body))
        else:
            raise _InexpressibleError
        for _ in range(least):
            rests = self.before(body, rests)
        return rests

    def _tempered(self, body: Node) -> Language:
        """`((?!word).)*$`: characters, among which the word starts nowhere."""
        match body:
            case Capture(inner):
                return self._tempered(inner)
            case Sequence((Look(word, behind=False, negated=True), step)):
                starts = set(self.before(word, self.everywhere(ANYTHING)))
                if len(starts) == 1:
                    found = sequence((ANYTHING, _ending_in(starts.pop(), charsets.ALL)))
                    return both([repeat(chars(_one_character(step)), 0, None)], [found])
        raise _InexpressibleError


def _bounded(language: Language) -> Language:
    if language.size > _MAX_SIZE or language.depth > _MAX_DEPTH or language.height > _MAX_HEIGHT:
        raise _InexpressibleError
    return language


def _either(*options: Rests) -> Rests:
    return [choice(rests) for rests in zip(*options, strict=True)]


def _one_character(node: Node) -> Ranges:
    match node:
        case Chars(ranges):
            return ranges
        case Capture(body):
            return _one_character(body)
        case Choice(parts):
            return charsets.union(span for part in parts for span in _one_character(part))
    raise _InexpressibleError


def _regular(node: Node) -> Language:
    """The ways through a node that pass no assertion."""
    match node:
        case Chars(ranges):
            return chars(ranges)
        case Choice(parts):
            return choice(map(_regular, parts))
        case Repeat(body, least, most):
            return repeat(_regular(body), least, most)
        case Anchor() | Look():
            return NOTHING
        case Backreference():
            raise _InexpressibleError
        case _:
            return sequence(map(_regular, children(node)))


def _ending_in(language: Language, last: Ranges) -> Language:
    """Its strings that end in one of these characters; built without `&` where that is easy."""
    parts = language.parts
    if last == charsets.ALL and not language.nullable:
        return language
    if language.kind == "chars":
        return chars(charsets.intersection(language.ranges, last))
    if language.kind == "choice":
        return choice(_ending_in(part, last) for part in parts)
    if language.kind == "sequence" and parts and not parts[-1].nullable:
        return sequence((*parts[:-1], _ending_in(parts[-1], last)))
    if language.kind == "repeat":
        least, most = language.counts
        if not least or not parts[0].nullable:
            return sequence((repeat(parts[0], max(least - 1, 0), most - 1), _ending_in(parts[0], last)))
    return both([language, sequence((ANYTHING, chars(last)))])
