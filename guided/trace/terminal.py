"""A trace in a terminal. The only escape codes in the drawing are its own colours."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, get_args

from guided.trace import drawing
from guided.trace.drawing import Cell, percent, quoted
from guided.trace.steps import Origin

if TYPE_CHECKING:
    from guided.trace.trace import Trace

# Origin is the colour of the text and confidence its background, from the 256-colour palette.
_STYLES = {
    "sampled": "38;5;34",
    "drafted": "38;5;33",
    "forced": "38;5;244",
    "sure": "",
    "unsure": "48;5;229",
    "doubtful": "48;5;224",
    "overridden": "1;4",
}


def draw(trace: Trace, color: bool, each_token: bool) -> str:
    cells = list(drawing.cells(trace))
    if each_token:
        body = "\n".join(_table([_TOKEN_HEADINGS, *map(_token_row, range(len(cells)), cells, strict=False)]))
    else:
        body = "".join(_paint(cell.text, *_styles(cell)) if color else cell.text for cell in cells)
    legend = [_legend()] if color and not each_token else []
    return "\n".join([body, "", *legend, drawing.summary(trace), "", *_overrides(trace)])


def _styles(cell: Cell) -> list[str]:
    return [cell.step.origin, cell.confidence, *["overridden"] * cell.is_overridden]


def _paint(text: str, *styles: str) -> str:
    """Line by line, or a background would run on to the edge of the window."""
    codes = ";".join(filter(None, map(_STYLES.__getitem__, styles)))
    return "\n".join(line and f"\x1b[{codes}m{line}\x1b[0m" for line in text.split("\n"))


def _legend() -> str:
    keys = [_paint(name, name) for name in (*get_args(Origin), "overridden")]
    keys += [_paint(label, "sampled", level) for level, label in drawing.CONFIDENCE_LABELS.items()]
    return "  ".join(keys)


_TOKEN_HEADINGS = ("#", "token", "origin", "chance", "allowed", "alternatives")


def _token_row(index: int, cell: Cell) -> tuple[str, ...]:
    step = cell.step
    others = [f"{quoted(text)} {percent(chance)}" for token, text, chance in step.top if token != step.token]
    if step.preferred:
        others.insert(0, f"forbidden: {quoted(step.preferred.text)} {percent(step.preferred.probability)}")
    return (
        str(index),
        cell.label,
        step.origin,
        percent(step.probability),
        str(step.allowed),
        ", ".join(others),
    )


def _overrides(trace: Trace) -> list[str]:
    rows = [
        (f"  {row.field}", row.times, f"wanted {row.wanted}", f"got {row.got}", f"at token {row.token_index}")
        for row in drawing.override_rows(trace)
    ]
    return [f"{drawing.OVERRIDES_TITLE}:", *_table(rows)] if rows else [drawing.NO_OVERRIDES]


def _table(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [min(40, max(map(len, column))) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(map(str.ljust, row, widths, strict=False)).rstrip()
