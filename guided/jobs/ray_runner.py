"""`OnRay`: a batch's rows answered by a pool of Ray actors."""

import logging
import math
import os
import pickle
import socket
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack
from itertools import islice
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from guided.errors import GuidedError, ModelError, requires_extra
from guided.jobs.answers import Answer
from guided.jobs.ray_data import Generate
from guided.jobs.ray_local import local_ray
from guided.jobs.rows import Row
from guided.jobs.runner import ModelSource, Runner
from guided.jobs.task import Task
from guided.models import pull

# Only this process needs to see the files. It hands Ray this many rows for each actor at a time.
_WINDOW_ROWS = 20_000
_BLOCK_ROWS = 64
_CONNECT_SECONDS = 10


class Share(NamedTuple):
    """How many actors there are, and what each one gets."""

    actors: int
    cpus: float
    gpus: float


def divide(nodes: Sequence[Mapping[str, float]], actors: int | None, use_gpus: bool = True) -> Share:
    """Equal shares that fit on the nodes. By default each GPU, or else each node, gets one actor."""
    nodes = [node for node in nodes if node.get("CPU")]
    if not nodes:
        raise ModelError("the Ray cluster has no node with a CPU")
    with_gpus = [node for node in nodes if node.get("GPU") and use_gpus]
    cpus, gpus = [node["CPU"] for node in with_gpus or nodes], [node["GPU"] for node in with_gpus]
    actors = actors or int(sum(gpus)) or len(nodes)
    if not gpus:
        return Share(actors, _largest_share(cpus, actors), 0)
    gpu_share = _largest_share(gpus, actors)
    # The GPUs decide where the actors go, and a node's cores must be enough for those that it gets.
    cores = min(cpu / min(actors, max(1, int(gpu / gpu_share))) for cpu, gpu in zip(cpus, gpus, strict=True))
    return Share(actors, math.floor(cores) or _fraction(math.ceil(1 / cores)), gpu_share)


def _largest_share(amounts: Sequence[float], actors: int) -> float:
    for whole in range(int(max(amounts)), 0, -1):
        if sum(amount // whole for amount in amounts) >= actors:
            return whole
    return _fraction(math.ceil(actors / sum(amounts)))


def _fraction(parts: int) -> float:
    return math.floor(10_000 / parts) / 10_000  # Ray counts in ten-thousandths


class OnRay(Runner):
    """Answers on the Ray at `address`; without one, on the Ray in use, or else on a private local one."""

    def __init__(
        self,
        model: ModelSource = None,
        *,
        address: str | None = None,
        actors: int | None = None,
        **settings: Any,
    ) -> None:
        with requires_extra("ray"):
            import ray.data  # noqa: F401
        if actors is not None and not (isinstance(actors, int) and actors > 0):
            raise ModelError(f"actors must be a whole number from 1 up, not {actors!r}")
        if isinstance(model, str | os.PathLike) and os.path.exists(model):
            model = os.path.abspath(model)  # an actor has another working folder
        super().__init__(model, **settings)
        self._address = address
        self._actors = actors

    def answers(self, task: Task, rows: Iterator[Row]) -> Generator[Answer]:
        import ray

        with ExitStack() as stack:
            self._connect(stack)
            nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
            share = divide(nodes, self._actors, use_gpus=self.settings.get("gpu_layers") != 0)
            try:
                while window := list(islice(rows, _WINDOW_ROWS * share.actors)):
                    yield from self._answer_window(task, window, share)
            except ray.exceptions.RayError as error:
                raise _cause(error) from error

    def _connect(self, stack: ExitStack) -> None:
        import ray

        if self._address not in (None, "local"):
            try:
                _check_reachable(str(self._address))
                ray.init(self._address, logging_level=logging.ERROR, log_to_driver=False)
            except Exception as error:
                raise ModelError(f"cannot connect to Ray at {self._address}: {error}") from error
            stack.callback(ray.shutdown)
        elif not ray.is_initialized():
            # Here a download shows its progress, and a wrong name fails at once.
            if isinstance(self.model, str | os.PathLike | None):
                pull(self.model, self.settings.get("weight_type"))
            stack.enter_context(local_ray())

    def _answer_window(self, task: Task, rows: list[Row], share: Share) -> Iterator[Answer]:
        import pyarrow
        import ray

        size = min(_BLOCK_ROWS, math.ceil(len(rows) / (4 * share.actors)))
        blocks = [pickle.dumps(rows[start : start + size]) for start in range(0, len(rows), size)]
        dataset = ray.data.from_blocks([pyarrow.table({"rows": [block]}) for block in blocks])
        dataset.context.execution_options.preserve_order = True
        dataset.context.enable_progress_bars = False
        answered = dataset.map_batches(
            _AnswerBlocks,
            fn_constructor_args=(task, self.model),
            fn_constructor_kwargs=self.settings,
            compute=ray.data.ActorPoolStrategy(size=share.actors),
            batch_size=1,
            batch_format="pyarrow",
            num_cpus=share.cpus,
            num_gpus=share.gpus,
        )
        for batch in answered.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
            for block in batch["answers"].to_pylist():
                yield from pickle.loads(block)


class _AnswerBlocks(Generate):
    """A file's rows need not agree on their columns or types, so they cross Arrow in pickled blocks."""

    def __call__(self, batch: Any) -> Any:
        import pyarrow

        answers = [pickle.dumps(self.answer(pickle.loads(block))) for block in batch["rows"].to_pylist()]
        return pyarrow.table({"answers": answers})


def _check_reachable(address: str) -> None:
    """Ray itself would go on trying a mistyped address for minutes."""
    parts = urlsplit(address if "//" in address else f"//{address}")
    if parts.port:
        socket.create_connection((parts.hostname, parts.port), _CONNECT_SECONDS).close()


def _cause(error: Exception) -> GuidedError:
    """Ray's message holds whole tracebacks, which end in the cause."""
    last_line = str(error).strip().rpartition("\n")[2]
    return ModelError(f"the Ray job failed: {last_line}")
