"""`Grammar`, and its translation from each source language into text for llguidance."""

from guided.grammar.grammar import Grammar

__all__ = ["Grammar"]
