"""llguidance's own languages: Lark, and a JSON list of grammars. It checks their syntax itself."""

import json
import re

from guided import limits
from guided.errors import GrammarError

_DEFINITION = re.compile(r"^[ \t]*[!?]?[\w-]+(?:::_)?[ \t]*[:\[]", re.MULTILINE)


def literal(text: str) -> str:
    """`text` as a Lark string, which is a JSON string that may not hold DEL."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def check_rule_count(count: int) -> None:
    if count > limits.MAX_GRAMMAR_RULES:
        raise GrammarError(f"the grammar has {count:,} rules, and the limit is {limits.MAX_GRAMMAR_RULES:,}")


def compile_lark(text: str) -> str:
    if not text.strip():
        raise GrammarError("the Lark grammar is empty")
    if text.lstrip().startswith("{"):  # llguidance would read it as a list of grammars
        raise GrammarError("this is JSON, not Lark: use Grammar.json_schema or Grammar.llguidance")
    check_rule_count(len(_DEFINITION.findall(text)))
    return text


def compile_grammar_list(text: str) -> str:
    try:
        data = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise GrammarError(f"the list of grammars is not JSON: {error}") from None
    match data:
        case {"grammars": [_, *_] as grammars} if all(isinstance(grammar, dict) for grammar in grammars):
            texts = (str(grammar.get("lark_grammar")) for grammar in grammars)
            check_rule_count(sum(len(_DEFINITION.findall(text)) for text in texts))
            return text
    raise GrammarError('llguidance\'s format is an object whose "grammars" is a list of objects')
