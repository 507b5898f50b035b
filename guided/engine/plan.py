"""What goes into one forward pass."""

import math
from dataclasses import dataclass, field
from itertools import accumulate

from guided.backends.protocol import Backend, Feed
from guided.engine.drafts import CostModel, Guess, Payback
from guided.engine.fairness import Turns
from guided.engine.job import Job
from guided.engine.slots import Slot, Slots

# While others stream, a pass takes only this much time's worth of a long prompt.
_PAUSE_SECONDS = 0.25


@dataclass
class Part:
    """One job's share of a pass: `count` of the tokens that its slot lacks, then a draft."""

    slot: Slot
    job: Job
    count: int
    draft: list[Guess] = field(default_factory=list)

    @property
    def end(self) -> int:
        return self.slot.agreed + self.count

    @property
    def rows(self) -> int:
        return max(0, self.end - self.job.wanted)

    def feed(self) -> Feed:
        start = self.slot.agreed
        tokens = self.job.tokens[start : self.end]
        rows = list(range(self.job.wanted - start, self.count))
        for guess in self.draft:
            tokens += guess.tokens
            rows.append(len(tokens) - 1)  # what a guess forces needs no logits
        return Feed(self.slot.index, start, tokens, rows)


def plan_pass(slots: Slots, backend: Backend, costs: CostModel, turns: Turns) -> list[Part]:
    """Whatever the slots lack, as far as it fits: running jobs first, then prompts, oldest first.

    A slot that would take up most of a shared pass gets one of its own.
    """
    ready = [(slot, slot.job) for slot in slots.busy if slot.job and slots.align(slot, slot.job)]
    due = turns.due([job for _, job in ready])
    ready = [(slot, job) for slot, job in ready if job in due]
    ready.sort(key=lambda entry: not _is_answering(entry[1]))
    tokens_left, rows_left = backend.max_pass_tokens, backend.max_pass_rows
    if len(ready) > 1 and _is_answering(ready[0][1]):
        tokens_left = min(tokens_left, costs.tokens_within(_PAUSE_SECONDS))
    most = backend.max_shared_tokens / 2
    long = [(slot, job) for slot, job in ready if len(job.tokens) - slot.agreed > most]
    short = [entry for entry in ready if entry not in long]
    ready = long[:1] if turns.is_for_long_feed(has_long=bool(long), has_short=bool(short)) else short
    parts = []
    for slot, job in ready:
        count = min(min(len(job.tokens), job.wanted + rows_left) - slot.agreed, tokens_left)
        if count > 0:
            parts.append(Part(slot, job, count))
            tokens_left -= count
            rows_left -= parts[-1].rows
    return parts


def _is_answering(job: Job) -> bool:
    return job.usage.completion_tokens > job.usage.forced_tokens


def add_drafts(
    parts: list[Part], backend: Backend, costs: CostModel, payback: Payback, turns: Turns
) -> tuple[int, float]:
    """Add the guesses, likeliest first across all jobs, that are expected to save the most time.

    Returns how many guesses were made, taken or not, and the seconds that those taken should save.
    """
    least_chance = max(costs.least_chance(), payback.least_chance(costs.undrafted_seconds(len(parts))))
    offers: list[tuple[Guess, Part]] = []
    for part in parts:
        if part.end == len(part.job.tokens) and not part.job.is_slow:
            with turns.turn_of(part.job):
                offers += [(guess, part) for guess in part.job.guess(least_chance)]
    made = len(offers) + len(parts)  # each job's last guess was too unlikely to offer
    offers.sort(key=lambda offer: -offer[0].chance)  # a job's own guesses stay in order
    tokens, rows = sum(part.count for part in parts), sum(part.rows for part in parts)
    sizes = accumulate(len(guess.tokens) for guess, _ in offers)
    most = min(backend.max_pass_tokens, backend.max_shared_tokens if len(parts) > 1 else math.inf)
    fitting = sum(tokens + size <= most for size in sizes)
    del offers[min(fitting, backend.max_pass_rows - rows) :]
    count, saved = costs.best_draft(tokens, rows, [guess for guess, _ in offers])
    for guess, part in offers[:count]:
        part.draft.append(guess)
    return made, saved
