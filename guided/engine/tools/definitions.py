"""The `tools` and `tool_choice` of a request, checked."""

import json
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from guided import limits
from guided.engine.tools.functions import describe_function
from guided.errors import GrammarError, RequestError
from guided.sampling import checks
from guided.schema.source import schema_text

_MODES = ("auto", "required", "none")
_NAME = re.compile(r"[\w.:/-]{1,128}")
_KEYS = ("name", "description", "parameters", "strict", "type", "return", "response")
_NO_PARAMETERS = {"type": "object", "properties": {}, "additionalProperties": False}


@dataclass(frozen=True)
class Tool:
    """`parameters` is the JSON text of the arguments' schema."""

    name: str
    description: str
    parameters: str
    function: Callable[..., Any] | None = None

    def to_dict(self) -> dict[str, Any]:
        """OpenAI's definition, which is also what chat templates take."""
        parameters = json.loads(self.parameters)
        function = {"name": self.name, "description": self.description, "parameters": parameters}
        return {"type": "function", "function": function}


def checked_tools(given: object) -> tuple[Tool, ...]:
    entries = () if given is None else checks.items("tools", given, "a list of definitions or functions")
    if len(entries) > limits.MAX_TOOLS:
        raise RequestError(f"there are {len(entries):,} tools, and the limit is {limits.MAX_TOOLS}", "tools")
    tools = []
    for index, entry in enumerate(entries):
        try:
            tools.append(entry if isinstance(entry, Tool) else _tool(entry))
        except (GrammarError, RequestError) as error:
            raise RequestError(f"tools[{index}]: {error}", "tools") from error
    for name, count in Counter(tool.name for tool in tools).items():
        if count > 1:
            raise RequestError(f"{count} tools are named {name!r}", "tools")
    return tuple(tools)


def checked_choice(given: object, tools: Sequence[Tool]) -> str | dict[str, Any]:
    """One of the three modes, or OpenAI's object for a named tool, since a tool may be named "auto"."""
    match given:
        case None:
            return "auto"
        case "required" if not tools:
            raise RequestError('tool_choice is "required", but there are no tools', "tool_choice")
        case str(mode) if mode in _MODES:
            return mode
        case str(name) | {"type": "function", "function": {"name": str(name)}}:
            pass
        case _ if callable(given):
            name = getattr(given, "__name__", "")
        case _:
            raise checks.refusal("tool_choice", '"auto", "required", "none" or one of the tools', given)
    if name not in [tool.name for tool in tools]:
        raise checks.refusal("tool_choice", '"auto", "required", "none" or the name of a tool', name)
    return {"type": "function", "function": {"name": name}}


def offered_tools(tools: Sequence[Tool], choice: object) -> list[Tool]:
    """Those that a checked `tool_choice` lets the model call."""
    if isinstance(choice, Mapping):
        return [tool for tool in tools if tool.name == choice["function"]["name"]]
    return [] if choice == "none" else list(tools)


def _tool(entry: object) -> Tool:
    function = entry if callable(entry) else None
    definition = describe_function(function) if function else _unwrapped(entry)
    name, description, parameters = (definition.get(key) for key in ("name", "description", "parameters"))
    if not (isinstance(name, str) and _NAME.fullmatch(name)):
        raise checks.refusal("its name", "1 to 128 letters, digits or any of _ . : / -", name)
    if not isinstance(description, str | None):
        raise checks.refusal("its description", "a string", description)
    if parameters is not None and not _may_be_object(parameters):
        raise checks.refusal("its parameters", "a JSON Schema of an object", parameters)
    return Tool(name, description or "", schema_text(parameters or _NO_PARAMETERS), function)


def _may_be_object(schema: object) -> bool:
    kinds = schema.get("type", "object") if isinstance(schema, Mapping) else None
    return kinds == "object" or (isinstance(kinds, list) and "object" in kinds)


def _unwrapped(entry: object) -> Mapping[str, Any]:
    if isinstance(entry, Mapping) and entry.get("type", "function") != "function":
        raise checks.refusal("its type", '"function"', entry["type"])
    definition = entry.get("function", entry) if isinstance(entry, Mapping) else entry
    if not isinstance(definition, Mapping):
        raise checks.refusal("a tool", "a function, or an object with a name and parameters", definition)
    for key in definition:
        if key not in _KEYS:  # a schema under another key must not pass as "no parameters"
            raise RequestError(f'unknown key {key!r}; the schema of its arguments goes under "parameters"')
    return definition
