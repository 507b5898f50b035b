"""Finishing a text validly within a number of tokens."""

from guided.constraint.closing.budget import Budget

__all__ = ["Budget"]
