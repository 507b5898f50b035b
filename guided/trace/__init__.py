"""Recording a run, playing it again and drawing it."""

from guided.trace.overrides import Override
from guided.trace.reading import is_trace
from guided.trace.steps import Candidate, Origin, Step
from guided.trace.trace import Trace
from guided.trace.writing import check_writable

ALTERNATIVES = 5
"""How many of the likeliest tokens a traced run records at each choice."""

__all__ = ["ALTERNATIVES", "Candidate", "Origin", "Override", "Step", "Trace", "check_writable", "is_trace"]
