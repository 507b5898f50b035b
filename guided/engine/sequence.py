"""One generation: choosing, committing and showing its tokens."""

from collections.abc import Sequence
from concurrent.futures import Future
from itertools import takewhile
from queue import SimpleQueue
from typing import Any, Literal, NamedTuple

from guided.constraint import Constraint, Mask
from guided.engine.drafts import Drafter, Guess
from guided.engine.job import Job
from guided.engine.request import Request
from guided.engine.text import TextReader
from guided.sampling import Sampler
from guided.sampling.rows import Logits, weights
from guided.trace import Candidate, Origin, Step

FinishReason = Literal["stop", "length", "closed", "stop_string", "cancelled"]

_LONGEST_CHARACTER = 4  # bytes, and so tokens


class Piece(NamedTuple):
    """New text, with the tokens that came since the last piece."""

    text: str
    steps: list[Step]


class Generation(Job):
    """`pieces` gets the output as it grows, then None; the very last piece stays in `last_piece`."""

    def __init__(
        self,
        request: Request[Any],
        prompt: list[int],
        constraint: Constraint,
        drafter: Drafter | None,
        max_tokens: int,
    ) -> None:
        super().__init__(prompt, wanted=len(prompt) - 1)
        self.request = request
        self.constraint = constraint
        self.finish_reason: FinishReason | None = None
        self.pieces: SimpleQueue[Piece | None] = SimpleQueue()
        self.last_piece = Piece("", [])
        self._vocabulary = constraint.vocabulary
        self._sampler = Sampler(request, self._vocabulary, prompt)
        self._drafter = drafter
        self._room = max_tokens
        self._reader = TextReader(request.stop)
        self._masks: Sequence[Future[Mask]] = ()
        self.ended.add_done_callback(lambda _, pieces=self.pieces: pieces.put(None))  # type: ignore[misc]
        self._extend([self._forced(token) for token in constraint.start()])
        if not self.finish_reason:
            # llguidance arms its limits at the first mask; without them a draft's commit could run for ever.
            constraint.compute_mask()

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
        preferred = self._overruled(row, mask)
        choice = self._sampler.choose(row, mask, self.request.top_probabilities)
        tokens = self.constraint.commit(choice.token)
        if choice.token in self._vocabulary.eos_tokens:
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
        text, kept = "", []
        for step in steps[: self._room]:
            self._sampler.accept(step.token, forced=step.origin == "forced")
            self.tokens.append(step.token)
            self.usage.forced_tokens += step.origin == "forced"
            kept.append(step)
            text += self._reader.read(step.data)
            if self._reader.has_stopped:
                break
        self.wanted = len(self.tokens) - 1
        self.usage.completion_tokens += len(kept)
        self._room -= len(kept)

        if text and self.last_piece.text:
            self._publish()
        self.last_piece = Piece(self.last_piece.text + text, self.last_piece.steps + kept)
        if self._reader.has_stopped:
            self._finish("stop_string")
        elif all_fit and self.constraint.is_stopped:
            self._finish("stop")
        elif self._room == 0:
            self._finish("length")
        elif self.last_piece.text and not self._may_end_without_text():
            self._publish()

    def _may_end_without_text(self) -> bool:
        """If so the newest piece waits, so that the output which says `stop` is not an empty one."""
        return bool(self.request.stop) or self._room < _LONGEST_CHARACTER or self.constraint.can_stop

    def _publish(self) -> None:
        self.pieces.put(self.last_piece)
        self.last_piece = Piece("", [])

    def _finish(self, reason: FinishReason) -> None:
        self.finish_reason = "closed" if reason == "stop" and self.constraint.closed else reason
        self.last_piece = self.last_piece._replace(text=self.last_piece.text + self._reader.held)
        if self._drafter:
            self._drafter.finish()
        self.ended.set_result(None)
