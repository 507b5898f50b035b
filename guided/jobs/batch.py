"""`run_batch`: a file of rows in, a file of answers out, going on where an earlier run stopped."""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from guided.engine import Model
from guided.errors import InputError
from guided.jobs.output import OutputFile
from guided.jobs.rows import read_rows
from guided.jobs.runner import ModelSource, Runner
from guided.jobs.task import Task


@dataclass
class Progress:
    """Counts of rows. `done` and `failed` include the `resumed` rows of earlier runs."""

    total: int
    done: int = 0
    failed: int = 0
    resumed: int = 0

    def count(self, failed: bool) -> None:
        self.done += 1
        self.failed += failed


def run_batch(
    source: str | os.PathLike[str],
    target: str | os.PathLike[str],
    task: Task,
    model: Model | Runner | ModelSource = None,
    *,
    overwrite: bool = False,
    on_progress: Callable[[Progress], object] = lambda progress: None,
) -> Progress:
    """Answer each row of a JSON Lines or CSV file with one line of `target`. A bad row does not raise."""
    source, target = Path(source), Path(target)
    runner = model if isinstance(model, Runner) else Runner(model)
    with ExitStack() as stack:
        stack.enter_context(_explained(target))
        _check_paths(source, target)
        # Reading it all first finds a damaged file before any work is done.
        progress = Progress(total=sum(1 for _ in read_rows(source, task.check_columns)))
        stack.enter_context(_alone_on(target))
        output = OutputFile(
            target, {"input": _describe(source), "model": runner.describe(), **task.describe()}
        )
        rows = stack.enter_context(closing(read_rows(source, task.check_columns)))
        for failed in () if overwrite else output.finished(rows):
            progress.count(failed)
        progress.resumed = progress.done
        on_progress(progress)

        answers = stack.enter_context(closing(runner.answers(task, rows)))
        # The file is touched only once there is an answer, so a model that fails to load destroys nothing.
        first = list(islice(answers, min(1, progress.total - progress.done)))
        with output.open() as file:
            for answer in chain(first, answers) if first else ():
                file.write(answer.line())
                file.flush()
                progress.count(answer.failed)
                on_progress(progress)
            os.fsync(file.fileno())
    if progress.done != progress.total:
        raise InputError(f"{source} changed while it was being read")
    return progress


def _check_paths(source: Path, target: Path) -> None:
    for path in (source, target):
        if str(path) == "-" or (path.exists() and not path.is_file()):
            raise InputError(f"{path} must be a regular file: a batch reads its files again to resume")
    if target.suffix.lower() in (".csv", ".tsv", ".xlsx", ".parquet"):
        raise InputError(f"the output is JSON Lines, so call it {target.stem}.jsonl, not {target.name}")
    if not target.parent.is_dir():
        raise InputError(f"cannot write {target}: there is no folder {target.parent}")
    if source.exists() and target.exists() and target.samefile(source):
        raise InputError(f"{source} is both the input and the output")


def _describe(source: Path) -> dict[str, Any]:
    with source.open("rb") as file:
        return {"sha256": hashlib.file_digest(file, "sha256").hexdigest()}


@contextmanager
def _alone_on(target: Path) -> Iterator[None]:
    """The lock is the kernel's, so it ends with the process, however that ends."""
    lock = FileLock(target.with_name(f".{target.name}.lock"))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(f"another run is writing {target} right now") from None
    try:
        yield
    finally:
        with suppress(OSError):
            os.unlink(lock.lock_file)
        lock.release()


@contextmanager
def _explained(target: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:  # of whoever shows the progress
        raise
    except OSError as error:
        raise InputError(f"cannot write {target}: {error}; the same command goes on from here") from error
