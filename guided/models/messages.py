"""Checks OpenAI-shaped messages and puts them in the shape that chat templates expect."""

import json
from collections.abc import Mapping
from typing import Any

from guided.errors import RequestError

ROLES = ("system", "developer", "user", "assistant", "tool")

Message = dict[str, Any]


class Arguments(dict[str, Any]):
    """A tool call's arguments. Most templates walk them as a mapping; some paste them in as JSON text."""

    def __str__(self) -> str:
        return json.dumps(self, ensure_ascii=False)

    def __add__(self, text: str) -> str:
        return str(self) + text

    def __radd__(self, text: str) -> str:
        return text + str(self)


def normalize_messages(messages: object) -> list[Message]:
    """Copies of the messages, each with a string for `content` and a mapping for any call's arguments."""
    if not isinstance(messages, list | tuple) or not messages:
        raise _bad("messages", "must be a list of at least one message")
    return [_message(message, f"messages[{index}]") for index, message in enumerate(messages)]


def fold_system_messages(messages: list[Message]) -> list[Message]:
    """For a model without a system role: such text opens the next user message, or becomes one."""
    folded: list[Message] = []
    follows_system = False
    for message in messages:
        is_system = message["role"] == "system"
        if follows_system and (is_system or message["role"] == "user"):
            message = message | {"content": f"{folded.pop()['content']}\n\n{message['content']}"}
        folded.append(message | {"role": "user"} if is_system else message)
        follows_system = is_system
    return folded


def _message(given: object, where: str) -> Message:
    if not isinstance(given, Mapping):
        raise _bad(where, 'must be an object with "role" and "content"')
    # Clients echo an answer back with its unused fields as null; templates test for a key's presence.
    message = {key: value for key, value in given.items() if value is not None}
    if message.get("role") not in ROLES:
        raise _bad(f"{where}.role", f"must be one of {', '.join(ROLES)}")
    for key in ("name", "tool_call_id", "reasoning_content"):
        if not isinstance(message.get(key, ""), str):
            raise _bad(f"{where}.{key}", "must be a string")
    calls = message.pop("tool_calls", [])
    if not isinstance(calls, list | tuple) or (calls and message["role"] != "assistant"):
        raise _bad(f"{where}.tool_calls", "must be a list, in an assistant's message")
    if calls:
        message["tool_calls"] = [_call(call, f"{where}.tool_calls[{i}]") for i, call in enumerate(calls)]
    content = message.get("content", "" if calls else message.get("refusal"))
    message["content"] = _text(content, f"{where}.content")
    return message


def _text(content: Any, where: str) -> str:
    if isinstance(content, str):
        return content
    if not isinstance(content, list | tuple):
        raise _bad(where, "must be a string or a list of text parts")
    texts = []
    for index, part in enumerate(content):
        kind = part.get("type") if isinstance(part, Mapping) else None
        if kind not in ("text", "refusal") or not isinstance(part.get(kind), str):
            raise _bad(f"{where}[{index}]", 'must be {"type": "text", "text": ...}: only text is supported')
        texts.append(part[kind])
    return "\n".join(texts)


def _call(call: Any, where: str) -> dict[str, Any]:
    function = call.get("function") if isinstance(call, Mapping) else None
    if not isinstance(function, Mapping) or not isinstance(function.get("name"), str):
        raise _bad(where, 'must have a "function" with a "name"')
    arguments = function.get("arguments")
    if isinstance(arguments, str):
        try:
            arguments = json.loads(arguments.strip() or "{}")
        except (ValueError, RecursionError) as error:
            raise _bad(f"{where}.function.arguments", f"is not JSON: {error}") from error
    if not isinstance(arguments, Mapping | None):
        raise _bad(f"{where}.function.arguments", "must be a JSON object")
    return {"type": "function", **call, "function": {**function, "arguments": Arguments(arguments or {})}}


def _bad(where: str, problem: str) -> RequestError:
    return RequestError(f"{where} {problem}", field="messages")
