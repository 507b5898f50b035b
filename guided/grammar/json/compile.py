"""From a schema's text to a grammar and its guards."""

from dataclasses import dataclass
from typing import Any

from guided.cache import bounded_cache
from guided.grammar.json.options import JsonOptions


@dataclass(frozen=True)
class CompiledSchema:
    lark: str
    guards: Any


@bounded_cache()
def compile_schema(source: str, options: JsonOptions) -> CompiledSchema:
    return CompiledSchema(f"start: %json {source}", None)
