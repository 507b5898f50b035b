"""Free text that ends at a tag, whether the tag is one token or is spelled in pieces."""

from typing import NamedTuple

from guided.constraint import Mask, Vocabulary
from guided.engine.turn.sections import Fragment, Part, Section, Sequel, after_markup


class Exit(NamedTuple):
    """A tag, the whitespace after it, and what comes then. Without a `sequel` the tag is forbidden."""

    tag: str
    gap: str = ""
    sequel: Sequel | None = None


class Limit(NamedTuple):
    """The most tokens, and what comes once they are used up."""

    tokens: int
    sequel: Sequel


class Prose(Section):
    """An answer may end the reply; reasoning may not. Whitespace next to a tag is left out of the text."""

    def __init__(self, vocabulary: Vocabulary, part: Part, exit: Exit | None, limit: Limit | None) -> None:
        self.vocabulary = vocabulary
        self.can_stop = part == "answer"
        self.held = Fragment(part)
        self._exit, self._limit = exit, limit
        self._tag = exit.tag.encode() if exit else b""
        self._begun = b""  # the start of the tag that the text ends in
        self._has_text = self.can_stop  # only reasoning loses its leading whitespace

    def accepts_bytes(self, data: bytes) -> int:
        return len(data)

    def compute_mask(self) -> Mask:
        memo = self.vocabulary.free_text_mask.memo
        key = (self._tag, self._begun, self.can_stop, bool(self._exit and self._exit.sequel))
        if key not in memo:
            memo[key] = self._build_mask()
        mask: Mask = memo[key]
        return mask

    def commit(self, token: int) -> Fragment:
        part, held = self.held[:2]
        text = held + self.vocabulary.spellings[token]
        if self._exit and self._exit.sequel and self._tag in text:
            text, _, overshoot = text.partition(self._tag)
            self.sequel = after_markup(self.vocabulary, self._exit.gap[len(overshoot) :], self._exit.sequel)
            certain = text.rstrip()
        else:
            self._begun = next(self._tag[:n] for n in _descending(self._tag) if text.endswith(self._tag[:n]))
            certain = text[: len(text) - len(self._begun)].rstrip() if self._tag else text
            self.held = Fragment(part, text[len(certain) :])
            if self._limit:
                self._limit = self._limit._replace(tokens=self._limit.tokens - 1)
                if self._limit.tokens == 0:
                    self.sequel, certain = self._limit.sequel, text
        data = certain if self._has_text else certain.lstrip()
        self._has_text |= bool(data)
        return Fragment("markup" if self.sequel and not data else part, data)

    def _build_mask(self) -> Mask:
        vocabulary = self.vocabulary
        mask = vocabulary.free_text_mask
        if not self.can_stop:
            mask = mask.without(vocabulary.masks.ends)
        if self._exit is None:
            return mask
        named = vocabulary.special_tokens.get(self._exit.tag)
        own = [] if named is None or named in vocabulary.eos_tokens else [named]
        if self._exit.sequel and own:  # a control token has no text, so free text lacks it
            mask = Mask.of(vocabulary, [*mask.tokens(), *own])
        enders = [*vocabulary.containing(self._tag[-1:]), *vocabulary.markers]
        return mask.without([token for token in enders if self._oversteps(vocabulary.spellings[token])])

    def _oversteps(self, spelling: bytes) -> bool:
        """Whether a token would finish a forbidden tag, or bring unchecked text past the tag."""
        _, tag, overshoot = (self._begun + spelling).partition(self._tag)
        return bool(tag) and (bool(overshoot.strip()) or not (self._exit and self._exit.sequel))


def _descending(tag: bytes) -> range:
    """The lengths of the tag's proper prefixes, down to the empty one."""
    return range(max(0, len(tag) - 1), -1, -1)
