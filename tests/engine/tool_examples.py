"""A template, tools and calls that the tests of tools share."""

import jsonschema_rs

from tests.engine.scripts import vocabulary_with

HERMES = (
    "{% if tools %}<|im_start|>system\n{{ tools | tojson }}<|im_end|>\n{% endif %}"
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}{% for c in m.tool_calls %}<tool_call>\n"
    '{"name": "{{ c.function.name }}", "arguments": {{ c.function.arguments | tojson }}}\n</tool_call>'
    "{% endfor %}<|im_end|>\n{% endfor %}<|im_start|>assistant\n"
)
TAGS = ("<tool_call>", "</tool_call>")
PIECES = ('"}}\n', '"}}', '{"', '":', ' "', ">\n", ".<", ">{", "tool", "_call", "name")
# A tag may be one token with a text, one without, or several that also hold the text beside it.
SPELLINGS = {
    "markers": vocabulary_with(*PIECES, markers=TAGS),
    "control": vocabulary_with(*PIECES, special=TAGS),
    "pieces": vocabulary_with(*PIECES),
}


def tool(name, **properties):
    parameters = {"type": "object", "properties": properties, "required": list(properties)}
    return {
        "type": "function",
        "function": {"name": name, "description": f"Does {name}.", "parameters": parameters},
    }


WEATHER = tool("get_weather", city={"type": "string", "maxLength": 30})
ADD = tool("add", a={"type": "integer", "minimum": 0, "maximum": 99}, b={"enum": [1, 2]})
TOOLS = [WEATHER, ADD]
ANSWER = {"type": "object", "properties": {"name": {"enum": ["Ada", "add"]}}, "required": ["name"]}
OSLO = '{"name": "get_weather", "arguments": {"city": "Oslo"}}'
SUM = '{"name": "add", "arguments": {"a": 40, "b": 2}}'
BOTH = [("get_weather", {"city": "Oslo"}), ("add", {"a": 40, "b": 2})]


def tagged(*calls):
    return "\n".join(f"<tool_call>\n{call}\n</tool_call>" for call in calls)


def calls_of(result):
    return [(call.name, call.arguments) for call in result.tool_calls]


def assert_valid_calls(result, tools):
    schemas = {entry["function"]["name"]: entry["function"]["parameters"] for entry in tools}
    for call in result.tool_calls:
        jsonschema_rs.validate(schemas[call.name], call.arguments)
