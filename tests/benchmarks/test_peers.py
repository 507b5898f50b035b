import json
import subprocess
import sys

import pytest

from benchmarks.peers.report import medians, read_runs, table
from benchmarks.peers.run_libraries import without_extra_keys
from benchmarks.peers.workloads import FOLDER, read_workload, score
from tests.conftest import TEST_MODEL


@pytest.mark.parametrize("name", sorted(path.stem for path in FOLDER.glob("*.jsonl")))
def test_workloads_have_two_halves_and_valid_records(name):
    tuning, held_out = (read_workload(name, split) for split in ("tuning", "held-out"))
    assert len(tuning) == len(held_out) == len(read_workload(name)) / 2
    for row in tuning + held_out:
        if row["expected"] is not None:
            is_valid, right, fields = score(row, json.dumps(row["expected"]))
            assert is_valid and right == fields > 0


def test_a_pool_takes_from_each_file_in_turn():
    rows = read_workload("emails+logs", "held-out", limit=3)
    assert [row["id"] for row in rows] == ["emails-2", "logs-2", "emails-4"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('{"a": 1.0, "b": ["x", "y"]}', (True, 3, 3)),
        ('{"a": true, "b": ["x", "Y", "y"]}', (False, 1, 3)),
        ('{"a": 1, "b": ["x"', (False, 0, 3)),
    ],
)
def test_scores(text, expected):
    row = {"schema": {"properties": {"a": {"type": "number"}}}, "expected": {"a": 1, "b": ["x", "y"]}}
    assert score(row, text) == expected


def test_only_objects_that_declare_all_their_keys_are_closed():
    plain, open_ended = {"properties": {}}, {"properties": {}, "additionalProperties": True}
    schema = {"properties": {"a": {"items": plain}, "b": open_ended}, "allOf": [plain]}
    closed = {"a": {"items": plain | {"additionalProperties": False}}, "b": open_ended}
    assert without_extra_keys(schema) == schema | {"properties": closed}


def test_a_run_is_recorded_and_compared_with_peers_of_as_many_slots(tmp_path):
    output = tmp_path / "runs.jsonl"
    options = f"--model {TEST_MODEL} --weights bf16 --engines guided --workloads classification"
    options += " --rows 1 --repeats 1 --threads 1"
    subprocess.run([sys.executable, "-m", "benchmarks.peers", output, *options.split()], check=True)
    [run] = read_runs(output)
    assert (run["valid"], run["fields"]) == (1, 3)
    assert run["passes"] > 0 and 0 < run["first_token_seconds"] < run["seconds"]

    times = [
        ("guided", 1),
        ("guided", 2),
        ("guided", 9),
        ("guidance", 5),
        ("outlines", 7),
        ("llama-server-8", 1),
    ]
    runs = [run | {"engine": engine, "seconds": seconds} for engine, seconds in times]
    [by_weights] = medians(runs).values()
    assert [line["speed"] for line in by_weights["bf16"]] == [5 / 2, 1, 5 / 7, 1]
    assert "| bf16 | guided | 2.0 | 2.50 | 1 |" in table(runs)
