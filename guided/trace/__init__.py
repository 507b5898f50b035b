"""Recording a run, playing it again and drawing it."""

from guided.trace.steps import Candidate, Origin, Step

__all__ = ["Candidate", "Origin", "Step"]
