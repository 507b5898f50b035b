"""Ray here is always `local_ray`'s: loopback only, with no dashboard, statistics or metadata probes."""

import ipaddress
import json
import re
import socket
import sys
from contextlib import suppress
from importlib.util import find_spec

import psutil
import pytest

from guided import Grammar
from guided.errors import MissingExtraError, ModelError
from guided.jobs import Generate, OnRay, Task, local_ray, run_batch
from guided.jobs.ray_runner import divide
from tests.cli.running import run, started, wait_for_lines
from tests.jobs.scripted import rows_of, scripted_model, write_rows

needs_ray = pytest.mark.skipif(not find_spec("ray"), reason="the ray extra is not installed")


@pytest.mark.parametrize(
    ("nodes", "actors", "share"),
    [
        ([{"CPU": 8}], None, (1, 8, 0)),
        ([{"CPU": 8}], 3, (3, 2, 0)),
        ([{"CPU": 1}], 3, (3, 0.3333, 0)),
        ([{"CPU": 16}, {"CPU": 8}, {"memory": 1}], None, (2, 8, 0)),
        ([{"CPU": 8}, {"CPU": 8}], 3, (3, 4, 0)),
        ([{"CPU": 4}, {"CPU": 16, "GPU": 4}], None, (4, 4, 1)),
        ([{"CPU": 16, "GPU": 4}], 1, (1, 16, 4)),
        ([{"CPU": 16, "GPU": 2}], 4, (4, 4, 0.5)),
        ([{"CPU": 2, "GPU": 1}], 5, (5, 0.3333, 0.2)),
        ([{"CPU": 10, "GPU": 1}] * 2, 10, (10, 2, 0.2)),
    ],
)
def test_cores_and_gpus_are_divided_so_that_all_actors_fit(nodes, actors, share):
    assert divide(nodes, actors) == share


def test_without_ray_the_install_command_is_given(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    monkeypatch.delitem(sys.modules, "ray.data", raising=False)
    with pytest.raises(MissingExtraError, match=r"pip install .*\[ray\]"):
        OnRay()


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))  # Ray saves a token for its cluster there
    monkeypatch.delenv("RAY_ADDRESS", raising=False)


def assert_on_loopback(processes):
    addresses = set()
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            assert not any(word.endswith("dashboard.py") for word in process.cmdline())
            sockets = process.net_connections()
            addresses |= {end.ip for one in sockets for end in (one.laddr, one.raddr) if end}
    assert addresses
    assert all(ipaddress.ip_address(address.removeprefix("::ffff:")).is_loopback for address in addresses)


def model_actors(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if "".join(process.cmdline()).startswith("ray::MapWorker"):
                yield process


@needs_ray
def test_an_address_where_nothing_listens_is_refused_at_once(tmp_path):
    source = write_rows(tmp_path / "in.jsonl", [{"prompt": "Hi"}])
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        runner = OnRay(scripted_model, address=f"127.0.0.1:{ours.getsockname()[1]}")
        with pytest.raises(ModelError, match=r"cannot connect to Ray at 127\.0\.0\.1"):
            run_batch(source, tmp_path / "out.jsonl", Task(), runner)


@needs_ray
def test_with_one_of_two_actors_killed_every_row_comes_once(tmp_path, tiny_gguf):
    rows = [{"id": f"r{n}", "prompt": f"row {n}"} if n % 50 else {} for n in range(700)]
    source, target = write_rows(tmp_path / "in.jsonl", rows), tmp_path / "out.jsonl"
    job = ["batch", source, target, "--regex", "[a-z]{12}", "--model", tiny_gguf]
    with started(*job, "--ray", "--actors", 2) as process:
        wait_for_lines(target, 1, process)
        ours = psutil.Process(process.pid).children(recursive=True)
        assert_on_loopback([psutil.Process(process.pid), *ours])
        actors = list(model_actors(ours))
        assert len(actors) == 2
        actors[0].kill()
        assert target.read_bytes().count(b"\n") < len(rows) - 200
        errors = process.communicate()[1].decode()
    assert process.returncode == 1, errors
    assert errors.endswith("700 of 700 rows, 14 with errors\n")
    written = rows_of(target)
    assert [row["id"] for row in written] == [row.get("id", number) for number, row in enumerate(rows, 1)]
    assert [len(row.get("value", "")) for row in written] == [12 if row else 0 for row in rows]
    # It is the same job without Ray.
    assert run_batch(source, target, Task(Grammar.regex("[a-z]{12}")), tiny_gguf).resumed == len(rows)


@needs_ray
def test_ray_gives_the_rows_of_a_local_run(tmp_path):
    import ray

    schema = {"enum": [True, "a", [1], {"b": None}]}
    rows = [{"id": n, "prompt": f"row {n}" if n != 3 else None} for n in range(20)]
    source, task = write_rows(tmp_path / "in.jsonl", rows), Task(schema)
    run_batch(source, tmp_path / "here.jsonl", task, scripted_model)
    expected = rows_of(tmp_path / "here.jsonl")

    def checking_threads(threads):
        assert threads == 1
        return scripted_model()

    with local_ray(num_cpus=2):
        run_batch(source, tmp_path / "ray.jsonl", task, OnRay(scripted_model, actors=1))
        dataset = ray.data.from_items(rows, override_num_blocks=4).map_batches(
            Generate,
            fn_constructor_args=(task, checking_threads),
            compute=ray.data.ActorPoolStrategy(size=1),
            num_cpus=1,
        )
        mapped = sorted(dataset.take_all(), key=lambda row: row["id"])
        address = ray.get_runtime_context().gcs_address
        status, _, errors = run("batch", source, tmp_path / "none.jsonl", "-m", "typo.gguf", "--ray", address)
    assert status == 2
    assert re.fullmatch("Error: the Ray job failed: .*no such model: typo.gguf.*", errors.splitlines()[-1])
    assert rows_of(tmp_path / "ray.jsonl") == expected
    assert [row["error"] for row in mapped] == [row.get("error") for row in expected]
    assert [row["value"] and json.loads(row["value"]) for row in mapped] == [
        row.get("value") for row in expected
    ]
    assert [row["prompt"] for row in mapped] == [row["prompt"] for row in rows]
