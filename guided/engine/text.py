"""From token bytes to text that is safe to show."""

import codecs
from collections.abc import Sequence


class TextReader:
    """Holds back half a character, and whatever may yet turn out to be a stop string."""

    def __init__(self, stop_strings: Sequence[str]) -> None:
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._stop_strings = stop_strings
        self.held = ""
        self.has_stopped = False

    def read(self, data: bytes) -> str:
        """The text that these bytes make certain."""
        text = self.held + self._decoder.decode(data)
        # The first to end wins, so that the result does not depend on where tokens split.
        found = [(at + len(stop), at) for stop in self._stop_strings if (at := text.find(stop)) >= 0]
        if found:
            self.held, self.has_stopped = "", True
            return text[: min(found)[1]]
        certain = min((_start_of_partial(stop, text) for stop in self._stop_strings), default=len(text))
        self.held = text[certain:]
        return text[:certain]


def _start_of_partial(stop: str, text: str) -> int:
    at = text.find(stop[0], max(0, len(text) - len(stop)))
    while at >= 0 and not stop.startswith(text[at:]):
        at = text.find(stop[0], at + 1)
    return len(text) if at < 0 else at
