"""JSON Schema as a grammar for llguidance, with guards for what no grammar can say."""

from guided.grammar.json.compile import CompiledSchema, Guards, compile_schema
from guided.grammar.json.options import JsonOptions, Layout

__all__ = ["CompiledSchema", "Guards", "JsonOptions", "Layout", "compile_schema"]
