"""Measures of a JSON text and its planned ending, which say how many tokens to hold back."""

from guided.schema.spans import value_spans


def values_in(text: bytes, ending: bytes) -> int:
    """How many values begin in `ending` and hold no other. One that comes right now is not counted."""
    spans = value_spans(text + ending)
    starts = [span.start for span in spans[1:]] + [len(text + ending)]
    return sum(
        len(text) < span.start and span.end <= start for span, start in zip(spans, starts, strict=True)
    )


def has_runaway(text: bytes, ending: bytes) -> bool:
    """Whether a string or an array that is still open makes up half of `text`."""
    whole = text + ending
    spans = value_spans(whole)
    return any(2 * span.start <= len(text) < span.end and whole[span.start] in b'"[' for span in spans)
