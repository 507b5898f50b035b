"""What every grammar that ends up as Lark has in common."""

import json

from guided import limits
from guided.errors import GrammarError


def literal(text: str) -> str:
    """`text` as a Lark string, which is a JSON string that may not hold DEL."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def check_rule_count(count: int) -> None:
    if count > limits.MAX_GRAMMAR_RULES:
        raise GrammarError(f"the grammar has {count:,} rules, and the limit is {limits.MAX_GRAMMAR_RULES:,}")
