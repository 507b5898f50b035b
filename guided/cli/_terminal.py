"""Writes text that we did not author so that it cannot drive a terminal."""

import sys
from typing import TextIO

# C0 and C1 controls, less tab and newline. A lone carriage return could overwrite a line.
_CONTROLS = [code for code in (*range(0x20), *range(0x7F, 0xA0)) if chr(code) not in "\t\n"]
_VISIBLE = {code: f"\\u{code:04x}" for code in _CONTROLS}


def write(text: str, stream: TextIO | None = None) -> None:
    """Write at once, by default to standard output: exact in a pipe or file, harmless on a terminal."""
    stream = stream or sys.stdout
    stream.write(text.translate(_VISIBLE) if stream.isatty() else text)
    stream.flush()


def report(message: str) -> None:
    """One message on standard error."""
    write(message + "\n", sys.stderr)
