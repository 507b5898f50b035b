from guided.engine.usage import Usage
from guided.trace import Candidate, Origin, Step

__all__ = ["Candidate", "Origin", "Step", "Usage"]
