"""A reply of several sections: reasoning, then an answer or tool calls."""

from guided.engine.turn.outline import Outline
from guided.engine.turn.reasoning import ReasoningTags, reasoning_tags
from guided.engine.turn.sections import Fragment, Part, spell
from guided.engine.turn.turn import Turn

__all__ = ["Fragment", "Outline", "Part", "ReasoningTags", "Turn", "reasoning_tags", "spell"]
