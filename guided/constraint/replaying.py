"""Playing a sample through mask and commit, as if a model had chosen it."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import replace
from itertools import accumulate
from numbers import Integral
from typing import Any

from guided.constraint.constraint import Constraint
from guided.constraint.mask import Mask
from guided.constraint.matcher import DeadEndError
from guided.constraint.replay_report import Failure, Replay
from guided.constraint.vocabulary import Vocabulary
from guided.errors import InputError, VocabularyError

Sample = str | bytes | Iterable[int]


def replay(vocabulary: Vocabulary, grammar: Any, sample: Sample) -> Replay:
    """Whether a model could generate `sample`, a text or a list of token ids, and end there.

    A text may be split into tokens in whatever way the masks allow. Ids are taken as they are.
    """
    constraint = Constraint(vocabulary, grammar, fast_forward=False)
    if isinstance(sample, str):
        sample = sample.encode(errors="surrogatepass")  # no grammar takes a lone surrogate
    if isinstance(sample, bytes | bytearray):
        return _play_text(constraint, bytes(sample))
    return _play_tokens(constraint, _token_ids(vocabulary, sample))


def assert_replays(grammar: Any, sample: Sample, vocabulary: Vocabulary | None = None) -> None:
    """Raise AssertionError, with the place and what was allowed there, unless `sample` replays."""
    __tracebackhide__ = True  # pytest then shows the caller's line
    if isinstance(grammar, Vocabulary):  # the order of `replay`'s arguments works too
        vocabulary, grammar, sample = grammar, sample, vocabulary  # type: ignore[assignment]
    if not (outcome := replay(vocabulary or Vocabulary.of_bytes(), grammar, sample)):
        raise AssertionError(outcome.message)


def _play_text(constraint: Constraint, data: bytes) -> Replay:
    vocabulary = constraint.vocabulary
    usual = _usual_tokens(vocabulary, data)
    tokens: list[int] = []
    offset = 0
    while (mask := _mask(constraint)) and offset < len(data):
        token = usual.get(offset)
        if token is None or not mask.allows(token):
            token = next(filter(mask.allows, vocabulary.tokens_at(data, offset)), None)
            if token is None:
                break
        constraint.commit(token)
        tokens.append(token)
        offset += len(vocabulary.spellings[token])

    failure = None
    if offset < len(data):
        token = usual.get(offset, next(vocabulary.tokens_at(data, offset), None))
        room = constraint.accepts_bytes(data[offset : offset + vocabulary.longest_token]) if mask else 0
        if token is None and room:
            raise VocabularyError(f"the vocabulary has no token for the byte 0x{data[offset]:02x}")
        failure = Failure(len(tokens), token, offset + room, mask)
    elif not (mask and mask.allows(vocabulary.eos)):
        failure = _early_end(len(tokens), offset, mask)
    return Replay(vocabulary, constraint.grammar, data, tokens, failure)


def _play_tokens(constraint: Constraint, tokens: list[int]) -> Replay:
    vocabulary = constraint.vocabulary
    pieces = [b"" if token in vocabulary.eos_tokens else vocabulary.spellings[token] for token in tokens]
    ends = [0, *accumulate(map(len, pieces))]
    outcome = Replay(vocabulary, constraint.grammar, b"".join(pieces), tokens)
    start = constraint.copy()
    for index, token in enumerate([*tokens, vocabulary.eos]):
        mask = _mask(constraint)
        if mask and mask.allows(token):
            constraint.commit(token)
            continue
        if token in vocabulary.eos_tokens:
            return replace(outcome, tokens=tokens[:index], failure=_early_end(index, ends[index], mask))
        is_text = mask is not None and vocabulary.is_ordinary(token)
        room = constraint.accepts_bytes(pieces[index]) if is_text else 0
        failure = Failure(index, token, ends[index] + room, mask)
        if is_text and room == len(pieces[index]):
            # Only the split is at fault here, so a fault in the text further on matters more.
            failure = replace(failure, offset=ends[index], kind="non_canonical")
            if later := _play_text(start, outcome.data).failure:
                at = bisect_right(ends, later.offset) - 1
                failure = replace(later, index=at, token=tokens[at] if at < len(tokens) else None)
        return replace(outcome, tokens=tokens[:index], failure=failure)
    return outcome


def _early_end(index: int, offset: int, mask: Mask | None) -> Failure:
    return Failure(index, None, offset, mask, "incomplete" if mask else "outside_grammar")


def _mask(constraint: Constraint) -> Mask | None:
    try:
        return constraint.compute_mask()
    except DeadEndError:
        return None


def _usual_tokens(vocabulary: Vocabulary, data: bytes) -> dict[int, int]:
    """The tokenizer's own tokens for `data`, by the offset where each begins."""
    try:
        tokens = vocabulary.encode(data)
    except VocabularyError:  # the text may well leave the grammar before the byte that has no token
        return {}
    starts = accumulate((len(vocabulary.token_bytes[token]) for token in tokens), initial=0)
    return dict(zip(starts, tokens, strict=False))


def _token_ids(vocabulary: Vocabulary, sample: Iterable[int]) -> list[int]:
    if not isinstance(sample, Iterable) or isinstance(sample, dict):
        raise InputError(f"a sample is a text or a list of token ids, not a {type(sample).__name__}")
    tokens = list(sample)
    for token in tokens:
        if not isinstance(token, Integral) or isinstance(token, bool):
            raise InputError(f"a token is an integer id, not {token!r}")
    return [vocabulary.checked(int(token)) for token in tokens]
