"""One generation: choosing and committing its tokens."""

import math
from collections.abc import Sequence
from concurrent.futures import Future
from itertools import takewhile
from typing import Any, Literal

from guided.constraint import Constraint, Mask
from guided.engine.drafts import Drafter, Guess
from guided.engine.job import Job
from guided.engine.outbox import Outbox
from guided.engine.request import Request
from guided.sampling import Choice, Sampler, log_probabilities
from guided.sampling.rows import Logits, weights
from guided.trace import Candidate, Origin, Step

FinishReason = Literal["stop", "tool_calls", "length", "closed", "stop_string", "cancelled"]

_LONGEST_CHARACTER = 4  # bytes, and so tokens


class Generation(Job):
    """`outbox` gets the output as it grows."""

    def __init__(
        self,
        request: Request[Any],
        prompt: list[int],
        constraint: Constraint,
        drafter: Drafter | None,
        max_tokens: int,
        outbox: Outbox,
    ) -> None:
        super().__init__(prompt, wanted=len(prompt) - 1)
        self.request = request
        self.constraint = constraint
        self.finish_reason: FinishReason | None = None
        self.outbox = outbox
        self.end_probability = 1.0
        """The probability of the end token, if the model chose one."""
        self._vocabulary = constraint.vocabulary
        self._sampler = Sampler(request, self._vocabulary, prompt)
        self._drafter = drafter
        self._room = max_tokens
        self._masks: Sequence[Future[Mask]] = ()
        self.ended.set_running_or_notify_cancel()  # whoever waits for it cannot cancel it under the loop
        self.ended.add_done_callback(lambda _: outbox.close())  # a failure does not pass `_finish`
        self._extend([self._forced(token) for token in constraint.start()])
        if not self.finish_reason:
            # llguidance arms its limits at the first mask; without them a draft's commit could run for ever.
            constraint.compute_mask()

    @property
    def shortened(self) -> list[str]:
        return list((self.outbox.turn or self.constraint).shortened)

    def guess(self, least_chance: float) -> list[Guess]:
        guesses = self._drafter.guess(self.constraint, least_chance, self._room - 1) if self._drafter else ()
        return list(takewhile(lambda _: not self.is_late, guesses))

    def start_masks(self, draft: Sequence[Guess]) -> None:
        constraints = [self.constraint, *(guess.constraint for guess in draft)]
        self._masks = [constraint.compute_mask_async() for constraint in constraints]

    def read(self, rows: Sequence[Logits], draft: Sequence[Guess]) -> int:
        masks, self._masks = self._masks, ()
        self.usage.drafted_tokens += sum(len(guess.tokens) for guess in draft)
        for index, row in enumerate(rows):
            mask = masks[index].result() if masks else self.constraint.compute_mask()
            expected = draft[index].tokens if index < len(draft) else None
            if not self._choose(row, mask, expected) or self.finish_reason or self.is_late:
                break
        for unused in masks[index + 1 :]:
            unused.cancel()
        return index + 1

    def cancel(self) -> None:
        self._finish("cancelled")

    def _choose(self, row: Logits, mask: Mask, expected: list[int] | None) -> bool:
        """Add the next token and all that it forces. Returns whether they are the ones expected."""
        choice, preferred = self._sample(row, mask)
        tokens = self.constraint.commit(choice.token)
        if choice.token in self._vocabulary.eos_tokens:
            self.end_probability = choice.probability
            self._finish("stop")
            return False
        was_guessed = tokens == expected
        if was_guessed:
            self.usage.accepted_tokens += len(tokens)
        origin: Origin = "drafted" if was_guessed else "sampled"
        top = tuple(Candidate(token, self._vocabulary.name(token), chance) for token, chance in choice.top)
        data = self._vocabulary.token_bytes[choice.token]
        chosen = Step(choice.token, data, origin, choice.probability, top, mask.count, preferred)
        self._extend([chosen, *map(self._forced, tokens[1:])])
        return was_guessed

    def _sample(self, row: Logits, mask: Mask) -> tuple[Choice, Candidate | None]:
        """The choice, and what the model would rather have said."""
        preferred = self._overruled(row, mask)
        processed = row.copy() if self.request.close else row
        first = self._sampler.choose(processed, mask, self.request.top_probabilities)
        fitting = self.constraint.overrule(first.token, processed) if self.request.close else None
        if fitting is None:
            return first, preferred
        token = self._sampler.choose(row.copy(), fitting).token  # the first left no room to finish
        preferred = preferred or self._overruled(row, fitting)
        mask.apply(row)  # its probability stays the model's own, so that a filled-in value does not look sure
        return Choice(token, math.exp(log_probabilities(row)[token]), first.top), preferred

    def _overruled(self, row: Logits, mask: Mask) -> Candidate | None:
        """The model's own favourite, if the mask forbids it."""
        logits = row[: len(self._vocabulary)]
        token = int(logits.argmax())
        if mask.allows(token):
            return None
        return Candidate(token, self._vocabulary.name(token), 1 / float(weights(logits, logits[token]).sum()))

    def _forced(self, token: int) -> Step:
        return Step(token, self._vocabulary.token_bytes[token], "forced")

    def _extend(self, steps: list[Step]) -> None:
        if self._drafter and steps:
            self._drafter.follow([step.token for step in steps])
        all_fit = len(steps) <= self._room
        for step in steps[: self._room]:
            self._sampler.accept(step.token, forced=step.origin == "forced")
            self.tokens.append(step.token)
            self.usage.forced_tokens += step.origin == "forced"
            self.usage.completion_tokens += 1
            self._room -= 1
            self.outbox.add(step)
            if self.outbox.has_stopped:
                break
        self.wanted = len(self.tokens) - 1

        if self.outbox.has_stopped:
            self._finish("stop_string")
        elif all_fit and self.constraint.is_stopped:
            self._finish("stop")
        elif self._room == 0:
            self._finish("length")
        else:
            self.outbox.publish(self._may_end_without_text())

    def _may_end_without_text(self) -> bool:
        return bool(self.request.stop) or self._room < _LONGEST_CHARACTER or self.constraint.can_stop

    def _finish(self, reason: FinishReason) -> None:
        self.outbox.close()
        was_cut = self.outbox.turn.was_cut if self.outbox.turn else self.constraint.closed
        self.finish_reason = "closed" if reason == "stop" and was_cut else reason
        if self._drafter:
            self._drafter.finish()
        self.ended.set_result(None)
