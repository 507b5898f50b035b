"""Counting the required values of a planned ending, for each of which a few tokens are held back."""

from guided.schema.spans import Span, value_spans


def values_in(text: bytes, ending: bytes) -> int:
    """How many values begin in `ending`. One that comes right now is not counted."""
    return _leaves_from(value_spans(text + ending), len(text) + 1)


def values_after_runaway(text: bytes, ending: bytes) -> int:
    """How many values follow an open string or array that makes up half of `text`; 0 if there is none."""
    whole = text + ending
    spans = value_spans(whole)
    ends = [
        span.end for span in spans if 2 * span.start <= len(text) < span.end and whole[span.start] in b'"['
    ]
    return _leaves_from(spans, min(ends)) if ends else 0


def _leaves_from(spans: list[Span], offset: int) -> int:
    following = [*spans[1:], None]
    return sum(
        span.start >= offset and (after is None or span.end <= after.start)
        for span, after in zip(spans, following, strict=False)
    )
