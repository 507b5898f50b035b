"""From a text in any language but JSON Schema to a grammar for llguidance."""

from collections.abc import Callable

from guided import limits
from guided.cache import bounded_cache
from guided.errors import GrammarError
from guided.grammar.choice import compile_choice
from guided.grammar.gbnf import compile_gbnf
from guided.grammar.lark_sources import compile_grammar_list, compile_lark
from guided.grammar.regex import compile_regex

_COMPILERS: dict[str, Callable[[str], str]] = {
    "regex": compile_regex,
    "choice": compile_choice,
    "lark": compile_lark,
    "gbnf": compile_gbnf,
    "llguidance": compile_grammar_list,
}


@bounded_cache()
def compile_source(kind: str, source: str) -> str:
    try:
        size = len(source.encode())
    except UnicodeEncodeError as error:
        raise GrammarError(f"the {kind} holds a lone surrogate at character {error.start}") from None
    limit = limits.MAX_CHOICE_BYTES if kind == "choice" else limits.MAX_GRAMMAR_BYTES
    if size > limit:
        raise GrammarError(f"the {kind} has {size:,} bytes, and the limit is {limit:,}")
    return _COMPILERS[kind](source)
