"""A batch's output file, and the record beside it of the job that writes it.

Rows are appended in the input's order, so the whole lines of the file are all the state that there is.
"""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from guided.errors import InputError
from guided.jobs.rows import Row

FORMAT = "guided-batch"
VERSION = 1


class OutputFile:
    def __init__(self, path: Path, job: dict[str, Any]) -> None:
        self._path = path
        self._record_path = path.with_name(f"{path.name}.job")
        self._record = json.loads(json.dumps({"format": FORMAT, "version": VERSION} | job, default=_plain))
        self._kept_bytes = 0

    def finished(self, rows: Iterator[Row]) -> Iterator[bool]:
        """Draw from `rows` those that an earlier run has answered, and tell for each whether it failed."""
        if not self._path.exists() or self._path.stat().st_size == 0:
            return
        self._check_record()
        with self._path.open("rb") as file:
            for number, line in enumerate(file, 1):
                if not line.endswith(b"\n"):  # the run was killed as it wrote
                    return
                written, row = _parsed(line), next(rows, None)
                if row is None or written.get("id") != row.id or not written.keys() & {"value", "error"}:
                    raise self._refusal(f"this job did not write its line {number}")
                self._kept_bytes += len(line)
                yield "error" in written

    def open(self) -> BinaryIO:
        """The file, cut to its finished rows. In this order no kill leaves rows under another's record."""
        file = self._path.open("ab")
        try:
            file.truncate(self._kept_bytes)
            if not self._kept_bytes:
                os.fsync(file.fileno())
                with self._record_path.open("w", encoding="utf-8") as record:
                    print(json.dumps(self._record, indent=2), file=record, flush=True)
                    os.fsync(record.fileno())
        except BaseException:
            file.close()
            raise
        return file

    def _check_record(self) -> None:
        found = _parsed(self._record_path.read_bytes()) if self._record_path.is_file() else {}
        if found.get("format") != FORMAT:
            raise self._refusal(f"it exists, and no {self._record_path.name} says that this job wrote it")
        if found.get("version") != VERSION:
            raise self._refusal(f"it has format version {found.get('version')!r}, not {VERSION}")
        if different := [part for part, ours in self._record.items() if found.get(part) != ours]:
            raise self._refusal(f"it is the output of another job (different {' and '.join(different)})")

    def _refusal(self, cause: str) -> InputError:
        return InputError(f"{self._path}: {cause}; choose another output, or replace it with --overwrite")


def _parsed(text: bytes) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except ValueError, RecursionError:
        return {}
    return value if isinstance(value, dict) else {}


def _plain(value: Any) -> Any:
    """A processor or a tool as its name and settings. Its repr may hold an address, new in each run."""
    name = getattr(value, "__qualname__", type(value).__qualname__)
    settings = getattr(value, "__dict__", {}).items()
    return {name: {key: setting for key, setting in settings if _is_json(setting)}}


def _is_json(value: object) -> bool:
    try:
        return bool(json.dumps(value))
    except TypeError, ValueError:
        return False
