"""One sequence's guard."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice

from guided.constraint.guards.frames import Frame, document_frame
from guided.constraint.guards.risk import Risk, risk_at, taken_endings
from guided.constraint.guards.scout import Scout
from guided.constraint.guards.token_groups import Closers, closers_in, groups_in, with_whole_key
from guided.constraint.guards.tracker import Mode, Position, advance, decode_string
from guided.constraint.mask import Mask
from guided.constraint.vocabulary import Vocabulary
from guided.errors import ConstraintError
from guided.grammar.json import Guards
from guided.grammar.json.forms import Form

# So few tokens are quicker to try one by one than to sort out.
_FEW_TOKENS = 64
_BEFORE_SCALAR = (Mode.BEFORE_KEY, Mode.AFTER_KEY, Mode.BEFORE_VALUE)


class Guard:
    """It is only ever given bytes that the grammar takes."""

    __slots__ = ("_position", "_scout", "_tails")

    def __init__(self, guards: Guards) -> None:
        self._position = Position(document_frame(guards.root))
        self._scout = None if guards.root is None else Scout(guards)
        self._tails: tuple[Frame, Mask, list[int]] | None = None

    def copy(self) -> Guard:
        twin = object.__new__(Guard)
        twin._position, twin._tails = self._position, self._tails
        twin._scout = self._scout and self._scout.copy()
        return twin

    @property
    def can_stop(self) -> bool:
        return self._position.can_stop

    def feed(self, data: bytes) -> None:
        position, length = advance(self._position, data)
        if length < len(data):
            raise ConstraintError("the text breaks a guard of the schema")
        self._position = position
        if self._scout:
            self._scout.feed(data)

    def accepts(self, data: bytes) -> int:
        """The length of the longest prefix of `data` that breaks nothing and leads to no dead end."""
        position, length = advance(self._position, data)
        while length and self._scout and self._scout.is_dead_end(position, data[:length]):
            position, length = advance(self._position, data[: length - 1])
        return length

    def vetoes(self, vocabulary: Vocabulary, mask: Mask) -> list[int]:
        """The tokens of `mask` that must not come next."""
        position = self._position
        if position.mode <= Mode.IN_STRING:
            return self._vetoes_in_string(vocabulary, mask)
        frame, is_key_next = position.frame, position.mode == Mode.BEFORE_KEY
        if self._scout is None:
            by_key = with_whole_key(vocabulary, mask, is_key_next and frame.key is not None)
            doubtful = (
                t for key, tokens in by_key.items() if key is None or key in frame.seen for t in tokens
            )
            return self._failing(vocabulary, doubtful)
        with_marks, others = groups_in(vocabulary, mask)
        if position.mode in _BEFORE_SCALAR and _takes_any_scalar(frame):
            others = [g for g in others if g.key is None or g.key in frame.seen] if is_key_next else []
            if not is_key_next and _takes_any_comma(frame):
                with_marks = [group for group in with_marks if group.goes_far]
        vetoed: list[int] = []
        for heads, tokens, *_ in with_marks + others:
            if not self._passes(heads[0]):
                vetoed += tokens
            elif len(tokens) > len(heads) or vocabulary.token_bytes[tokens[0]] != heads[0]:
                inside = advance(position, heads[0])[0]
                vetoed += self._failing(vocabulary, _going_on(vocabulary, mask, inside, heads, tokens))
        return vetoed

    def _vetoes_in_string(self, vocabulary: Vocabulary, mask: Mask) -> list[int]:
        position = self._position
        closers = closers_in(vocabulary, mask, position.is_escaped)
        is_key = position.mode == Mode.IN_KEY
        if self._scout is None:
            return self._failing(
                vocabulary, closers.with_whole_key + (self._taken(closers) if is_key else [])
            )
        frame, risk = position.frame, risk_at(position)
        doubtful: set[int] = set()
        if risk:
            every = mask.tokens().tolist() if mask.count <= _FEW_TOKENS else None
            doubtful.update(_going_on(vocabulary, mask, position, [b""], every))
        if is_key and _takes_any_scalar(frame):
            doubtful.update(self._taken(closers), closers.with_mark)
        elif risk or _content_matters(position):
            doubtful.update(*closers.by_tail.values())
        elif is_key:
            tails = (tokens for tail, tokens in closers.by_tail.items() if tail.strip(b'": '))
            doubtful.update(self._taken(closers), *tails)
        else:
            return self._failing_ends(vocabulary, mask, closers)
        return self._failing(vocabulary, doubtful)

    def _failing_ends(self, vocabulary: Vocabulary, mask: Mask, closers: Closers) -> list[int]:
        frame, taken = self._position.frame, self._taken(closers)
        # A token that holds the whole next item too may repeat this one, so the content matters to it.
        doubtful = taken + closers.with_whole_key if frame.is_unique else taken
        return self._failing(vocabulary, doubtful) + self._failing_tails(vocabulary, mask, closers, taken)

    def _taken(self, closers: Closers) -> list[int]:
        """The tokens that would end the string as a key or an item that is there already."""
        frame, mode, text = self._position[:3]
        if mode == Mode.IN_STRING and not frame.is_unique:
            return []
        # Go through whichever are fewer: the keys so far, or the tokens that end a string.
        if mode == Mode.IN_KEY and next(islice(frame.seen, len(closers.by_body), None), None) is None:
            endings = taken_endings(self._position)
        else:
            endings = (body for body in closers.by_body if decode_string(text + body) in frame.seen)
        return [token for body in endings for token in closers.by_body.get(body, ())]

    def _failing_tails(
        self, vocabulary: Vocabulary, mask: Mask, closers: Closers, taken: list[int]
    ) -> list[int]:
        """Where a string's content does not matter, what may follow it is worked out once for the string."""
        frame = self._position.frame
        if self._tails and self._tails[0] is frame and self._tails[1] is mask:
            return self._tails[2]
        vetoed: list[int] = []
        is_calm, is_unique = _takes_any_scalar(frame) and _takes_any_comma(frame), frame.is_unique
        for tokens in closers.going_far if is_calm else closers.by_tail.values():
            if is_unique and tokens[0] in closers.with_whole_key:
                continue
            if self._failing(vocabulary, [token for token in tokens if token not in taken][:1]):
                vetoed += tokens
        if not taken:
            self._tails = (frame, mask, vetoed)
        return vetoed

    def _failing(self, vocabulary: Vocabulary, tokens: Iterable[int]) -> list[int]:
        return [token for token in tokens if not self._passes(vocabulary.token_bytes[token])]

    def _passes(self, data: bytes) -> bool:
        position, length = advance(self._position, data)
        return length == len(data) and not (data and self._scout and self._scout.is_dead_end(position, data))


def _content_matters(position: Position) -> bool:
    """Whether what may follow a string depends on its text, and not just on whether it is a repeat."""
    frame = position.frame
    if frame.may_repeat:
        return True
    if position.mode == Mode.IN_KEY:
        return frame.is_judged or len(frame.forms) > 1
    if not position.is_examined:
        return False
    if frame.is_judged or frame.kind != "object" or any(form.is_guarded for form in position.forms):
        return True
    assert frame.key is not None
    nodes = {tuple(form.nodes_at(frame.key)) for form in frame.forms}
    return len(nodes) > 1 or len(nodes.pop()) > 1  # the text may decide between the frame's forms


def _takes_any_scalar(frame: Frame) -> bool:
    """Whether the grammar alone decides on the frame's strings, numbers and words."""
    if not frame.kind or len(frame.forms) > 1 or frame.may_repeat or frame.is_unique or frame.is_judged:
        return False
    return not frame.forms or not _has_guarded_child(frame.forms[0])


def _takes_any_comma(frame: Frame) -> bool:
    """Whether the grammar alone also decides if another item or key can follow."""
    return not any(form.needs_watching or form.hides_counts for form in frame.forms)


@lru_cache(maxsize=64)
def _has_guarded_child(form: Form) -> bool:
    return any(inner.is_guarded for child in form.children() for inner in child.forms)


def _going_on(
    vocabulary: Vocabulary, mask: Mask, inside: Position, heads: list[bytes], tokens: list[int] | None
) -> Iterator[int]:
    """The tokens that go on from one of `heads` in the scalar at `inside`, and may reach a dead end."""
    risk = risk_at(inside) if inside.mode <= Mode.IN_BARE else Risk.NONE
    has_exponent = inside.mode == Mode.IN_BARE and b"e" in inside.text.lower()
    if risk and tokens is not None and (len(tokens) <= _FEW_TOKENS or has_exponent):
        yield from tokens
    elif risk == Risk.REPEAT:
        longest = vocabulary.longest_token
        starts = {
            ending[:end] for ending in taken_endings(inside) for end in range(1, 1 + len(ending[:longest]))
        }
        yield from filter(
            mask.allows, (t for head in heads for start in starts for t in vocabulary.tokens_of(head + start))
        )
