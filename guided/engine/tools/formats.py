"""How each family of chat templates spells a call, and how the other models are told of tools."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from guided.engine.tools.definitions import Tool
from guided.errors import RequestError
from guided.models import ChatTemplate
from guided.models.messages import Message


@dataclass(frozen=True)
class CallFormat:
    """Calls are `{"name": ..., arguments_key: ...}`, with `separator` between them."""

    name: str
    arguments_key: str
    separator: str
    opener: str = ""
    closer: str = ""
    """With `opener`, the tags on the lines before and after each call."""
    lead_in: str = ""
    """A special token that the model may put before its first call."""
    may_name_type: bool = False

    def conversation(
        self, messages: list[Message], tools: Sequence[Tool], must_call: bool
    ) -> tuple[list[Message], dict[str, Any]]:
        """The messages and the variables for the chat template."""
        definitions = [tool.to_dict() for tool in tools]
        if self is HERMES:
            return messages, {"tools": definitions}  # Hermes's own template cannot take None
        if self is LLAMA_3:  # its template refuses more than one call in a message
            several = [self._spelled(m) if len(m.get("tool_calls", ())) > 1 else m for m in messages]
            return several, {"tools": definitions or None}
        plain = _results_as_user([self._spelled(message) for message in messages])
        if not tools:
            return plain, {}
        if plain[-1]["role"] == "user":
            plain[-1] = _extended(plain[-1], _reminder(must_call, has_result=messages[-1]["role"] == "tool"))
        return _with_instruction(plain, tools, must_call), {}

    def _spelled(self, message: Message) -> Message:
        """The message with its calls in its text, as the model wrote them."""
        if "tool_calls" not in message:
            return message
        functions = [call["function"] for call in message["tool_calls"]]
        calls = [_json({"name": f["name"], self.arguments_key: f["arguments"]}) for f in functions]
        content = f"{message['content']}\n{self.separator.join(calls)}".lstrip()
        return {"role": "assistant", "content": content}


HERMES = CallFormat("hermes", "arguments", "\n", opener="<tool_call>", closer="</tool_call>")
LLAMA_3 = CallFormat("llama3", "parameters", "; ", lead_in="<|python_tag|>", may_name_type=True)
GENERIC = CallFormat("generic", "arguments", "\n")

_PROBE = Tool("probe", "guided probe", '{"type": "object", "properties": {"x": {"type": "string"}}}')
_PROBE_MESSAGES: list[Message] = [
    {"role": "user", "content": "Hello"},
    {"role": "assistant", "tool_calls": [{"function": {"name": "probe", "arguments": {"x": "y"}}}]},
    {"role": "tool", "content": "Done"},
]
_SPELLINGS = {
    HERMES: r'<tool_call>\s*\{"name": "probe", "arguments": \{.*?\}\}\s*</tool_call>',
    LLAMA_3: r'<\|end_header_id\|>\s*\{"name": "probe", "parameters": \{',
}


def call_format(template: ChatTemplate) -> CallFormat:
    """Tags alone mislead (Qwen3-Coder and GLM put XML in Hermes's), so see how the template writes a call."""
    try:
        text = template.render(_PROBE_MESSAGES, tools=[_PROBE.to_dict()])
    except RequestError:
        return GENERIC
    spelled = (form for form, pattern in _SPELLINGS.items() if re.search(pattern, text))
    return next(spelled, GENERIC) if _PROBE.description in text else GENERIC


def _with_instruction(messages: list[Message], tools: Sequence[Tool], must_call: bool) -> list[Message]:
    listing = "\n".join(_json(tool.to_dict()["function"]) for tool in tools)
    instruction = (
        f"You can call these tools:\n{listing}\n\n"
        "To call a tool, reply with nothing but this JSON, one line for each call:\n"
        '{"name": "the tool\'s name", "arguments": {"parameter": "value"}}\n'
        + ("You must call a tool now." if must_call else "If no tool is needed, answer directly.")
    )
    if messages[0]["role"] in ("system", "developer"):
        return [_extended(messages[0], instruction), *messages[1:]]
    return [{"role": "system", "content": instruction}, *messages]


def _reminder(must_call: bool, has_result: bool) -> str:
    """Without one, small models forget the tools, and after a result they repeat the call for ever."""
    if must_call:
        return "Call the tool that fits."
    return (
        "If that is enough, answer my request in plain words." if has_result else "Call a tool if one fits."
    )


def _extended(message: Message, paragraph: str) -> Message:
    return message | {"content": f"{message['content']}\n\n{paragraph}"}


def _results_as_user(messages: list[Message]) -> list[Message]:
    """Many templates want user and assistant in turn, so results and what follows them become one message."""
    merged: list[Message] = []
    follows_result = False
    for message in messages:
        is_result = message["role"] == "tool"
        if is_result:
            message = {"role": "user", "content": f"The tool returned: {message['content']}"}
        if follows_result and message["role"] == "user":
            message = message | {"content": f"{merged.pop()['content']}\n{message['content']}"}
        merged.append(message)
        follows_result = is_result
    return merged


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)
