"""Where a text that has broken nothing yet may still have no valid end."""

from collections.abc import Iterable, Iterator
from decimal import Decimal
from enum import IntEnum

from guided.constraint.guards.frames import Frame
from guided.constraint.guards.tracker import Mode, Position
from guided.grammar.json.array_form import ArrayForm
from guided.grammar.json.forms import Form
from guided.grammar.json.object_form import ObjectForm
from guided.grammar.json.scalar_form import spell_string, spellings
from guided.schema.algebra.numbers import Numbers

_TRAILING_ZEROS = "0" * 24


class Risk(IntEnum):
    NONE = 0
    CHECK = 1  # a check that the grammar knows nothing of is undecided
    REPEAT = 2  # every way to go on may be taken already


def risk_at(position: Position) -> Risk:
    frame, mode = position.frame, position.mode
    if not frame.forms or _is_endless(position):
        return Risk.NONE
    if mode <= Mode.IN_BARE:
        may_repeat = (mode == Mode.IN_KEY and frame.rivals()) or any(True for _ in taken_endings(position))
    elif mode == Mode.BEFORE_VALUE:
        may_repeat = (frame.size and frame.is_unique) or frame.rivals()
    else:
        may_repeat = (mode == Mode.BEFORE_KEY and frame.size and _can_repeat_keys(frame)) or frame.rivals()
    if may_repeat:
        return Risk.REPEAT
    is_checked = (
        frame.is_judged or any(form.is_guarded for form in position.forms) or _has_reserved_items(frame)
    )
    return Risk.CHECK if is_checked else Risk.NONE


def taken_endings(position: Position) -> Iterator[bytes]:
    """How the scalar in progress could go on to be one that is taken. A string's lacks the quote."""
    frame, text = position.frame, position.text
    if position.mode == Mode.IN_BARE:
        return _bare_endings(text, frame.value_rivals())
    taken = frame.seen if position.mode == Mode.IN_KEY else frame.value_rivals()
    start = text.partition(b"\\")[0].decode(errors="ignore")
    near = (
        spell_string(value)[1:-1].encode()
        for value in taken
        if type(value) is str and value.startswith(start)
    )
    return (spelling[len(text) :] for spelling in near if spelling.startswith(text))


def _bare_endings(text: bytes, rivals: Iterable[object]) -> Iterator[bytes]:
    has_exponent = text[-1:].isdigit() and b"e" in text.lower()
    for rival in rivals:
        if type(rival) in (int, Decimal):
            assert isinstance(rival, int | Decimal)
            digits = format(Decimal(rival), "f")
            padded = digits + ("" if "." in digits else ".") + _TRAILING_ZEROS
            texts = [padded, "-" + padded] if rival == 0 else [padded]
            if has_exponent or text[-1:] in b"eE+" or text[-2:].lower() == b"e-":
                yield b""
        else:
            texts = list(spellings(rival)) if rival is None or isinstance(rival, bool) else []
        yield from (
            spelling.encode()[len(text) :] for spelling in texts if spelling.encode().startswith(text)
        )


def _is_endless(position: Position) -> bool:
    """Whether a scalar that can go on in countless ways is in progress, or may come next."""
    frame, mode = position.frame, position.mode
    if mode == Mode.IN_STRING:
        return any(form.is_endless for form in position.forms)
    if mode == Mode.IN_BARE:
        is_short = position.text.isdigit() and position.text[:1] != b"0" and len(position.text) < 10
        return is_short and not position.is_examined and any(map(_has_no_maximum, position.forms))
    if mode == Mode.BEFORE_VALUE:
        return not frame.is_judged and any(form.is_vast for form in frame.value_forms())
    if mode == Mode.IN_KEY or (mode == Mode.BEFORE_KEY and not frame.is_judged):
        return any(isinstance(form, ObjectForm) and form.has_endless_keys for form in frame.forms)
    return False


def _has_no_maximum(form: Form) -> bool:
    return isinstance(form.case.shape, Numbers) and form.case.shape.high is None


def _can_repeat_keys(frame: Frame) -> bool:
    return any(isinstance(form, ObjectForm) and form.can_repeat_keys for form in frame.forms)


def _has_reserved_items(frame: Frame) -> bool:
    """Whether a later item must be something that an earlier one could take from it."""
    return any(
        isinstance(form, ArrayForm)
        and form.is_unique
        and frame.size < min(len(form.shape.prefix), form.shape.min_items)
        for form in frame.forms
    )
