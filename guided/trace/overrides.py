"""Where the grammar overrode the model: the way to find a schema or a prompt that fights it."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from guided.schema.spans import Span, value_spans
from guided.trace.steps import Step

_INDEX = re.compile(r"/[0-9]+(?=/|$)")
_LAYOUT_ROOM = 64  # bytes of whitespace to look past


class Override(NamedTuple):
    """The overridden choices of one field, with the strongest of them."""

    field: str
    """A JSON pointer with `*` for each index; for text that is not JSON, "token N"."""
    weight: float
    """The sum of the probabilities of the favourites that the mask forbade."""
    times: int
    token_index: int
    wanted: str
    """What the model would rather have said at that token."""


def overridden_steps(steps: Sequence[Step]) -> dict[int, int]:
    """The index and byte offset of each step where the model wanted other words.

    A wish for other whitespace, or for the same text in other tokens, does not count.
    """
    text = b"".join(step.data for step in steps)
    offsets = [0, *accumulate(len(step.data) for step in steps)]
    found = {}
    for index, step in enumerate(steps):
        if step.preferred:
            offset = offsets[index]
            wanted = step.preferred.text.encode(errors="replace").strip()
            if not text[offset : offset + len(wanted) + _LAYOUT_ROOM].lstrip().startswith(wanted):
                found[index] = offset
    return found


def overrides_by_field(steps: Sequence[Step], first_index: int, is_json: bool) -> list[Override]:
    """Most overridden first. `steps` begin at the run's token `first_index`."""
    fields = _Fields(b"".join(step.data for step in steps) if is_json else b"")
    groups: dict[str, list[tuple[float, int, str]]] = {}
    for index, offset in overridden_steps(steps).items():
        preferred = steps[index].preferred
        assert preferred is not None
        pointer = fields.blamed(offset, preferred.text)
        field = f"token {first_index + index}" if pointer is None else _INDEX.sub("/*", pointer)
        groups.setdefault(field, []).append((preferred.probability, first_index + index, preferred.text))
    overrides = [
        Override(field, sum(chance for chance, _, _ in group), len(group), *max(group)[1:])
        for field, group in groups.items()
    ]
    return sorted(overrides, key=lambda override: -override.weight)


class _Fields:
    def __init__(self, text: bytes) -> None:
        self._text = text
        try:
            self._spans = value_spans(text)
        except ValueError, AttributeError:  # an edited trace, whose text is no JSON
            self._spans = []
        self._starts = [span.start for span in self._spans]

    def blamed(self, offset: int, wanted: str) -> str | None:
        """The value that the model wanted to be different, to go on, or to be left out."""
        at = bisect_right(self._starts, offset) - 1
        if at < 0:
            return None
        last = self._spans[at]
        is_scalar = self._text[last.start] not in b"[{"
        wants_more = offset == last.end and wanted.lstrip()[:1] not in ",]}"
        if offset == last.start or (is_scalar and (offset < last.end or wants_more)):
            return last.pointer
        following = self._spans[at + 1] if at + 1 < len(self._spans) else None
        container = self._container(last, offset)
        return following.pointer if following and _parent(following.pointer) == container else container

    def _container(self, last: Span, offset: int) -> str:
        """The innermost array or object that is open at `offset`."""
        pointer = last.pointer if offset < last.end else _parent(last.pointer)
        between = self._text[last.end : offset].partition(b'"')[0]
        for _ in range(between.count(b"]") + between.count(b"}")):
            pointer = _parent(pointer)
        return pointer


def _parent(pointer: str) -> str:
    return pointer.rpartition("/")[0]
