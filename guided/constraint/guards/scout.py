"""Looks ahead, byte by byte, to tell whether a position at risk can still be finished."""

from guided.constraint.guards.risk import Risk, risk_at
from guided.constraint.guards.tracker import WHITESPACE, Mode, Position, advance
from guided.constraint.matcher import Matcher
from guided.constraint.vocabulary import Vocabulary
from guided.grammar.json import Guards

# Only a search that runs out of ways proves a dead end. One for a repeat ends as soon as it leaves the taken
# values. One for a check has no such bound, so it trusts a wide choice, or a few keys and values that pass.
_STEPS = {Risk.REPEAT: 1, Risk.CHECK: 100}
_MOST_STEPS = 20_000
_WIDE_CHOICE = 10
_ENOUGH_EVENTS = 2


class Scout:
    """Keeps a matcher of its own on the byte vocabulary, which is made and moved only when it is needed."""

    __slots__ = ("_guards", "_matcher", "_unread")

    def __init__(self, guards: Guards) -> None:
        self._guards = guards
        self._matcher: Matcher | None = None
        self._unread = bytearray()

    def copy(self) -> Scout:
        twin = Scout(self._guards)
        twin._matcher, twin._unread = self._matcher, self._unread.copy()
        return twin

    def feed(self, data: bytes) -> None:
        self._unread += data

    def is_dead_end(self, position: Position, path: bytes) -> bool:
        """`path` leads from the text so far to `position`."""
        if not (risk := risk_at(position)):
            return False
        steps = 0
        stack = [(position, risk, self._caught_up(), path, 0)]
        while stack:
            position, risk, before, path, events = stack.pop()
            matcher = before.copy()
            matcher.feed(path)
            ways = self._ways(matcher, position)
            steps += _STEPS[risk]
            is_trusted = events >= _ENOUGH_EVENTS or (
                position.mode <= Mode.IN_BARE and len(ways) >= _WIDE_CHOICE
            )
            if (
                steps > _MOST_STEPS
                or (risk == Risk.CHECK and is_trusted)
                or (matcher.can_stop and position.can_stop)
            ):
                return False
            for way in ways:
                after, length = advance(position, way)
                if length == len(way):
                    if not (risk := risk_at(after)):
                        return False
                    stack.append((after, risk, matcher, way, events + _ends_something(position, after)))
        return True

    def _ways(self, matcher: Matcher, position: Position) -> list[bytes]:
        if forced := matcher.forced_bytes():
            return [forced]
        if matcher.is_stopped:
            return []
        is_space_optional = self._guards.options.layout is None and position.mode > Mode.IN_STRING
        mask, key = matcher.compute_mask(), ("ways", is_space_optional)
        if key not in mask.memo:
            ways = [bytes([token]) for token in mask.tokens().tolist() if token < 256]
            mask.memo[key] = [way for way in ways if not (is_space_optional and way in WHITESPACE)]
        found: list[bytes] = mask.memo[key]
        return found

    def _caught_up(self) -> Matcher:
        """Copies share the matcher, so it is replaced and never moved."""
        if self._matcher is None or self._unread:
            matcher = (
                self._matcher.copy() if self._matcher else Matcher(Vocabulary.of_bytes(), self._guards.lark)
            )
            matcher.feed(bytes(self._unread))
            self._matcher, self._unread = matcher, bytearray()
        return self._matcher


def _ends_something(before: Position, after: Position) -> bool:
    return (after.frame.size, after.frame.key) != (before.frame.size, before.frame.key)
