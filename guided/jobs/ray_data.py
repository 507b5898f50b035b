"""`Generate`: a callable for Ray Data's `map_batches`."""

import json
from collections.abc import Iterable
from typing import Any

from guided.backends.cores import usable_cores
from guided.errors import requires_extra
from guided.jobs.answers import Answer, answer_rows
from guided.jobs.rows import Row
from guided.jobs.runner import ModelSource, open_model
from guided.jobs.task import Task

_TEXT_COLUMNS = ("error", "partial_text", "finish_reason", "reasoning")
_JSON_COLUMNS = ("value", "shortened", "tool_calls", "confidence")


class Generate:
    """Loads one model for each actor, on the cores that Ray gave it, and adds the answers to each batch.

    The added columns are the fields of a batch's output row. Those that differ in type from row to row,
    `value` among them, hold JSON text: Arrow would fill a missing key with null, against the schema.
    """

    def __init__(self, task: Task, model: ModelSource = None, **settings: Any) -> None:
        with requires_extra("ray"):
            import ray
        context = ray.get_runtime_context() if ray.is_initialized() else None
        if context and context.get_actor_id():
            share = int(context.get_assigned_resources().get("CPU", 1))
            settings = {"threads": max(1, min(share, usable_cores()))} | settings
        self._task = task
        self._model = open_model(model, settings)

    def __call__(self, batch: Any) -> Any:
        import pyarrow
        from ray.data.block import BlockAccessor

        table = BlockAccessor.for_block(BlockAccessor.batch_to_block(batch)).to_arrow()
        answers = self.answer(Row(number, columns) for number, columns in enumerate(table.to_pylist(), 1))
        added = (*_JSON_COLUMNS, *_TEXT_COLUMNS)
        table = table.drop_columns([name for name in added if name in table.column_names])
        for name in added:
            texts = [answer.fields.get(name) for answer in answers]
            cells = texts if name in _JSON_COLUMNS else [text and json.loads(text) for text in texts]
            table = table.append_column(name, pyarrow.array(cells, pyarrow.string()))
        return table

    def answer(self, rows: Iterable[Row]) -> list[Answer]:
        return list(answer_rows(self._model, self._task, rows))
