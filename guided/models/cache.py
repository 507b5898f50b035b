"""The user's model cache. An entry is whole or absent, whatever happens while it is being made."""

import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    chosen = os.environ.get("GUIDED_CACHE")
    return Path(chosen).expanduser().absolute() if chosen else platformdirs.user_cache_path("guided")


def create_entry(path: Path, write: Callable[[Path], object], *, replace: bool = False) -> Path:
    """Have `write` make `path`, unless it is there. It may put other scratch files beside its argument."""
    if path.exists() and not replace:
        return path
    from filelock import FileLock

    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.parent / ".lock"):
        if path.exists() and not replace:  # another process made it while we waited
            return path
        for leftover in path.parent.glob(".partial-*"):  # of a process that was killed
            shutil.rmtree(leftover, ignore_errors=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=path.parent) as scratch:
            partial = Path(scratch, path.name)
            write(partial)
            with partial.open("r+b") as file:
                os.fsync(file.fileno())  # or a power cut could leave the name on an empty file
            partial.replace(path)
    return path
