"""From a schema's text to a grammar and its guards."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from guided.cache import bounded_cache
from guided.errors import GrammarError
from guided.grammar.json.forms import Node
from guided.grammar.json.lark import write_lark
from guided.grammar.json.object_form import ObjectForm
from guided.grammar.json.options import JsonOptions
from guided.grammar.json.plan import Plan
from guided.grammar.json.unsatisfiable import why_unsatisfiable
from guided.schema.algebra.reading import Reader
from guided.schema.source import parse_schema


@dataclass(frozen=True, eq=False)
class Guards:
    """What the guard needs of a schema. With no `root`, it only keeps keys from repeating."""

    source: str
    options: JsonOptions
    lark: str
    root: Node | None

    def __reduce__(self) -> tuple[Any, ...]:
        return _guards_of, (self.source, self.options)


@dataclass(frozen=True)
class CompiledSchema:
    """`guards` is None where the grammar says it all."""

    lark: str
    guards: Guards | None


@bounded_cache(max_size=4_000_000)
def compile_schema(source: str, options: JsonOptions) -> CompiledSchema:
    _, plan = plan_schema(source, options)
    lark = write_lark(plan.root, options)
    if plan.root.is_watched:
        return CompiledSchema(lark, Guards(source, options, lark, plan.root))
    forms = (form for node in plan.nodes for form in node.forms)
    if any(isinstance(form, ObjectForm) and form.can_repeat_keys for form in forms):
        return CompiledSchema(lark, Guards(source, options, lark, None))
    return CompiledSchema(lark, None)


def plan_schema(source: str, options: JsonOptions) -> tuple[Reader, Plan]:
    """Raises GrammarError for a schema that is malformed, past a limit, or matched by no value."""
    with _bounded_stack():
        reader = Reader(parse_schema(source), has_dynamic_anchors="Anchor" in source)
        plan = Plan(reader.term, options)
        if not plan.root.is_live and not options.extra_keys:
            plan = Plan(reader.term, replace(options, extra_keys=True))
    if not plan.root.is_live:
        raise why_unsatisfiable(plan.root)
    return reader, plan


def _guards_of(source: str, options: JsonOptions) -> Guards | None:
    return compile_schema(source, options).guards


@contextmanager
def _bounded_stack() -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise GrammarError("the schema is nested too deeply to be rewritten") from None
