"""The guide for each language."""

from typing import Any

from guided.constraint.closing.guide import Guide
from guided.constraint.closing.hints import root_hints
from guided.constraint.closing.json_guide import JsonGuide
from guided.constraint.closing.json_position import JsonPosition
from guided.constraint.closing.text_guides import TextGuide, text_guide
from guided.grammar import Grammar


def guide_for(grammar: Grammar[Any] | None) -> Guide:
    if grammar is None:
        return TextGuide()
    if grammar.kind != "json_schema":
        return text_guide(grammar.kind, grammar.source)
    is_indented = grammar.options is not None and grammar.options.layout == "indented"
    return JsonGuide(JsonPosition(root_hints(grammar.source)), is_indented)
