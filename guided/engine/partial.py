"""The value of a JSON text that is still being written."""

from typing import Any, NamedTuple

import jiter


class PartialJson(NamedTuple):
    """The first `length` bytes of a buffer that all the outputs of a stream share."""

    buffer: bytearray
    length: int

    def parse(self) -> Any:
        try:
            return jiter.from_json(bytes(self.buffer[: self.length]), partial_mode="trailing-strings")
        except ValueError:  # nothing but the start of a number or a word
            return None
