"""Requests in, results out: the one decode loop and the `Model` around it."""

from guided.engine.model import Model, load
from guided.engine.request import Infill, Request
from guided.engine.result import Output, Result
from guided.engine.stream import Stream
from guided.engine.tools import ToolCall
from guided.engine.usage import Usage
from guided.trace import Candidate, Step

__all__ = [
    "Candidate",
    "Infill",
    "Model",
    "Output",
    "Request",
    "Result",
    "Step",
    "Stream",
    "ToolCall",
    "Usage",
    "load",
]
