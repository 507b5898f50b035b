"""The benchmarks are too slow to run here, but they must not rot."""

import importlib
from pathlib import Path

import pytest

BENCHMARKS = Path(__file__).parent.parent / "benchmarks"


@pytest.mark.parametrize("name", sorted(script.stem for script in BENCHMARKS.glob("*.py")))
def test_a_benchmark_loads_and_says_what_it_is_for(name):
    if name.startswith("fuzz_"):
        pytest.importorskip("atheris")
    assert importlib.import_module(f"benchmarks.{name}").__doc__
