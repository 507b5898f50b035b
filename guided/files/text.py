"""From bytes to text: UTF-8, 16 or 32, with or without a byte order mark, with any line ends."""

import io
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

from guided.errors import InputError

FilePath = str | os.PathLike[str]

STANDARD_INPUT = "-"

_UNDECODABLE = re.compile("[\udc80-\udcff]")  # what "surrogateescape" makes of a bad byte


def read_text(path: FilePath, max_bytes: int | None = None) -> str:
    """The whole file, with `\\n` for every line end."""
    with _opened(path) as file:
        data = file.read(-1 if max_bytes is None else max_bytes + 1)
    if max_bytes is not None and len(data) > max_bytes:
        raise InputError(f"{path} is larger than the limit of {max_bytes:,} bytes")
    return decode(data, path)


def decode(data: bytes, name: FilePath) -> str:
    """As `read_text`, for bytes that came some other way; errors call them `name`."""
    return "".join(_decoded_lines(io.BytesIO(data), data[:4], name))


def iter_lines(path: FilePath) -> Iterator[str]:
    """Every line with its `\\n`, in constant memory."""
    with _opened(path) as file:
        yield from _decoded_lines(file, file.peek(4)[:4], path)


def read_lines(path: FilePath) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, with their numbers, in constant memory."""
    for number, line in enumerate(iter_lines(path), start=1):
        if line.strip():
            yield number, line.removesuffix("\n")


@contextmanager
def _opened(path: FilePath) -> Iterator[io.BufferedReader]:
    try:
        is_piped = os.fspath(path) == STANDARD_INPUT
        with open(0 if is_piped else path, "rb", closefd=not is_piped) as file:
            yield file
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def _decoded_lines(file: io.BufferedReader | io.BytesIO, start: bytes, name: FilePath) -> Iterator[str]:
    encoding = json.detect_encoding(start)
    number = 0
    try:
        with io.TextIOWrapper(file, encoding, errors="surrogateescape") as lines:
            for number, line in enumerate(lines, start=1):
                if bad := _UNDECODABLE.search(line):
                    byte = ord(bad[0]) & 0xFF
                    raise InputError(f"{name}:{number}: byte {byte:#x} is not UTF-8; save the file as UTF-8")
                yield line
    except UnicodeError:
        raise InputError(f"{name}:{number + 1}: this is not text; save the file as UTF-8") from None
