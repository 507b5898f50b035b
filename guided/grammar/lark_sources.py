"""llguidance's own languages: Lark, and a JSON list of grammars. It checks their syntax itself."""

import json

from guided.errors import GrammarError
from guided.grammar.lark import check_rule_count
from guided.grammar.lark_outline import Outline


def compile_lark(text: str) -> str:
    if not text.strip():
        raise GrammarError("the Lark grammar is empty")
    if text.lstrip().startswith("{"):  # llguidance would read it as a list of grammars
        raise GrammarError("this is JSON, not Lark: use Grammar.json_schema or Grammar.llguidance")
    _check_limits([text])
    return text


def compile_grammar_list(text: str) -> str:
    _check_limits(lark_texts(text))
    return text


def lark_texts(grammar_list: str) -> list[str]:
    try:
        data = json.loads(grammar_list)
    except (ValueError, RecursionError) as error:
        raise GrammarError(f"the list of grammars is not JSON: {error}") from None
    match data:
        case {"grammars": [_, *_] as grammars} if all(isinstance(grammar, dict) for grammar in grammars):
            return [str(grammar["lark_grammar"]) for grammar in grammars if "lark_grammar" in grammar]
    raise GrammarError('llguidance\'s format is an object whose "grammars" is a list of objects')


def _check_limits(texts: list[str]) -> None:
    outlines = list(map(Outline, texts))
    check_rule_count(sum(len(outline.rules) for outline in outlines))
    for outline in outlines:
        outline.check_lengths()
