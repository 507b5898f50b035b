"""ECMA-262 regular expressions. The validator and the mask read them through one parser, so they agree."""

from guided.schema.patterns.matching import pattern_matches, pattern_time
from guided.schema.patterns.parser import parse_pattern

__all__ = ["parse_pattern", "pattern_matches", "pattern_time"]
