"""Tools given as definitions and as Python functions."""

import pickle
from datetime import date
from enum import Enum
from typing import Annotated, Literal

import pytest

from guided import Model, Request, limits
from guided.backends.scripted import ScriptedBackend
from guided.errors import InputError, InvalidResultError, RequestError
from tests.engine.scripts import CHATML, Speaker
from tests.engine.tool_examples import (
    ADD,
    TOOLS,
    WEATHER,
    assert_valid_calls,
    calls_of,
    tool,
)

HARD_PARAMETERS = {
    "guard": tool("f", x={"type": "array", "items": {"enum": [1, 2, 3]}, "uniqueItems": True, "minItems": 3}),
    "rewrite": tool("f", x={"type": "integer", "minimum": 0, "maximum": 3, "not": {"enum": [0, 1, 2]}}),
    "recursion": tool("f", x={"type": "array", "items": {"$ref": "#"}, "maxItems": 1}),
}
for draft in ("http://json-schema.org/draft-04/schema#", "http://json-schema.org/draft-07/schema#"):
    inner = tool("f", x={"$ref": "#/definitions/leaf"})["function"]["parameters"]
    root = {
        "$schema": draft,
        "$ref": "#/definitions/root",
        "definitions": {"root": inner, "leaf": {"enum": [7]}},
    }
    HARD_PARAMETERS[draft[23:31]] = {"type": "function", "function": {"name": "f", "parameters": root}}
HARD_PARAMETERS["own id"] = tool("f", x={"$ref": "https://example.com/f#/$defs/leaf"})
HARD_PARAMETERS["own id"]["function"]["parameters"] |= {
    "$id": "https://example.com/f",
    "$defs": {"leaf": {"enum": [7]}},
}


@pytest.mark.parametrize("case", HARD_PARAMETERS)
def test_arguments_get_the_whole_schema_engine(case):
    tools, names = (
        [HARD_PARAMETERS[case], tool("g", x={"type": "array", "items": {"const": 1}, "maxItems": 2})],
        set(),
    )
    with Model(ScriptedBackend(), chat_template=CHATML) as model:
        for seed in range(8):
            result = model.generate(str(seed), tools=tools, tool_choice="required", layout="compact")
            assert result.finish_reason == "tool_calls"
            assert_valid_calls(result, tools)
            names.update(call.name for call in result.tool_calls)
    assert names == {"f", "g"}


class Unit(Enum):
    CELSIUS = "C"


def forecast(
    day: Annotated[date, "When, at the latest"],
    unit: Unit,
    days: set[int] = {1},  # noqa: B006
    mode: Literal["short", "long"] = "short",
):
    """The weather on a day."""
    return day, unit, days, mode


def test_a_python_function_is_described_and_run_with_its_own_types():
    model = Speaker('{"name": "forecast", "arguments": {"day": "2024-02-29", "unit": "C"}}')
    [call] = model.generate("Hi", tools=[forecast], tool_choice=forecast).tool_calls
    assert call.arguments == {"day": "2024-02-29", "unit": "C"}
    assert call.run() == (date(2024, 2, 29), Unit.CELSIUS, {1}, "short")
    assert "The weather on a day." in model.backend.prompt_text
    assert '"description": "When, at the latest"' in model.backend.prompt_text
    assert pickle.loads(pickle.dumps(Request("Hi", tools=[forecast]))).tools[0].function is forecast


def test_arguments_that_the_type_refuses_are_an_error_not_a_call():
    import pydantic

    class Even(pydantic.BaseModel):
        number: int

        @pydantic.field_validator("number")
        def _check(cls, number):
            raise ValueError("never even enough")

    def halve(value: Even): ...

    with pytest.raises(InvalidResultError, match=r"(?s)halve.*never even enough"):
        list(Speaker('{"name": "halve", "arguments": {"value": {"number": 3}}}').stream("Hi", tools=[halve]))


def test_a_tool_without_parameters_takes_none():
    [call] = Speaker('{"name": "now", "arguments": {}}').generate("Hi", tools=[{"name": "now"}]).tool_calls
    assert call.arguments == {}
    with pytest.raises(InputError, match="nothing to run"):
        call.run()


def untyped(x): ...
def variadic(*numbers: int): ...


@pytest.mark.parametrize(
    ("options", "field", "cause"),
    [
        ({"tools": WEATHER}, "tools", "a list"),
        ({"tools": [WEATHER, WEATHER]}, "tools", "2 tools are named"),
        ({"tools": [{"type": "web_search"}]}, "tools", "web_search"),
        ({"tools": [{"name": 'a"b'}]}, "tools", "its name"),
        ({"tools": [{"name": "f", "input_schema": {}}]}, "tools", "input_schema"),
        ({"tools": [{"name": "f", "parameters": []}]}, "tools", "its parameters"),
        ({"tools": [ADD, tool("f", x={"$ref": "#/nowhere"})]}, "tools", "'f'.*#/properties/x"),
        ({"tools": [{"name": "f", "parameters": {"type": "string"}}]}, "tools", "object"),
        ({"tools": [ADD, {"name": "f", "parameters": {"type": "string"}}]}, "tools", "object"),
        ({"tools": [untyped]}, "tools", "'x' of untyped has no type"),
        ({"tools": [variadic]}, "tools", "by name"),
        ({"tools": TOOLS, "raw": True}, "tools", "chat template"),
        ({"tools": TOOLS, "tool_choice": "subtract"}, "tool_choice", "subtract"),
        ({"tools": TOOLS, "tool_choice": {"type": "allowed_tools"}}, "tool_choice", "one of the tools"),
        ({"tool_choice": "required"}, "tool_choice", "no tools"),
    ],
)
def test_bad_tools_are_refused_with_the_cause(options, field, cause):
    with pytest.raises(RequestError, match=cause) as caught:
        Speaker("").stream("Hi", **options)
    assert caught.value.field == field


def test_the_limit_on_tools():
    tools = [tool(f"f{index}", x={"type": "integer"}) for index in range(limits.MAX_TOOLS + 1)]
    model = Speaker('{"name": "f100", "arguments": {"x": 5}}', context=2**16)
    assert calls_of(model.generate("Hi", tools=tools[:-1])) == [("f100", {"x": 5})]
    with pytest.raises(RequestError, match="limit"):
        model.generate("Hi", tools=tools)
