"""Processors on chosen tokens: add to their logits, or save them and put them back."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from guided.constraint import Vocabulary
from guided.errors import RequestError, SamplingError, VocabularyError
from guided.sampling import checks
from guided.sampling.processor import LogitProcessor
from guided.sampling.rows import Logits, Tokens


class LogitBias(LogitProcessor):
    """Adds an amount to the logit of a token id, or of each token of a text. Minus infinity bans it."""

    def __init__(self, bias: checks.TokenTable) -> None:
        self._bias = checks.token_table("logit_bias", bias)

    def prepare(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._totals: dict[int, float] = defaultdict(float)
        for key, amount in self._bias:
            for token in _tokens_of(vocabulary, key, "logit_bias"):
                self._totals[token] += amount
        self._tokens, self._amounts = _columns(self._totals)

    def process(self, tokens: Tokens, logits: Logits) -> None:
        logits[self._tokens] += self._amounts

    def accept(self, token: int) -> None:
        if self._totals.get(token) == -np.inf:
            raise SamplingError(f"the grammar forces {self._vocabulary.show([token])}, which LogitBias bans")


class SaveLogits(LogitProcessor):
    """Records the logits of some tokens (ids or texts) at each step, for `loader()` to put back."""

    def __init__(self, tokens: Iterable[checks.TokenKey]) -> None:
        keys = checks.items("tokens", tokens, "a list of token ids or texts")
        self._keys = [checks.token_key("tokens", key) for key in keys]
        self.saved: tuple[Tokens, Logits] | None = None

    def loader(self) -> LoadLogits:
        """The processor that writes the saved logits back. It goes later in the same list."""
        return LoadLogits(self)

    def prepare(self, vocabulary: Vocabulary) -> None:
        found = [token for key in self._keys for token in _tokens_of(vocabulary, key, "processors")]
        self._tokens = np.array(found, dtype=np.intp)

    def reset(self) -> None:
        self.saved = None

    def process(self, tokens: Tokens, logits: Logits) -> None:
        self.saved = self._tokens, logits[self._tokens]


class LoadLogits(LogitProcessor):
    """Sets logits from a fixed table or from a `SaveLogits`. A token that is out stays out."""

    def __init__(self, source: checks.TokenTable | SaveLogits) -> None:
        self._saver = source if isinstance(source, SaveLogits) else None
        self._table = () if self._saver else checks.token_table("source", source)

    def prepare(self, vocabulary: Vocabulary) -> None:
        self._fixed = _columns(
            {
                token: logit
                for key, logit in self._table
                for token in _tokens_of(vocabulary, key, "processors")
            }
        )

    def process(self, tokens: Tokens, logits: Logits) -> None:
        columns = self._saver.saved if self._saver else self._fixed
        if columns is None:
            raise RequestError("a loader must come after its SaveLogits in processors", "processors")
        logits[columns[0]] = columns[1]


def _columns(table: dict[int, float]) -> tuple[Tokens, Logits]:
    return np.array(list(table), dtype=np.intp), np.array(list(table.values()), dtype=np.float32)


def _tokens_of(vocabulary: Vocabulary, key: checks.TokenKey, field: str) -> set[int]:
    if isinstance(key, int):
        if key >= len(vocabulary):
            raise RequestError(f"{field} names token {key}, but the last is {len(vocabulary) - 1}", field)
        return {key}
    if key in vocabulary.special_tokens:
        return {vocabulary.special_tokens[key]}
    try:
        return set(vocabulary.encode(key))
    except VocabularyError as error:
        raise RequestError(f"{field}: {error}", field) from error
