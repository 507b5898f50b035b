"""A call is one JSON document under one schema, so that its arguments get all that any schema gets."""

import json
import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from guided.engine.tools.definitions import Tool
from guided.engine.tools.formats import CallFormat
from guided.engine.tools.functions import keyword_arguments
from guided.errors import GrammarError, InputError, InvalidResultError, RequestError
from guided.grammar import Grammar, json_source
from guided.schema.drafts import ASSERTIONS, draft_of, identifier_of
from guided.schema.spans import value_spans


@dataclass(frozen=True)
class ToolCall:
    """`arguments` have passed the tool's original schema; `arguments_json` is the model's own text."""

    id: str
    name: str
    arguments: dict[str, Any]
    arguments_json: str = field(repr=False)
    _bound: Callable[[], Any] | None = field(default=None, repr=False, compare=False)

    def run(self) -> Any:
        """Call the Python function that the tool was given as, with arguments of its declared types."""
        if self._bound is None:
            raise InputError(f"the tool {self.name!r} was given as a definition, so there is nothing to run")
        return self._bound()

    def reply(self, content: object) -> dict[str, Any]:
        """The message that gives the model this call's outcome. Anything but a string is sent as JSON."""
        text = content if isinstance(content, str) else json.dumps(content, ensure_ascii=False, default=str)
        return {"role": "tool", "tool_call_id": self.id, "name": self.name, "content": text}

    def to_dict(self) -> dict[str, Any]:
        """The call as it stands in an OpenAI message."""
        function = {"name": self.name, "arguments": self.arguments_json}
        return {"id": self.id, "type": "function", "function": function}


def call_grammar(tools: Sequence[Tool], form: CallFormat, options: dict[str, Any]) -> Grammar[Any]:
    """The grammar of one call to any of the tools. `options` are those of `Grammar.json_schema`."""
    addressed = _by_address(tools)
    schema = {
        "anyOf": [_call(tool, address, form) for address, tool in addressed.items()],
        "$defs": {address: _resource(tool, address) for address, tool in addressed.items()},
    }
    # A call's last token often holds the line break before the closing tag, so the grammar must hold it too.
    spelling: dict[str, Any] = options | ({"final_newline": True} if form.closer else {})
    try:
        return Grammar.json_schema(schema, **spelling)
    except GrammarError as error:
        raise RequestError(_blame(error, tools, options), "tools") from error


def read_call(text: str, tools: Sequence[Tool], form: CallFormat) -> ToolCall:
    data = text.encode()
    parts = {pointer: data[start:end].decode() for pointer, start, end in value_spans(data)}
    name, arguments = json.loads(parts["/name"]), parts[f"/{form.arguments_key}"]
    tool = next(tool for tool in tools if tool.name == name)
    try:
        value = json_source.checked_value(tool.parameters, arguments)
        bound = tool.function and partial(tool.function, **keyword_arguments(tool.function, arguments))
    except InvalidResultError as error:
        raise InvalidResultError(f"in the call of {name}: {error}", text) from error
    return ToolCall(f"call_{secrets.token_hex(12)}", name, value, arguments, bound)


def _by_address(tools: Sequence[Tool]) -> dict[str, Tool]:
    """A schema keeps a URI of its own, which its references may use, unless another tool has taken it."""
    addressed: dict[str, Tool] = {}
    for index, tool in enumerate(tools):
        schema = json.loads(tool.parameters)
        own = (identifier_of(schema, draft_of(schema)) or "").partition("#")[0]
        addressed[own if ":" in own and own not in addressed else f"urn:guided:tool:{index}"] = tool
    return addressed


def _resource(tool: Tool, address: str) -> dict[str, Any]:
    """An id makes the schema a document of its own, in which "#/$defs/x" keeps its meaning."""
    schema: dict[str, Any] = json.loads(tool.parameters)
    draft = draft_of(schema)
    if draft <= 7 and "$ref" in schema:  # it hides all beside it, an id too
        beside = {key: value for key, value in schema.items() if key not in ASSERTIONS[draft]}
        schema = beside | {"allOf": [{"$ref": schema["$ref"]}]}
    return schema | {"$id": address} | ({"id": address} if draft == 4 else {})


def _call(tool: Tool, address: str, form: CallFormat) -> dict[str, Any]:
    properties = {"name": {"const": tool.name}, form.arguments_key: {"type": "object", "$ref": address}}
    return {
        "type": "object",
        "properties": {"type": {"const": "function"}, **properties} if form.may_name_type else properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def _blame(error: GrammarError, tools: Sequence[Tool], options: dict[str, Any]) -> str:
    """The fault as it shows in one tool's own schema, whose pointers the user knows."""
    for tool in tools:
        try:
            Grammar.json_schema(tool.parameters, **options)
        except GrammarError as own:
            return f"the parameters of the tool {tool.name!r}: {own}"
    return f"no call of these tools can be generated: {error.args[0]}"
