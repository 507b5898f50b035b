"""Leaves out the keys that an object with declared `properties` says nothing about."""

from collections.abc import Iterator
from dataclasses import replace

from guided.schema.algebra.cases import Case
from guided.schema.algebra.normal import Normalizer
from guided.schema.algebra.objects import Members, Objects
from guided.schema.algebra.terms import ANYTHING, NOTHING, Not, Term, all_of, any_of, negate


def without_undeclared(case: Case, normalizer: Normalizer, *, keep_required: bool) -> Case | None:
    """The part of an object's case that has no such key, if any.

    A negation can require one. With `keep_required` it stays.
    """
    shape = case.shape
    assert isinstance(shape, Objects)
    if case.checks:
        shape = _with_keys_of_checks(shape, case.checks, normalizer)
    declared, required, others = shape.mentions
    if declared is None or ANYTHING in others:
        return case
    covered = any_of(others)
    kept = {*declared, *required, *(shape.required if keep_required else ())}
    properties = {
        name: term for name, term in shape.properties.items() if name in kept or covered.verdict(name)
    }
    if not shape.required <= properties.keys():
        return None
    rules = (Members(negate(covered), NOTHING), *(shape.rules if others else ()))
    return Case(replace(shape, properties=properties, rules=rules), case.checks)


def _with_keys_of_checks(shape: Objects, checks: tuple[Term, ...], normalizer: Normalizer) -> Objects:
    """Branches that are left to a guard declare keys too. Such a key takes what one of them gives it."""
    mentions = shape.mentions
    terms: dict[str, list[Term]] = {}
    for branch in _branches(checks, normalizer):
        mentions = mentions.joined(branch.mentions)
        for name in branch.mentions.declared or ():
            terms.setdefault(name, []).append(branch.member(name))
    own = set(shape.mentions.declared or ())
    added = {
        name: all_of(shape.member(name), any_of(found)) for name, found in terms.items() if name not in own
    }
    unbound = {name: shape.member(name) for name in mentions.required}
    return replace(shape, properties=unbound | shape.properties | added, mentions=mentions)


def _branches(checks: tuple[Term, ...], normalizer: Normalizer) -> Iterator[Objects]:
    pending = list(checks)
    seen = set(pending)
    for check in pending:
        for case in () if isinstance(check, Not) else normalizer.cases(check):
            if isinstance(case.shape, Objects):
                yield case.shape
                pending += [inner for inner in case.checks if inner not in seen]
                seen.update(case.checks)
