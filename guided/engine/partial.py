"""The value of a JSON text that is still being written."""

import re
from typing import Any, NamedTuple

import jiter

_HALF_A_NUMBER = re.compile(rb"(?<=\d)(\.|[eE][+-]?)\Z")


class PartialJson(NamedTuple):
    """The first `length` bytes of a buffer that all the outputs of a stream share."""

    buffer: bytearray
    length: int

    def parse(self) -> Any:
        text = bytes(self.buffer[: self.length])
        half = _HALF_A_NUMBER.search(text, max(0, len(text) - 2))
        if half and not _ends_in_string(text):  # jiter would drop the 1 of "1." until the next digit
            text = text[: half.start()]
        try:
            return jiter.from_json(text, partial_mode="trailing-strings")
        except ValueError:  # nothing but the start of a number or a word
            return None


def _ends_in_string(text: bytes) -> bool:
    return text.replace(b"\\\\", b"").replace(b'\\"', b"").count(b'"') % 2 == 1
