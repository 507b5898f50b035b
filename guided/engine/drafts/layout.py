"""Guesses at JSON's punctuation and whitespace, in the layout that the model has been using."""

from collections.abc import Iterator

from guided.engine.drafts.hint import Hint
from guided.engine.drafts.place import Container, Place

_USUAL_INDENT = b"  "
# Only a value's first byte matters here: it decides how the whitespace before it splits into tokens.
_VALUE_STARTS = (b'"', b"1", b"true", b"false")


def gaps(place: Place) -> Iterator[tuple[str, bytes]]:
    """The rest of each likely way from here to the next key or value, with a name for the way."""
    container = place.container
    if container is None:
        return
    if place.phase == "colon":
        ways = {"colon": place.colon}
    elif place.phase == "opened":
        ways = _leads(container.parent)
    else:
        ways = {"comma": _comma(container, place)}
    for name, gap in ways.items():
        if gap.startswith(place.typed):
            yield name, gap[len(place.typed) :]


def gap_hints(place: Place) -> Iterator[Hint]:
    """What may follow a bracket, a key or a value."""
    container = place.container
    assert container is not None
    kind, progress = container.closer.decode(), _progress(place.typed)
    style = "indented" if b"\n" in container.lead + place.typed else "inline"
    for name, gap in gaps(place):
        signs = (name, f"{name} {kind} {progress}", f"{name} {kind} nested {container.parent is not None}")
        if kind == "}" and place.phase != "colon":
            yield Hint(gap + b'"', signs, is_whole=True)
        else:
            for start in (*_VALUE_STARTS, *openings(container)):
                if len(gap) > 1:
                    yield Hint(gap + start, signs, is_whole=True)
                elif gap or start != b"1":
                    yield Hint(gap + start, (*signs, f"start {start[:2]!r} {style}"), is_whole=True)
    if place.phase == "after":
        for name, ending in _closings(container, place):
            if ending.startswith(place.typed):
                yield Hint(ending[len(place.typed) :], (name, f"{name} {kind} {progress}"), is_whole=True)


def _progress(gap: bytes) -> str:
    return "spaced" if gap[-1:].isspace() else "marked" if gap else "fresh"


def openings(container: Container | None) -> Iterator[bytes]:
    """The ways to begin an object or an array inside `container`."""
    for lead in _leads(container).values():
        yield b"{" + lead + b'"'
        for start in (b'"', b"1", b"{"):
            yield b"[" + lead + start


def endings(place: Place) -> Iterator[tuple[str, bytes]]:
    """The ways to go on once the present value is over."""
    if container := place.container:
        yield "comma", _comma(container, place) + (b'"' if container.closer == b"}" else b"")
        yield from _closings(container, place)


def _leads(parent: Container | None) -> dict[str, bytes]:
    if parent is None:
        return {"indent": b"\n" + _USUAL_INDENT, "inline": b""}
    if b"\n" not in parent.lead:
        return {"inline": b""}
    outer = parent.parent.lead if parent.parent else b"\n"
    return {"indent": parent.lead + parent.lead[len(outer) :], "inline": b""}


def _comma(container: Container, place: Place) -> bytes:
    return b"," + (container.lead if b"\n" in container.lead else place.colon[1:])


def _closings(container: Container, place: Place) -> Iterator[tuple[str, bytes]]:
    """The closing bracket with what comes after it, since the two often share a token."""
    parent, closing = container.parent, _closing(container)
    if parent is None:
        yield "close", closing
    else:
        yield "close", closing + _comma(parent, place)
        yield "close twice", closing + _closing(parent)


def _closing(container: Container) -> bytes:
    if b"\n" not in container.lead:
        return container.lead + container.closer
    return (container.parent.lead if container.parent else b"\n") + container.closer
