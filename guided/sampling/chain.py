"""The logit processors of one sequence, run in order so that none can undo a ban."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np

from guided.constraint import Vocabulary
from guided.errors import GuidedError, RequestError, SamplingError
from guided.sampling.bias import LogitBias
from guided.sampling.dry import Dry
from guided.sampling.options import SamplingOptions
from guided.sampling.penalties import Penalties
from guided.sampling.processor import Processor
from guided.sampling.rows import LARGEST, Logits, Tokens


class ProcessorChain:
    """First the processors that the options stand for, then copies of the caller's own."""

    def __init__(self, options: SamplingOptions, vocabulary: Vocabulary, prompt: Sequence[int]) -> None:
        self._built_in = _from_options(options)
        self._custom = _copies(options.processors, vocabulary)
        self._all = [*self._built_in, *self._custom]
        self._tokens = np.array(prompt if self._all else (), dtype=np.intp)
        self._length = len(self._tokens)
        self._notify("prepare", vocabulary)
        self._notify("reset")

    def __len__(self) -> int:
        return len(self._all)

    def accept(self, token: int) -> None:
        if self._length == len(self._tokens):
            self._tokens = np.pad(self._tokens, (0, self._length + 64))
        self._tokens[self._length] = token
        self._length += 1
        self._notify("accept", token)

    def process(self, logits: Logits) -> None:
        """Change a masked row in place; at least one token is left, or it raises."""
        tokens = self._tokens[: self._length]
        tokens.flags.writeable = False
        for processor in self._built_in:
            _run(processor, tokens, logits)
            _require_a_token(processor, logits)
        for processor in self._custom:
            with np.errstate(invalid="ignore", over="ignore"):
                bans = logits * 0  # NaN where a token is out, else 0: branch-free, unlike a boolean mask
                _run(processor, tokens, logits)
                logits += bans
            np.fmax(logits, -np.inf, out=logits)  # every NaN becomes minus infinity
            np.minimum(logits, LARGEST, out=logits)
            _require_a_token(processor, logits)

    def _notify(self, method: str, *arguments: object) -> None:
        for processor in self._all:
            if hook := getattr(processor, method, None):
                _call(processor, hook, *arguments)


def _from_options(options: SamplingOptions) -> list[Processor]:
    processors: list[Processor] = [LogitBias(options.logit_bias)] if options.logit_bias else []
    if options.repeat_penalty != 1 or options.frequency_penalty or options.presence_penalty:
        processors.append(
            Penalties(
                repeat=options.repeat_penalty,
                frequency=options.frequency_penalty,
                presence=options.presence_penalty,
                last_n=options.repeat_last_n,
                penalize_newline=options.penalize_newline,
            )
        )
    if options.dry_multiplier:
        processors.append(
            Dry(
                options.dry_multiplier,
                base=options.dry_base,
                allowed_length=options.dry_allowed_length,
                last_n=options.dry_penalty_last_n,
                sequence_breakers=options.dry_sequence_breakers,
            )
        )
    return processors


def _copies(processors: Sequence[Processor], vocabulary: Vocabulary) -> list[Processor]:
    # One memo for them all keeps a saver linked to its loader, and the vocabulary shared.
    memo: dict[int, Any] = {id(vocabulary): vocabulary}
    copies = []
    for processor in processors:
        try:
            copies.append(copy.deepcopy(processor, memo))
        except Exception as error:
            raise RequestError(
                f"the processor {_name(processor)} cannot be copied for each request ({error}); "
                "give it a __deepcopy__ method",
                "processors",
            ) from error
    return copies


def _run(processor: Processor, tokens: Tokens, logits: Logits) -> None:
    row = _call(processor, getattr(processor, "process", processor), tokens, logits)
    if row is None or row is logits:
        return
    row = _call(processor, np.asarray, row, np.float32)
    if row.shape != logits.shape:
        raise SamplingError(
            f"the processor {_name(processor)} returned logits of shape {row.shape}, not {logits.shape}"
        )
    logits[:] = row


def _call(processor: Processor, function: Any, *arguments: object) -> Any:
    try:
        return function(*arguments)
    except GuidedError:
        raise
    except Exception as error:
        raise SamplingError(f"the processor {_name(processor)} failed: {error!r}") from error


def _require_a_token(processor: Processor, logits: Logits) -> None:
    if logits[logits.argmax()] == -np.inf:
        raise SamplingError(f"no token is left to choose: the processor {_name(processor)} removed the last")


def _name(processor: Processor) -> str:
    """Its own words where it has them (a function's name, a `repr`), else its class."""
    has_repr = type(processor).__repr__ is not object.__repr__
    return getattr(processor, "__name__", repr(processor)[:120] if has_repr else type(processor).__name__)
