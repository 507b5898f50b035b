"""llama.cpp's GBNF as Lark with exactly the same language."""

from guided.errors import GrammarError
from guided.grammar.gbnf.parser import parse_rules
from guided.grammar.gbnf.simplify import drop_dead_ends, with_loops
from guided.grammar.gbnf.terminals import choose_terminals
from guided.grammar.gbnf.writer import write_lark
from guided.grammar.lark import check_rule_count


def compile_gbnf(text: str) -> str:
    rules, references = parse_rules(text)
    if "root" not in rules:
        raise GrammarError("a GBNF grammar needs a rule named root")
    check_rule_count(len(rules))
    rules = {name: with_loops(name, body) for name, body in rules.items()}
    for reference in references:
        reference.parts = [rules[reference.name]]
    drop_dead_ends(rules["root"])
    choose_terminals(rules["root"])
    return write_lark(rules["root"])
