"""Requests in, results out: the one decode loop and the `Model` around it."""

from guided.engine.model import Model, load
from guided.engine.request import Infill, Request
from guided.engine.result import Output, Result
from guided.engine.steps import Candidate, Step, Usage
from guided.engine.stream import Stream

__all__ = ["Candidate", "Infill", "Model", "Output", "Request", "Result", "Step", "Stream", "Usage", "load"]
