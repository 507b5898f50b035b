"""Fuzzes reading, drawing and replaying traces. It needs atheris:

python -m tests.trace.fuzz -max_total_time=300 -max_len=200
"""

import json
import re
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

SEED_TEXT = ['{"', "a", '":', " [", "1", "2", ",", ' {"k": "', "é", '"}]', "}"]
ODD_VALUES = [
    *(None, True, -1, 0, 1, 3, 299, 300, 0.5, 1e308, 10**30, [], [0], [1, 2], [[]], [{}], {}, {"1": "<x>"}),
    *(
        "",
        "ff",
        "c3",
        "forced",
        "length",
        "lark",
        "regex",
        "\ud800",
        "\x00",
        "\x1b[2J",
        "<script>",
        "²",
        "{}",
    ),
    *(
        '"',
        "\\",
        "]",
        "}",
        "[",
        "{",
        ",",
        ":",
        "{1:",
        '{"\\x":',
        'start: <x> "a"',
        {"stop": [1]},
        {"any_order": 1},
    ),
]


def seed_records():
    candidate = {"token": 200, "text": "x", "probability": 0.5}
    step = {"origin": "sampled", "probability": 0.5, "allowed": 9, "top": [candidate], "preferred": candidate}
    header = {
        "format": "guided-trace",
        "version": 1,
        "model": "model",
        "prompt": [{"role": "user", "content": "Hello"}],
        "options": {"stop": ["."]},
        "grammar": {"kind": "json_schema", "source": "{}", "options": {"layout": None}},
        "grammar_steps": [0, len(SEED_TEXT)],
        "vocabulary": {
            "fingerprint": "0",
            "size": 300,
            "ends": [299],
            "names": {"299": "<end>", "298": "<x>"},
        },
    }
    steps = [{"token": token, "text": text, **step} for token, text in enumerate(SEED_TEXT)]
    ending = {"finish_reason": "stop", "tokens": len(steps), "usage": {"forward_passes": 3}, "error": None}
    return json.loads(json.dumps([header, *steps, ending]))


def _places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from _places(value[key])


def with_edits(edits):
    """A sound trace after one edit for each three bytes: a place, and what to put there."""
    records = seed_records()
    for at in range(0, len(edits) - 2, 3):
        places = list(_places(records))
        container, key = places[int.from_bytes(edits[at : at + 2]) % len(places)]
        if (choice := edits[at + 2]) < 2 * len(ODD_VALUES):
            container[key] = json.loads(json.dumps(ODD_VALUES[choice // 2]))
        elif choice < 200 and isinstance(container[key], str):
            container[key] = edits[at + 3 :].decode(errors="surrogateescape")
            break
        elif choice % 2 and isinstance(container, dict):
            container["bytes" if key == "text" else f"{key}x"] = container.pop(key)
    return "\n".join(map(json.dumps, records)).encode()


def exercise(data, path):
    """Only a GuidedError may come of any file, and no drawing may hold its markup or escape codes."""
    from guided import GuidedError
    from guided.trace import Trace

    path.write_bytes(data)
    with suppress(GuidedError):
        trace = Trace.read(path)
        page = trace.to_html()
        assert "<script" not in page
        drawings = [trace.to_terminal(color=False, each_token=each) for each in (False, True)]
        for text in (page, *drawings, str(trace.replay())):
            assert re.sub("[\n\t]", "", text).isprintable()
        trace.write(path)
        assert Trace.read(path).text == trace.text


def main():
    import atheris

    with atheris.instrument_imports(include=["guided.trace", "guided.files", "guided.schema.spans"]):
        from guided.trace import page, playing, terminal  # noqa: F401

    def run(data):
        text = with_edits(data[1:])
        if data[:1] == b"\0":  # now and then, damage the bytes and not the values
            at = int.from_bytes(data[1:3]) % len(text)
            text = with_edits(b"")[:at] + data[3:] + with_edits(b"")[at + len(data) // 2 :]
        exercise(text, Path(folder) / "run.jsonl")

    with tempfile.TemporaryDirectory() as folder:
        atheris.Setup(sys.argv, run)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
