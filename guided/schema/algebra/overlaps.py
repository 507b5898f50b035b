"""Which branches of a `oneOf` can share a value. Constants and tags settle most pairs without trying them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence

from guided.schema.algebra.cases import Case, Cases
from guided.schema.algebra.literals import Literals
from guided.schema.algebra.objects import Objects
from guided.schema.algebra.terms import Term


def overlaps(
    branches: Sequence[Cases], cases_of: Callable[[Term], Cases]
) -> Iterator[tuple[Case, list[int]]]:
    """Each case of each branch, with the indexes of the other branches that it may overlap."""
    cases = [(index, case) for index, branch in enumerate(branches) for case in branch]
    key = _tag_key([case.shape for _, case in cases if isinstance(case.shape, Objects)], cases_of)
    tagged = [(index, case, _tags(case, key, cases_of)) for index, case in cases]
    holders: defaultdict[Hashable, set[int]] = defaultdict(set)
    for index, _, tags in tagged:
        for tag in tags or [None]:
            holders[tag].add(index)
    everyone = {index for index, _ in cases}
    for index, case, tags in tagged:
        rivals = holders[None].union(*(holders[tag] for tag in tags)) if tags else everyone
        yield case, sorted(rivals - {index})


def _tag_key(shapes: Sequence[Objects], cases_of: Callable[[Term], Cases]) -> str | None:
    """The required key whose constants tell the most objects apart."""
    spellings = {
        (name, frozenset(tags))
        for shape in shapes
        for name in shape.required
        if (tags := _constants(cases_of(shape.properties[name])))
    }
    counts = Counter(name for name, _ in spellings)
    return max(sorted(counts), key=counts.__getitem__, default=None)


def _tags(case: Case, key: str | None, cases_of: Callable[[Term], Cases]) -> list[Hashable]:
    shape = case.shape
    if isinstance(shape, Objects) and key is not None and key in shape.required:
        return _constants(cases_of(shape.properties[key]))
    return _constants([case])


def _constants(cases: Cases) -> list[Hashable]:
    """All the values of `cases`, or none if they are not all literals."""
    shapes = [case.shape for case in cases if isinstance(case.shape, Literals)]
    if len(shapes) < len(cases):
        return []
    return [(shape.kind, value) for shape in shapes for value in shape.values]
