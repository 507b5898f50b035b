"""llama.cpp's GBNF as Lark with exactly the same language."""

from collections.abc import Iterator

from guided.errors import GrammarError
from guided.grammar.gbnf.nodes import Literal, Node, Sequence, reachable
from guided.grammar.gbnf.parser import parse_rules
from guided.grammar.gbnf.shortest import shortest_texts
from guided.grammar.gbnf.simplify import drop_dead_ends, with_loops
from guided.grammar.gbnf.terminals import choose_terminals
from guided.grammar.gbnf.writer import write_lark
from guided.grammar.lark import check_rule_count

__all__ = ["compile_gbnf", "short_examples"]


def compile_gbnf(text: str) -> str:
    root = _read(text)
    choose_terminals(root)
    return write_lark(root)


def short_examples(text: str) -> Iterator[str]:
    """The shortest text of the grammar, then those of its pieces."""
    root = _read(text)
    texts = shortest_texts(root)
    pieces = (node for node in reachable(root) if node is root or isinstance(node, Sequence | Literal))
    return (texts[node] for node in pieces if node in texts)


def _read(text: str) -> Node:
    rules, references = parse_rules(text)
    if "root" not in rules:
        raise GrammarError("a GBNF grammar needs a rule named root")
    check_rule_count(len(rules))
    rules = {name: with_loops(name, body) for name, body in rules.items()}
    for reference in references:
        reference.parts = [rules[reference.name]]
    drop_dead_ends(rules["root"])
    return rules["root"]
