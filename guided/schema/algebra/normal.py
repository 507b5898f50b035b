"""A term as a union of cases. Where that would grow too large, a case keeps part of the term as a check."""

from collections.abc import Iterable, Sequence

from guided.errors import GrammarError
from guided.schema.algebra.cases import Case, Cases, union
from guided.schema.algebra.kinds import EVERY_SHAPE
from guided.schema.algebra.literals import Literals
from guided.schema.algebra.overlaps import overlaps
from guided.schema.algebra.terms import (
    ANYTHING,
    AllOf,
    AnyOf,
    Atom,
    Not,
    OneOf,
    Source,
    Term,
    negate,
    operands,
    without_double_negation,
)

# The caps on growth. Past any of them a check is kept, and a guard enforces it while decoding.
MOST_CASES = 64  # that one step may multiply a value's cases into
_MOST_WEIGHT = 2_000  # keys and items in those cases
_MOST_EARLY_PIECES = 3  # from a negation, before all that is known of the value can prune them
_MOST_NESTING = 6  # of negations that the rewriting itself has stacked up
_FUEL = 250_000  # keys and items intersected, over the whole schema

_FUEL_OF_ONE_VALUE = _FUEL // 5
_LAST_FUEL = -4 * _FUEL  # what cannot be left to a guard may overdraw this far

_PROBE_DEPTH = 4


_EVERYTHING = tuple(map(Case, EVERY_SHAPE))


class Normalizer:
    """Rewrites the terms of one schema, each once."""

    def __init__(self) -> None:
        self._known: dict[Term, Cases] = {ANYTHING: _EVERYTHING}
        self._known_roughly: dict[Term, Cases] = {}  # found deep in a probe, and so hardly pruned
        self._emptiness: dict[tuple[Term, int], bool] = {}
        self._probe_depth = 0
        self._fuel = _FUEL

    def cases(self, term: Term) -> Cases:
        if (cases := self._recall(term)) is None:
            if isinstance(term, Source) and not isinstance(term.term, Atom):
                self._prepare(term)
            known = self._known if self._probe_depth < _PROBE_DEPTH - 1 else self._known_roughly
            cases = known[term] = self._rewrite(term)
        return cases

    def _recall(self, term: Term) -> Cases | None:
        cases = self._known.get(term)
        is_rough = cases is None and self._probe_depth >= _PROBE_DEPTH - 1
        return self._known_roughly.get(term) if is_rough else cases

    def _prepare(self, source: Source) -> None:
        """Rewrite the subschemas of `source` from the inside out, so a long chain needs no deep stack."""
        seen: set[int] = set()
        stack = [(source.term, False)]
        while stack:
            term, is_ready = stack.pop()
            if is_ready:
                self.cases(term)
            elif id(term) not in seen and not (isinstance(term, Source) and self._recall(term) is not None):
                seen.add(id(term))
                stack += [(term, True)] * isinstance(term, Source) + [
                    (part, False) for part in operands(term)
                ]

    def settle(self, cases: Cases) -> Cases:
        """Work the checks into the shapes. Growth is only worth it where no check is left."""
        if not any(case.checks for case in cases):
            return cases
        last_fuel = max(0, self._fuel - _FUEL_OF_ONE_VALUE)
        cases = self._unchecked(cases, 1, last_fuel)
        unsettled = max(1, sum(bool(case.checks) for case in cases))
        share, weight_share = max(4, 2 * MOST_CASES // unsettled), 2 * _MOST_WEIGHT // unsettled
        settled: list[Case] = []
        for case in cases:
            pieces = self._unchecked([case], min(share, MOST_CASES), last_fuel)
            is_too_heavy = len(pieces) > 1 and sum(piece.weight for piece in pieces) > weight_share
            is_worth_it = len(pieces) <= share and not (is_too_heavy or any(piece.checks for piece in pieces))
            settled += pieces if is_worth_it else [case]
        return union(settled)

    def _unchecked(self, cases: Cases, most_pieces: int, last_fuel: int) -> Cases:
        """Working a check in can bring up the checks inside it, so this takes several rounds."""
        for _ in range(_MOST_NESTING):
            found = [piece for case in cases for piece in self._rechecked(case, most_pieces, last_fuel)]
            is_stuck = {case.checks for case in found} <= {case.checks for case in cases} | {()}
            cases = found
            if is_stuck or len(cases) > 2 * MOST_CASES:
                break
        return cases

    def _rechecked(self, case: Case, most_pieces: int, last_fuel: int) -> Cases:
        pieces: Cases = [Case(case.shape)]
        for check in case.checks:
            narrowed = self._narrow(pieces, check, most_pieces) if self._fuel > last_fuel else None
            if narrowed is None or len(narrowed) > most_pieces:
                narrowed = [kept for piece in pieces for kept in piece.checked((check,))]
            pieces = narrowed
        return pieces

    def is_empty(self, term: Term) -> bool:
        """True only if nothing matches. It looks a few levels deep, so False is no proof."""
        if self._probe_depth >= _PROBE_DEPTH or term is ANYTHING:
            return False
        key = (term, self._probe_depth)
        if key not in self._emptiness:
            self._probe_depth += 1
            self._emptiness[key] = all(map(self._is_hollow, self.cases(term)))
            self._probe_depth -= 1
        return self._emptiness[key]

    def _probe(self, term: Term) -> Cases:
        """Cases that hold at least the values of an item's or member's term."""
        if self._probe_depth >= _PROBE_DEPTH:
            return _EVERYTHING
        self._probe_depth += 1
        cases = self.cases(term)
        self._probe_depth -= 1
        return cases

    def _is_hollow(self, case: Case) -> bool:
        return any(map(self.is_empty, case.shape.essentials()))

    def _rewrite(self, term: Term) -> Cases:
        if isinstance(term, Source):
            return self.cases(term.term)
        if isinstance(term, Atom):
            return [Case(shape) for shape in term.shapes]
        if isinstance(term, AnyOf):
            return union(case for part in term.parts for case in self.cases(part))
        cases: Cases = _EVERYTHING
        parts = term.parts if isinstance(term, AllOf) else (term,)
        for part in sorted(parts, key=lambda part: isinstance(part, Not)):
            cases = self._narrow(cases, part, _MOST_EARLY_PIECES)
        return cases

    def _narrow(self, cases: Cases, term: Term, most_pieces: int) -> Cases:
        """The values of `cases` that match `term`."""
        if isinstance(term, Not):
            term = without_double_negation(term)
        if isinstance(term, Not):
            return self._capped(cases, [self._without(case, term, most_pieces) for case in cases], term, 0)
        if isinstance(term, OneOf):
            size = sum(len(self.cases(part)) for part in term.parts)
            return self._capped(cases, [self._exactly_one(case, term) for case in cases], term, size)
        others = self.cases(term)
        if cases is _EVERYTHING:
            return others
        if len(cases) > 1 and len(others) > 1 and len(cases) * len(others) > self._fuel:
            return self._capped(cases, [None] * len(cases), term, 0)
        return self._capped(cases, [self._within(case, others) for case in cases], term, len(others))

    def _capped(self, cases: Cases, results: Sequence[Cases | None], term: Term, size: int) -> Cases:
        """The results, unless they multiply past the caps: then the cases that split get a check instead."""
        found = [case for result in results for case in result or ()]
        is_too_many = len(found) > len(cases) + size and (
            len(found) > MOST_CASES or self._fuel < 0 or sum(case.weight for case in found) > _MOST_WEIGHT
        )
        kept: list[Case] = []
        for case, result in zip(cases, results, strict=True):
            is_deferred = result is None or (is_too_many and len(result) > 1)
            kept += case.checked((term,)) if is_deferred else result or ()
        return union(kept)

    def _within(self, case: Case, others: Cases) -> Cases:
        others = [other for other in others if other.shape.kind == case.shape.kind]
        found = [met for other in others for met in self._meet(case, other)]
        if case in found:  # one branch holds all the others; only those that speak of more keys matter
            return [case] + [met for met in found if met.mentions != case.mentions]
        return self._pruned(found)

    def _pruned(self, cases: Iterable[Case]) -> list[Case]:
        return [case for case in cases if not self._is_hollow(case)]

    def _meet(self, first: Case, second: Case) -> Cases:
        """The intersection of two cases of one kind: one case, or none."""
        self._fuel -= 3 + second.weight + first.weight // 4
        if self._fuel < _LAST_FUEL:
            raise GrammarError("the schema's subschemas combine in too many ways")
        return first.meet(second)

    def _without(self, case: Case, negation: Not, most_pieces: int) -> Cases | None:
        """The values of `case` that match `negation`, or None if that takes too many pieces."""
        if isinstance(case.shape, Literals) or _nesting(negation) > _MOST_NESTING:
            return None
        pieces: Cases = [case]
        for other in self.cases(negation.term):
            if other.shape.kind == case.shape.kind:
                remaining: list[Case] = []
                for piece in pieces:
                    split = self._subtract(piece, other, most_pieces)
                    if split is None or len(remaining) + len(split) > most_pieces:
                        return None
                    remaining += split
                pieces = union(remaining)
        return pieces

    def _subtract(self, case: Case, other: Case, most_pieces: int) -> Cases | None:
        if self._fuel < 0 and case.shape.kind in ("object", "array"):
            return None
        if isinstance(case.shape, Literals):
            return case.checked((negate(other.as_term()),))
        if not self._pruned(self._meet(case, other)):
            return [case]
        pieces: list[Case] = []
        for shape in other.shape.complement():
            pieces += self._pruned(self._meet(case, Case(shape)))
            if len(pieces) > most_pieces:
                return None
        for check in other.checks:
            pieces += case.checked((negate(check, getattr(check, "origin", "")),))
        return pieces

    def _exactly_one(self, case: Case, term: OneOf) -> Cases | None:
        """Each branch without the others. Negations that split it wait for `settle`."""
        if isinstance(case.shape, Literals):
            return None
        branches = [self._pruned(self._within(case, self.cases(part))) for part in term.parts]
        found: list[Case] = []
        for branch, rivals in overlaps(branches, self._probe):
            cases: Cases = [branch]
            for rival in rivals:
                if self._fuel < 0:
                    cases = [checked for piece in cases for checked in piece.checked((term,))]
                    break
                cases = self._narrow(cases, Not(term.parts[rival], term.origin), 1)
            found += cases
        return found


def _nesting(term: Term) -> int:
    return 0 if isinstance(term, Source | Atom) else 1 + max(map(_nesting, operands(term)), default=0)
