"""What a `Request` refuses, and what a type checker makes of it."""

import dataclasses
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

import guided
from guided import Grammar, Infill, Request
from guided.errors import ModelError, RequestError
from guided.limits import MAX_STOP_STRINGS, MAX_TOP_PROBABILITIES
from tests.engine.scripts import Speaker


@pytest.mark.parametrize(
    ("prompt", "options", "field"),
    [
        (None, {}, "prompt"),
        (b"bytes", {}, "prompt"),
        ("\ud800", {}, "prompt"),
        ([1, -1], {}, "prompt"),
        ([1, "a"], {}, "prompt"),
        ([], {}, "messages"),
        (["before", "after"], {}, "messages"),
        ([{"role": "robot", "content": "Hi"}], {}, "messages"),
        ([{"role": "user", "content": "Hi"}], {"raw": True}, "raw"),
        (Infill("a", "b"), {"system": "s"}, "system"),
        ("Hi", {"system": 1}, "system"),
        ("Hi", {"max_tokens": 0}, "max_tokens"),
        ("Hi", {"max_tokens": 1.5}, "max_tokens"),
        ("Hi", {"max_tokens": True}, "max_tokens"),
        ("Hi", {"temperature": float("nan")}, "temperature"),
        ("Hi", {"close": "yes"}, "close"),
        ("Hi", {"stop": [""]}, "stop"),
        ("Hi", {"stop": ["a"] * (MAX_STOP_STRINGS + 1)}, "stop"),
        ("Hi", {"top_probabilities": MAX_TOP_PROBABILITIES + 1}, "top_probabilities"),
        ("Hi", {"reasoning_budget": -1}, "reasoning_budget"),
        ("Hi", {"trace": True}, "trace"),
        ("Hi", {"layout": "compact"}, "layout"),
        ("Hi", {"grammar": Grammar.json_schema(True), "any_order": True}, "any_order"),
    ],
)
def test_a_bad_request_names_its_field(prompt, options, field):
    with pytest.raises(RequestError, match=field) as caught:
        Speaker("").stream(prompt, **options)
    assert caught.value.field == field


def test_the_limits_themselves_are_taken():
    options = {"stop": ["z"] * MAX_STOP_STRINGS, "top_probabilities": MAX_TOP_PROBABILITIES}
    assert Speaker("a").generate("Hi", **options).text == "a"


@pytest.mark.parametrize(
    ("name", "meant"), [("temprature", "temperature"), ("schema", "grammar"), ("top_n", "top_probabilities")]
)
def test_an_unknown_option_is_an_error_with_a_hint(name, meant):
    with pytest.raises(RequestError, match=f"'{name}'; did you mean '{meant}'"):
        Request("Hi", **{name: 1})


def test_none_asks_for_the_default():
    options = dict.fromkeys(Request.__dataclass_fields__.keys() - {"prompt"})
    assert Request("Hi", **options) == Request("Hi")


def test_nothing_goes_beside_a_request():
    with pytest.raises(RequestError, match="beside"):
        Speaker("").generate(Request("Hi"), max_tokens=3)


def test_a_request_is_a_value():
    request = Request(("a", "b"), {"type": "integer"}, stop="x", logit_bias={1: 2}, tool_choice="none")
    assert request == pickle.loads(pickle.dumps(request)) == dataclasses.replace(request)
    assert (request.prompt, request.stop, request.temperature) == (Infill("a", "b"), ("x",), 0)


@pytest.mark.parametrize("setting", [{"slots": 0}, {"threads": "2"}, {"context": 3}, {"gpu_layers": -1}])
def test_load_refuses_bad_settings_before_it_looks_for_the_model(setting):
    with pytest.raises(ModelError, match=f"{next(iter(setting))} must be"):
        guided.load("missing.gguf", **setting)


TYPED = """
from dataclasses import dataclass
from typing import Any, Literal, assert_type

from guided import Grammar, Model, Request

@dataclass
class Person:
    name: str

def use(model: Model) -> None:
    assert_type(model.generate("", Person, max_tokens=5).value, Person)
    assert_type(model.generate("", list[Person]).value, list[Person])
    assert_type(model.generate("", Grammar.json_schema(Person)).value, Person)
    assert_type(model.generate("", Grammar.regex("a")).value, str)
    assert_type(model.generate("", {"type": "object"}).value, Any)
    assert_type(model.generate(Request("", Person)).value, Person)
    assert_type(model.stream("", Person).result().value, Person)
    assert_type(next(model.map([Request("", Person)])).value, Person)
    assert_type(model.generate("", Literal["a", "b"]).value, Literal["a", "b"])
    assert_type(model.generate("", Person | None).value, Person | None)
    assert_type(model.generate("").value, str)
"""


def test_a_type_checker_knows_the_type_of_a_value(tmp_path):
    pytest.importorskip("mypy")
    (tmp_path / "typed.py").write_text(TYPED)
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", tmp_path / "typed.py"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=Path(guided.__file__).parents[1])
    assert done.returncode == 0, done.stdout
