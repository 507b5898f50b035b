"""Processors that ban tokens by their text."""

import copy
from collections.abc import Callable, Hashable, Iterable
from functools import partial
from typing import Self

import numpy as np

from guided.cache import cached_for
from guided.constraint import Vocabulary
from guided.errors import SamplingError
from guided.limits import MAX_BANNED_LENGTH
from guided.sampling import checks
from guided.sampling.phrases import START, Phrases, TokenTexts
from guided.sampling.processor import LogitProcessor
from guided.sampling.rows import Logits, Tokens


class TokenFilter(LogitProcessor):
    """Keeps only the tokens whose text passes `allow`, which is asked once for a vocabulary.

    Part of a character reads as U+FFFD. Tokens with no text, such as the end token, always pass.
    """

    def __init__(self, allow: Callable[[str], object]) -> None:
        if not callable(allow):
            raise checks.refusal("allow", "a function of a token's text", allow)
        self._allow = allow if isinstance(allow, Hashable) else partial(allow)

    def __deepcopy__(self, memo: object) -> Self:
        return copy.copy(self)  # the predicate is the cache's key, so copies share it

    def prepare(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._ceiling = self._ceiling_for(vocabulary)

    def process(self, tokens: Tokens, logits: Logits) -> None:
        ours = logits[: len(self._ceiling)]
        np.minimum(ours, self._ceiling, out=ours)

    def accept(self, token: int) -> None:
        if self._ceiling[token] < 0:
            raise self._forced(token)

    def __repr__(self) -> str:
        return f"TokenFilter({getattr(self._allow, '__name__', '...')})"

    def _forced(self, token: int) -> SamplingError:
        return SamplingError(f"the grammar forces {self._vocabulary.show([token])}, which {self!r} bans")

    def _ceiling_for(self, vocabulary: Vocabulary) -> Logits:
        """The most that each token's logit may be."""

        def build() -> Logits:
            passes = [
                not data or bool(self._allow(data.decode(errors="replace")))
                for data in vocabulary.token_bytes
            ]
            return np.where(passes, np.inf, -np.inf).astype(np.float32)

        return cached_for(vocabulary, (TokenFilter, self._allow), build)


class BanText(TokenFilter):
    """Keeps characters or phrases out of the output, also where several tokens would spell them."""

    def __init__(self, *texts: str | Iterable[str], ignore_case: bool = False) -> None:
        self._ignore_case = checks.flag("ignore_case", ignore_case)
        groups = ([group] if isinstance(group, str) else group for group in texts)
        self._texts = tuple(text for group in groups for text in checks.texts("texts", group))
        for text in self._texts:
            if not 0 < len(text) <= MAX_BANNED_LENGTH:
                raise checks.refusal("a banned text", f"1 to {MAX_BANNED_LENGTH} characters long", text)

    def prepare(self, vocabulary: Vocabulary) -> None:
        fold = self._ignore_case
        texts = cached_for(vocabulary, (TokenTexts, fold), lambda: TokenTexts(vocabulary.token_bytes, fold))
        self._phrases = cached_for(
            vocabulary, (Phrases, fold, self._texts), lambda: Phrases(texts, self._texts)
        )
        super().prepare(vocabulary)

    def reset(self) -> None:
        self._state = START

    def process(self, tokens: Tokens, logits: Logits) -> None:
        super().process(tokens, logits)
        logits[self._phrases.completing(self._state)] = -np.inf

    def accept(self, token: int) -> None:
        state = self._phrases.after(self._state, token)
        if state is None:
            raise self._forced(token)
        self._state = state

    def __repr__(self) -> str:
        shown = ", ".join(map(repr, self._texts[:3])) + (", ..." if len(self._texts) > 3 else "")
        return f"BanText({shown}{', ignore_case=True' if self._ignore_case else ''})"

    def _ceiling_for(self, vocabulary: Vocabulary) -> Logits:
        return self._phrases.ceiling
