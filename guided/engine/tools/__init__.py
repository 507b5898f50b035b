"""Tools: their definitions, how each family of models is told of them, and the calls that come back."""

from guided.engine.tools.calls import ToolCall, call_grammar, read_call
from guided.engine.tools.definitions import Tool, checked_choice, checked_tools, offered_tools
from guided.engine.tools.formats import CallFormat, call_format

__all__ = [
    "CallFormat",
    "Tool",
    "ToolCall",
    "call_format",
    "call_grammar",
    "checked_choice",
    "checked_tools",
    "offered_tools",
    "read_call",
]
