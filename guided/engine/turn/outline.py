"""Which section of a reply may follow which."""

import re
from dataclasses import dataclass
from functools import cached_property

from guided.constraint import Constraint, Vocabulary
from guided.engine.tools import CallFormat
from guided.engine.turn.prose import Exit, Limit, Prose
from guided.engine.turn.reasoning import ReasoningTags
from guided.engine.turn.sections import Document, End, Markup, Section, Sequel, after_markup
from guided.engine.turn.turn import Turn
from guided.errors import RequestError

# Free text that opens like this is a call, where no tag marks one.
_CALL_BEGUN = re.compile(rb'"name":')


@dataclass(frozen=True, kw_only=True)
class Outline:
    """`answer` and `call` are compiled and unused; each use takes a copy, so the loop compiles nothing."""

    vocabulary: Vocabulary
    max_tokens: int
    close: bool
    tags: ReasoningTags | None
    is_reasoning: bool
    """Whether the prompt has opened the reasoning."""
    reasoning_budget: int
    answer: Constraint | None
    form: CallFormat | None
    call: Constraint | None
    must_call: bool
    may_call_again: bool

    def start(self) -> Turn:
        max_tokens = self.max_tokens
        needed = self._reply_cost + (self._cut_cost if self.is_reasoning else 0)
        if self.close and max_tokens < needed:
            raise RequestError(
                f"the smallest reply needs {needed} tokens, but there is room for {max_tokens}", "max_tokens"
            )
        for tag in (self.tags.closer if self.tags else "", self.form.opener if self.form else ""):
            if tag:  # the first time this reads every token, which should not stall the loop
                self.vocabulary.containing(tag[-1].encode())
        return Turn(self.vocabulary, self._opening(max_tokens), max_tokens)

    def _opening(self, left: int) -> list[Section]:
        if self.is_reasoning:
            return self._reasoning(left)
        if self.tags and self._fits(len(self.tags.opener) + self._cut_cost + self._reply_cost, left):
            return [Markup(self.vocabulary, self.tags.opener, self._reasoning), *self._reply(left)]
        return self._reply(left)

    def _reasoning(self, left: int) -> list[Section]:
        assert self.tags is not None
        tags, budget = self.tags, self.reasoning_budget
        if self.close:
            budget = min(budget, left - self._cut_cost - self._reply_cost)
        cut = self._markup(tags.cut, self._reply)
        if budget <= 0:
            return cut(left)
        exit = Exit(tags.closer, tags.gap, self._reply)
        return [Prose(self.vocabulary, "reasoning", exit, Limit(budget, cut))]

    def _reply(self, left: int) -> list[Section]:
        if self.must_call:
            return self._first_call(left)
        if self.answer:
            return [*self._first_call(left), Document(self._fresh(self.answer, left))]
        if self.form and self.form.opener:
            exit = Exit(self.form.opener, "\n", self._call if self.call else None)
            return self._free_answer(exit, left - self._call_cost)
        return [*self._first_call(left, _CALL_BEGUN), *self._free_answer(None, left)]

    def _free_answer(self, exit: Exit | None, room: int) -> list[Section]:
        if not self.close:
            return [Prose(self.vocabulary, "answer", exit, None)]
        cut: list[Section] = [End(self.vocabulary, was_cut=True)]
        return [Prose(self.vocabulary, "answer", exit, Limit(room, lambda _: cut))] if room > 0 else cut

    def _first_call(self, left: int, claim: re.Pattern[bytes] | None = None) -> list[Section]:
        if not (self.form and self.call):
            return []
        if self.form.opener:
            return [Markup(self.vocabulary, self.form.opener, self._call, "\n")]
        has_lead_in = self.form.lead_in in self.vocabulary.special_tokens
        led = [Markup(self.vocabulary, self.form.lead_in, self._call)] if has_lead_in else []
        return [*led, *self._call(left, claim)]

    def _call(self, left: int, claim: re.Pattern[bytes] | None = None) -> list[Section]:
        assert self.form is not None and self.call is not None
        closer = self.form.closer
        sequel = self._markup(closer, self._next_call)
        return [Document(self._fresh(self.call, left - len(closer)), sequel, claim)]

    def _next_call(self, left: int) -> list[Section]:
        assert self.form is not None
        separator, opener = self.form.separator, self.form.opener
        if not (self.may_call_again and self._fits(len(separator) + self._call_cost, left)):
            return [End(self.vocabulary, was_cut=self.may_call_again)]
        return [
            Markup(self.vocabulary, separator + opener, self._call, opener and "\n"),
            End(self.vocabulary),
        ]

    def _markup(self, text: str, sequel: Sequel) -> Sequel:
        return after_markup(self.vocabulary, text, sequel)

    def _fresh(self, unused: Constraint, room: int) -> Constraint:
        constraint = unused.copy()
        if self.close:
            constraint.spend(self.max_tokens - room)
        return constraint

    # With close=True a section is offered only if it can be finished. Markup takes at most a token a byte.

    def _fits(self, tokens: int, left: int) -> bool:
        return not self.close or tokens <= left

    @property
    def _cut_cost(self) -> int:
        return len(self.tags.cut) if self.tags else 0

    @cached_property
    def _call_cost(self) -> int:
        if not (self.close and self.form and self.call):
            return 0
        form = self.form
        return len(form.lead_in + form.opener + form.closer) + len("\n\n") + self.call.least_tokens

    @cached_property
    def _reply_cost(self) -> int:
        return max(self._call_cost, self.answer.least_tokens if self.close and self.answer else 0)
