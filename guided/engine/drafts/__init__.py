"""Guessing the next tokens without a second model, and deciding how many guesses pay."""

from guided.engine.drafts.costs import CostModel
from guided.engine.drafts.drafter import Drafter, Drafting, Guess
from guided.engine.drafts.payback import Payback

__all__ = ["CostModel", "Drafter", "Drafting", "Guess", "Payback"]
