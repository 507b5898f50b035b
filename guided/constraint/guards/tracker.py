"""Follows a JSON text that the grammar has accepted, in pieces that may end anywhere."""

import json
import re
from collections.abc import Sequence
from decimal import Decimal
from enum import IntEnum
from typing import Any, NamedTuple

from guided.constraint.guards.frames import Frame
from guided.errors import ConstraintError
from guided.grammar.json.forms import Form
from guided.limits import MAX_DOCUMENT_DEPTH
from guided.schema.algebra.values import Kind, Unfinished

STRING_BODY = re.compile(rb'(?:[^"\\]+|\\.)*+', re.DOTALL)
_BARE = re.compile(rb"[-+.0-9A-Za-z]*")
_SPACE = re.compile(rb"[ \t\r\n]*")
WHITESPACE = b" \t\r\n"
_BARE_KINDS: dict[int, Kind] = {ord("t"): "boolean", ord("f"): "boolean", ord("n"): "null"}


class Mode(IntEnum):
    IN_KEY = 0
    IN_STRING = 1
    IN_BARE = 2  # a number, true, false or null
    BEFORE_VALUE = 3
    BEFORE_KEY = 4
    AFTER_KEY = 5
    AFTER_VALUE = 6
    BEFORE_BRACKET = 7  # of a container that has been closed already


class Position(NamedTuple):
    """`text` and `forms` belong to the scalar in progress; `is_examined` says that its content matters."""

    frame: Frame
    mode: Mode = Mode.BEFORE_VALUE
    text: bytes = b""
    is_escaped: bool = False
    forms: Sequence[Form] = ()
    is_examined: bool = False

    @property
    def can_stop(self) -> bool:
        """Whether the text is valid, given that it is whole. A number ends only with the text."""
        return self.mode != Mode.IN_BARE or _finish_scalar(self, self.text) is not None


def advance(position: Position, data: bytes) -> tuple[Position, int]:
    """The position after the longest prefix of `data` that breaks nothing, and that prefix's length."""
    offset = 0
    try:
        while offset < len(data):
            if position.mode <= Mode.IN_BARE:
                position, offset = _read_content(position, data, offset)
                if offset == len(data):
                    break
            moved, length = _step(position, data, offset)
            if moved is None:
                break
            position, offset = moved, offset + length
    except RecursionError:
        raise ConstraintError("the document is nested too deeply for the schema's guards") from None
    return position, offset


def _read_content(position: Position, data: bytes, offset: int) -> tuple[Position, int]:
    frame, mode, text, is_escaped, forms, is_examined = position
    end = _end_of(_BARE if mode == Mode.IN_BARE else STRING_BODY, data, offset + is_escaped)
    is_escaped = mode != Mode.IN_BARE and data[end:] == b"\\"
    end += is_escaped
    if mode == Mode.IN_KEY or frame.keeps_values or is_examined:
        text += data[offset:end]
    return Position(frame, mode, text, is_escaped, forms, is_examined), end


def _step(position: Position, data: bytes, offset: int) -> tuple[Position | None, int]:
    """One event, and the number of bytes that it takes."""
    frame, mode, byte = position.frame, position.mode, data[offset]
    if mode == Mode.IN_KEY:
        key = decode_string(position.text)
        return _at(None if key is _BROKEN else frame.with_key(key), Mode.AFTER_KEY), 1
    if mode == Mode.IN_STRING:
        return _finish_scalar(position, b'"' + position.text + b'"'), 1
    if mode == Mode.IN_BARE:
        # The delimiter decides with the number, since nothing else says that it has ended.
        finished = _finish_scalar(position, position.text)
        return _step(finished, data, offset) if finished else (None, 0)
    if byte in WHITESPACE:
        length = _end_of(_SPACE, data, offset) - offset
        # The grammar has none before a comma, so here it can only lead to the bracket.
        is_closing = mode == Mode.AFTER_VALUE and frame.kind is not None
        return _at(frame.closed(), Mode.BEFORE_BRACKET) if is_closing else position, length
    return _mark(frame, mode, byte), 1


def _mark(frame: Frame, mode: Mode, byte: int) -> Position | None:
    if byte in b"]}":
        if mode == Mode.BEFORE_BRACKET:
            return Position(frame, Mode.AFTER_VALUE)
        is_allowed = mode == Mode.AFTER_VALUE or mode == _before_entry(frame)
        return _at(frame.closed(), Mode.AFTER_VALUE) if frame.kind and is_allowed else None
    if mode == Mode.BEFORE_VALUE:
        return _begin_value(frame, byte)
    if mode == Mode.BEFORE_KEY and byte == ord('"'):
        return Position(frame, Mode.IN_KEY)
    if mode == Mode.AFTER_KEY and byte == ord(":"):
        return Position(frame, Mode.BEFORE_VALUE)
    if mode == Mode.AFTER_VALUE and byte == ord(",") and frame.kind:
        return _at(frame.with_comma(), _before_entry(frame))
    return None


def _begin_value(frame: Frame, byte: int) -> Position | None:
    if byte in b"[{":
        opened = frame.opened("array" if byte == ord("[") else "object")
        return (
            Position(opened, _before_entry(opened)) if opened and opened.depth <= MAX_DOCUMENT_DEPTH else None
        )
    is_string = byte == ord('"')
    mode, text = (Mode.IN_STRING, b"") if is_string else (Mode.IN_BARE, bytes([byte]))
    if not frame.forms:
        return Position(frame, mode, text)
    value = Unfinished("string" if is_string else _BARE_KINDS.get(byte, "number"))
    expecting = frame.expecting(value)
    if expecting is None or not (forms := expecting.value_forms(value.kind)):
        return None
    is_examined = value.was_examined or len(expecting.forms) > 1 or any(form.is_guarded for form in forms)
    return Position(expecting, mode, text, False, forms, is_examined or expecting.has_diverged)


def _finish_scalar(position: Position, text: bytes) -> Position | None:
    frame = position.frame
    if not (frame.keeps_values or position.is_examined):
        return _at(frame.with_value(None), Mode.AFTER_VALUE)
    value = _decode(text)
    if value is _BROKEN or (position.is_examined and not any(f.case.verdict(value) for f in position.forms)):
        return None
    return _at(frame.with_value(value), Mode.AFTER_VALUE)


_BROKEN: Any = object()
_DECODER = json.JSONDecoder(parse_float=Decimal, parse_constant=lambda name: _BROKEN)


def decode_string(body: bytes) -> Any:
    """The string that has `body` between its quotes."""
    return _decode(b'"' + body + b'"') if b"\\" in body else body.decode(errors="replace")


def _decode(text: bytes) -> Any:
    try:
        return _DECODER.decode(text.decode())
    except ValueError, ArithmeticError:
        return _BROKEN


def _at(frame: Frame | None, mode: Mode) -> Position | None:
    return None if frame is None else Position(frame, mode)


def _before_entry(frame: Frame) -> Mode:
    return Mode.BEFORE_KEY if frame.kind == "object" else Mode.BEFORE_VALUE


def _end_of(pattern: re.Pattern[bytes], data: bytes, offset: int) -> int:
    match = pattern.match(data, offset)
    return match.end() if match else offset
