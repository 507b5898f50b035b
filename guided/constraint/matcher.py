"""llguidance's matcher, made to raise: on its own, one that has failed looks finished."""

import re
from collections.abc import Callable

from llguidance import LLMatcher, LLParserLimits

from guided.constraint.mask import Mask
from guided.constraint.threads import on_stack_of
from guided.constraint.vocabulary import Vocabulary
from guided.constraint.vocabulary_trie import SPECIAL_PREFIX
from guided.errors import ConstraintError, GrammarError

# Under the defaults, large grammars compile and then fail while matching. These allow about a
# second for one mask.
PARSER_LIMITS = LLParserLimits(
    max_items_in_row=250_000,
    initial_lexer_fuel=100_000_000,
    step_lexer_fuel=15_000_000,
    step_max_items=10_000_000,
    max_lexer_states=500_000,
    max_grammar_size=5_000_000,
    verbose_errors=False,
)

_NO_FORCING = re.compile(r'"no_forcing"\s*:\s*true')
_MEBIBYTE = 1 << 20
_STACK_PER_DEFINITION = 16 * 1024


class DeadEndError(ConstraintError):
    """No valid text begins with the text so far."""


def compile_safely[T](grammar: str, compiler: Callable[[], T]) -> T:
    """Run one of llguidance's compilers on a stack that `grammar` cannot overflow.

    They recurse once for each rule or `$ref` in a chain, and each of those has a colon.
    """
    mebibytes = 8 + grammar.count(":") * _STACK_PER_DEFINITION // _MEBIBYTE
    try:
        return on_stack_of(mebibytes * _MEBIBYTE, compiler)
    except RuntimeError as error:
        raise GrammarError(f"no memory for the {mebibytes} MiB of stack that the grammar may need") from error


class Matcher:
    """A position in a grammar, on one vocabulary. It knows nothing of guards, budgets or threads.

    It never rolls back, since llguidance can then give a stale mask: take a copy instead.
    """

    __slots__ = ("_forced", "_is_forcing", "_matcher", "_trie", "vocabulary")

    def __init__(self, vocabulary: Vocabulary, grammar: str) -> None:
        self.vocabulary = vocabulary
        self._trie = vocabulary.trie
        # Compiled afresh each time: copies share a lexer, and its limit on states.
        self._matcher = compile_safely(
            grammar, lambda: LLMatcher(self._trie.tokenizer, grammar, log_level=0, limits=PARSER_LIMITS)
        )
        if self._matcher.is_error():
            raise GrammarError(_tidy(self._matcher.get_error()))
        self._forced: list[int] | None = None
        # `compute_ff_bytes` ignores this option, and has no bound on how much text it works out.
        self._is_forcing = not _NO_FORCING.search(grammar)
        self._consume([])  # notices a grammar that is over before it begins

    def copy(self) -> Matcher:
        twin = object.__new__(Matcher)
        twin.vocabulary, twin._trie, twin._forced = self.vocabulary, self._trie, self._forced
        twin._matcher, twin._is_forcing = self._matcher.deep_copy(), self._is_forcing
        return twin

    @property
    def can_stop(self) -> bool:
        return self._checked(self._matcher.is_accepting())

    @property
    def is_stopped(self) -> bool:
        return self._checked(self._matcher.is_stopped())

    def forced_bytes(self) -> bytes:
        """The text that must come next, up to any special token."""
        if not self._is_forcing:
            return b""
        return self._checked(self._matcher.compute_ff_bytes()).partition(SPECIAL_PREFIX)[0]

    def forced_tokens(self) -> list[int]:
        """The model's own spelling of the forced text, less a tail that may merge with what follows."""
        if self._forced is None:
            self._forced = self._checked(self._matcher.compute_ff_tokens())
            if self._forced and max(self._forced) >= len(self.vocabulary):
                raise ConstraintError("the grammar forces text that the vocabulary has no tokens for")
        return self._forced

    def accepts_bytes(self, data: bytes) -> int:
        """The length of the longest prefix of `data` that can come next."""
        return self._checked(self._matcher.validate_tokens(self._byte_tokens(data)))

    def allows(self, token: int) -> bool:
        """The mask's bit for a token of the vocabulary."""
        if token in self.vocabulary.eos_tokens:
            return self.can_stop or self.compute_mask().allows(token)
        if forced := self.forced_tokens():
            return token == forced[0]
        return self._checked(self._matcher.validate_tokens([token])) == 1

    def compute_mask(self) -> Mask:
        masks = self.vocabulary.masks
        if forced := self.forced_tokens():
            mask = masks.only(forced[0])
        else:
            mask = masks.from_bits(self._checked(self._matcher.compute_bitmask())[: 4 * masks.word_count])
        if (special := mask.memo.get("special")) is None:
            special = mask.memo["special"] = self._trie.special_in(mask)
        if special:
            return mask.without([token for token in special if not self._takes_special(token)])
        return mask

    def _takes_special(self, token: int) -> bool:
        """Check a special token that llguidance's mask offers.

        A negated Lark terminal matches their names, and a `stop=""` rule offers an end in mid-grammar.
        """
        if token not in self.vocabulary.eos_tokens:
            return self._matcher.validate_tokens([token]) == 1
        if self.can_stop:
            return True
        after = self._matcher.deep_copy()
        return after.consume_token(token) and after.is_accepting()

    def commit(self, tokens: list[int]) -> None:
        """Move past tokens that the grammar takes."""
        forced, count = self._forced, len(tokens)
        self._consume(tokens)
        # Keeping the rest spells forced text once, and the same way whether or not it is skipped in one go.
        if forced and len(forced) > count and forced[:count] == tokens:
            self._forced = forced[count:]

    def feed(self, data: bytes) -> None:
        """Move past bytes that the grammar takes."""
        self._consume(self._byte_tokens(data))

    def _byte_tokens(self, data: bytes) -> list[int]:
        tokens = self._trie.byte_tokens
        return [tokens[byte] for byte in data]

    def _consume(self, tokens: list[int]) -> None:
        self._forced = None
        self._checked(self._matcher.consume_tokens(tokens))

    def _checked[T](self, result: T) -> T:
        if self._matcher.is_error():
            error = _tidy(self._matcher.get_error())
            if error == "NoExtensionBias":
                raise DeadEndError("dead end: the grammar can neither go on nor end here")
            raise ConstraintError(f"the grammar cannot be followed any further: {error}")
        return result


def _tidy(error: str) -> str:
    if "grammar.symbols.len() < u16::MAX" in error:
        return "the grammar is too large: llguidance takes 65,525 symbols"
    return error.partition("<backtrace>")[0].strip().removesuffix("<non-verbose/>").strip()
