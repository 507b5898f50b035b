"""Where a batch's rows are answered."""

import hashlib
import os
from collections.abc import Callable, Generator, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from guided.engine import Model, load
from guided.jobs.answers import Answer, answer_rows
from guided.jobs.rows import Row
from guided.jobs.task import Task
from guided.models import DEFAULT_MODEL

type ModelSource = str | os.PathLike[str] | Callable[..., Model] | None
"""What `guided.load` takes, or a function to call in its place."""

_SAMPLED_BYTES = 1 << 20


class Runner:
    """Answers in this process. A model that it has to load, it loads only if there are rows left."""

    def __init__(self, model: Model | ModelSource = None, **settings: Any) -> None:
        self.model = model
        self.settings = settings

    def answers(self, task: Task, rows: Iterator[Row]) -> Generator[Answer]:
        source = self.model
        with nullcontext(source) if isinstance(source, Model) else open_model(source, self.settings) as model:
            yield from answer_rows(model, task, rows)

    def describe(self) -> dict[str, Any]:
        """Which model it is. Threads, slots and the like do not change the answers, so they may change."""
        if isinstance(self.model, Model):
            return {"name": self.model.name}
        if callable(self.model):
            return {"name": getattr(self.model, "__qualname__", type(self.model).__qualname__)}
        name = os.fspath(DEFAULT_MODEL if self.model is None else self.model)
        path = Path(os.path.expanduser(name))
        if path.is_file():
            return _fingerprint(path)
        weight_type = self.settings.get("weight_type")
        return {"name": str(path.resolve()) if path.is_dir() else name, "weight_type": weight_type}


def open_model(source: ModelSource, settings: dict[str, Any]) -> Model:
    return source(**settings) if callable(source) else load(source, **settings)


def _fingerprint(path: Path) -> dict[str, Any]:
    """Reading gigabytes would delay every start; the first and last bytes hold the settings and weights."""
    size = path.stat().st_size
    with path.open("rb") as file:
        first = file.read(_SAMPLED_BYTES)
        file.seek(max(0, size - _SAMPLED_BYTES))
        return {"bytes": size, "sha256_of_ends": hashlib.sha256(first + file.read()).hexdigest()}
