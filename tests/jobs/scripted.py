"""A scripted model, and the files of a batch."""

import json

from guided import Model
from guided.backends.scripted import ScriptedBackend


def scripted_model(script=None, **_):
    return Model(ScriptedBackend(script=script), chat_template="{{ messages[-1].content }}=")


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def rows_of(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
