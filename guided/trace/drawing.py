"""What the page and the terminal both show. All text from here is printable, but not yet markup-safe."""

import codecs
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

from guided.files.printable import printable
from guided.trace.overrides import Override, overridden_steps
from guided.trace.steps import Origin, Step

if TYPE_CHECKING:
    from guided.trace.trace import Trace

Confidence = Literal["sure", "unsure", "doubtful"]

SURE = 0.9
UNSURE = 0.5
CONFIDENCE_LABELS: dict[Confidence, str] = {
    "unsure": f"below {SURE:.0%}",
    "doubtful": f"below {UNSURE:.0%}",
}
OVERRIDES_TITLE = "Where the grammar overrode the model most"
NO_OVERRIDES = "The grammar never overrode the model."
_LISTED_FIELDS = 5
_LONGEST_PROMPT = 600


class Cell(NamedTuple):
    """One token as it is drawn."""

    step: Step
    text: str
    """The characters that the token completes, or the name of a special token."""
    label: str
    """The token alone, quoted."""
    confidence: Confidence
    is_overridden: bool


class OverrideRow(NamedTuple):
    token_index: int
    field: str
    times: str
    wanted: str
    got: str


def cells(trace: Trace) -> Iterator[Cell]:
    decoder = codecs.getincrementaldecoder("utf-8")("backslashreplace")
    overridden = overridden_steps(trace.steps)
    for index, step in enumerate(trace.steps):
        name = "" if step.data else trace.vocabulary.names.get(step.token, "")
        text = decoder.decode(step.data, final=index == len(trace.steps) - 1) or name
        confidence = _confidence(step.probability)
        yield Cell(step, printable(text, keep="\n\t"), _label(trace, step), confidence, index in overridden)


def summary(trace: Trace) -> str:
    counts = Counter(step.origin for step in trace.steps)
    origins = ", ".join(f"{counts[origin]} {origin}" for origin in get_args(Origin))
    parts = [trace.model, f"{len(trace.steps)} tokens: {origins}"]
    if "forward_passes" in trace.usage:
        parts.append(f"{trace.usage['forward_passes']} forward passes")
    parts.append(f"finish: {trace.finish_reason}" + (f" ({trace.error})" if trace.error else ""))
    return printable(" · ".join(filter(None, parts)))


def prompt_text(trace: Trace) -> str:
    """The prompt, or the last message of a conversation, cut to a glance."""
    prompt = trace.prompt
    if isinstance(prompt, list | tuple) and prompt and isinstance(prompt[-1], dict):
        prompt = prompt[-1].get("content")
    text = "" if prompt is None else str(prompt)
    return printable(text[:_LONGEST_PROMPT] + "…" * (len(text) > _LONGEST_PROMPT), keep="\n\t")


def override_rows(trace: Trace) -> list[OverrideRow]:
    return [_override_row(trace, override) for override in trace.overrides[:_LISTED_FIELDS]]


def quoted(text: str) -> str:
    return f"‘{printable(text)}’"


def percent(probability: float) -> str:
    return "<0.1%" if probability < 0.001 else f"{probability:.1%}"


def _override_row(trace: Trace, override: Override) -> OverrideRow:
    step = trace.steps[override.token_index]
    assert step.preferred is not None
    return OverrideRow(
        override.token_index,
        printable(override.field or "(root)"),
        f"{override.times}×",
        f"{quoted(override.wanted)} {percent(step.preferred.probability)}",
        _label(trace, step),
    )


def _label(trace: Trace, step: Step) -> str:
    return quoted(step.data.decode(errors="backslashreplace") or trace.vocabulary.names.get(step.token, ""))


def _confidence(probability: float) -> Confidence:
    return "sure" if probability >= SURE else "unsure" if probability >= UNSURE else "doubtful"
