"""Objects with keys in any order. The 64-bit parameter of llguidance's rules holds the keys seen."""

from collections.abc import Iterator

from guided.grammar.json.lark import Punctuation, Scope
from guided.grammar.json.machine import Machine, Totals
from guided.grammar.json.object_form import Member, ObjectForm

_BITS = 64


class UnorderedForm(ObjectForm):
    """Keys past the 64th get no bit, the required ones last of all; a guard keeps them from repeating."""

    __slots__ = ()

    @property
    def is_guarded(self) -> bool:
        return super().is_guarded or len(self.shape.required) > _BITS

    @property
    def can_repeat_keys(self) -> bool:
        return super().can_repeat_keys or len(self.named) > _BITS

    def may_follow(self, last_key: str | None, name: str) -> bool:
        return super().may_follow(None, name)

    def may_grow(self, last_key: str | None) -> bool:
        return True

    def lark(self, scope: Scope) -> str:
        named = sorted((m for m in self.named.values() if m.value.is_live), key=lambda member: member.hits)
        if not named:
            return super().lark(scope)
        repeatable = named[_BITS:] + [member for member in self.unnamed if member.value.is_live]
        return _Rules(self, scope, named[:_BITS], repeatable).write()


class _Rules:
    """For each state of the tally, a rule that takes a member and all that follows it."""

    def __init__(self, form: ObjectForm, scope: Scope, once: list[Member], repeatable: list[Member]) -> None:
        self._tally = form.tally
        self._scope = scope
        self._marks: Punctuation = scope.punctuation("{}")
        self._once, self._repeatable = once, repeatable
        self._required = sum(not member.hits for member in once)
        kinds = {member.hits for member in (*once, *repeatable)}

        def moves(totals: Totals) -> Iterator[tuple[None, Totals]]:
            return ((None, after) for hits in kinds if (after := self._tally.step(totals, hits)) is not None)

        machine: Machine[Totals, None] = Machine(self._tally.start, moves, self._tally.is_met)
        self._after = {totals: scope.new_name() for totals in machine.incoming}

    def write(self) -> str:
        members = {totals: self._define(totals) for totals in self._after}
        start, marks = self._tally.start, self._marks
        ways = [f"{marks.open} {name}::0x0" for name in members[start]]
        return " | ".join(ways + [marks.empty] * (not self._required and self._tally.is_met(start)))

    def _define(self, totals: Totals) -> list[str]:
        """Define what follows a member in this state; return the rules for a next member."""
        scope, marks = self._scope, self._marks
        ends = []
        if self._tally.is_met(totals):
            ends = [marks.close + (f" %if is_ones([0:{self._required}])" if self._required else "")]
        choices: dict[str, str] = {}  # each rule, and the condition for it to have a member left
        once = [
            f"{member.lark(scope, marks)} {after}::set_bit({bit}) %if bit_clear({bit})"
            for bit, member in enumerate(self._once)
            if (after := self._next(totals, member))
        ]
        if once:  # they are the first bits: the required keys, or all
            choices[self._rule(once)] = f" %if not(is_ones([0:{len(once)}]))"
        steps = [(member.lark(scope, marks), self._next(totals, member)) for member in self._repeatable]
        if moving := [
            f"{text} {after}::_" for text, after in steps if after not in (None, self._after[totals])
        ]:
            choices[self._rule(moving)] = ""
        if staying := [text for text, after in steps if after == self._after[totals]]:
            # A run of them is a list: through the parameter, a long map would take quadratic time.
            member = scope.either(staying)
            after_run = self._rule(self._continuations(ends, choices))
            choices[self._rule([f"{member} ({marks.comma} {member})* {after_run}::_"])] = ""
        scope.define(f"{self._after[totals]}::_ ", self._continuations(ends, choices))
        return list(choices)

    def _continuations(self, ends: list[str], choices: dict[str, str]) -> list[str]:
        ways = ends + [f"{self._marks.comma} {name}::_{condition}" for name, condition in choices.items()]
        # llguidance refuses a parametric rule that does not use its parameter.
        return ways if choices or self._required else [f"{ends[0]} %if ge(_, 0)"]

    def _next(self, totals: Totals, member: Member) -> str | None:
        after = self._tally.step(totals, member.hits)
        return None if after is None else self._after.get(after)

    def _rule(self, alternatives: list[str]) -> str:
        name = self._scope.new_name()
        self._scope.define(f"{name}::_ ", alternatives)
        return name
