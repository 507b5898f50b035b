"""How sure the model was of each value in a JSON text."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate

from guided.schema.spans import value_spans
from guided.trace import Step


def confidence_by_pointer(steps: Sequence[Step]) -> dict[str, float]:
    """For each value, the product of the probabilities of the tokens that hold any byte of it.

    Forced tokens count as 1, and so do tokens of whitespace between values, which only choose a layout.
    A number also counts the token after it, since that is what chose 12 over 120.
    """
    text = b"".join(step.data for step in steps)
    ends = list(accumulate(len(step.data) for step in steps))
    spans = value_spans(text)

    def tokens_of(start: int, end: int) -> range:
        follower = text[end - 1 : end].isdigit()
        return range(bisect_right(ends, start), min(len(steps), bisect_left(ends, end + follower) + 1))

    in_scalars = {at for _, start, end in spans if text[start] not in b"[{" for at in tokens_of(start, end)}
    logs = [
        math.log(max(step.probability, math.ulp(0))) if at in in_scalars or step.data.strip() else 0.0
        for at, step in enumerate(steps)
    ]
    sums = [0.0, *accumulate(logs)]
    ranges = {pointer: tokens_of(start, end) for pointer, start, end in spans}
    return {pointer: math.exp(sums[found.stop] - sums[found.start]) for pointer, found in ranges.items()}
