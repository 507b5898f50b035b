import json
import random
import resource
import signal
import time

import pytest
from click.testing import CliRunner

from guided.cli import main
from tests.cli.running import run, started, wait_for_lines
from tests.jobs.scripted import rows_of, write_rows

ROWS = 300


@pytest.fixture
def job(tmp_path, tiny_gguf):
    source = write_rows(tmp_path / "in.jsonl", [{"id": f"r{n}", "prompt": f"row {n}"} for n in range(ROWS)])
    return ["batch", source, tmp_path / "out.jsonl", "--regex", "[a-z]{4}", "-m", tiny_gguf, "--threads", 1]


def assert_each_row_once(target):
    assert [(row["id"], len(row["value"])) for row in rows_of(target)] == [(f"r{n}", 4) for n in range(ROWS)]


def test_killed_at_random_moments_it_ends_with_each_row_once(job):
    target, chance = job[2], random.Random(0)
    kept = b""
    for lines in [0, *sorted(chance.sample(range(1, ROWS - 100), 4))]:
        with started(*job) as process:
            if lines:
                wait_for_lines(target, max(lines, kept.count(b"\n") + 1), process)
            else:
                process.stderr.read(1)  # the progress bar: the model is about to load
            time.sleep(chance.random() / 200)
            process.kill()
            assert process.wait() == -signal.SIGKILL
        now = target.read_bytes() if target.exists() else b""
        assert now.startswith(kept[: kept.rfind(b"\n") + 1])
        kept = now
    status, output, errors = run(*job)
    assert (status, output) == (0, "")
    assert "from an earlier run" in errors
    assert "row/s" in errors
    assert_each_row_once(target)


def test_ctrl_c_and_a_full_disk_lose_nothing(job):
    with started(*job) as process:
        wait_for_lines(job[2], 1, process)
        process.send_signal(signal.SIGINT)
        assert process.communicate()[1].endswith(b"Interrupted.\n")
    assert process.returncode == 130
    room = job[2].stat().st_size + 1000
    status, _, errors = run(*job, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
    assert status == 2
    assert errors.splitlines()[-1].startswith(f"Error: cannot write {job[2]}")
    assert run(*job)[0] == 0
    assert_each_row_once(job[2])


def test_csv_with_a_template_and_the_exit_statuses(tmp_path, tiny_gguf, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.csv").write_text("name;born\nAda;1815\nAlan\n")
    (tmp_path / "schema.json").write_text(json.dumps({"type": "boolean"}))
    job = ["batch", "in.csv", "out.jsonl", "--schema", "schema.json", "-m", str(tiny_gguf), "--threads", "1"]

    def attempt(*more):
        result = CliRunner().invoke(main, [*job, *more], catch_exceptions=False)
        return f"{result.exit_code} {result.stderr.splitlines()[-1]}"

    assert attempt().startswith("2 Error: in.csv, line 1 (the header): it has no column 'prompt'")
    assert "needs a column 'age'" in attempt("--template", "{name}, {age}")
    assert not (tmp_path / "out.jsonl").exists()
    assert attempt("--template", "{name}, {born}") == "1 out.jsonl: 2 of 2 rows, 1 with errors"
    assert [sorted(row) for row in rows_of(tmp_path / "out.jsonl")] == [["id", "value"], ["error", "id"]]
    (tmp_path / "template.txt").write_bytes(b"\xef\xbb\xbf{name}, {born}\r\n")
    assert attempt("--template-file", "template.txt").startswith(
        "1 out.jsonl: 2 of 2 rows (2 from an earlier"
    )
    assert attempt("--template", "{name}").startswith("2 Error: out.jsonl: it is the output of another job")
