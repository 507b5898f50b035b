"""A regular expression that the whole text must match."""

import re

from guided.errors import GrammarError

_PART = re.compile(r"\\.?|[/\n\r]", re.DOTALL)

# In llguidance these classes take all of Unicode; in a schema's pattern they are ASCII. The rest would
# end a Lark regex.
_REWRITES = {
    r"\d": "[0-9]",
    r"\D": "[^0-9]",
    r"\w": "[0-9A-Za-z_]",
    r"\W": "[^0-9A-Za-z_]",
    "/": r"\/",
    "\n": r"\n",
    "\r": r"\r",
    "\\\n": r"\n",
    "\\\r": r"\r",
}


def compile_regex(pattern: str) -> str:
    return f"start: /{_PART.sub(_rewrite, pattern)}/" if pattern else 'start: ""'


def _rewrite(part: re.Match[str]) -> str:
    if part[0] == "\\":
        raise GrammarError("the regex ends in a lone backslash")
    return _REWRITES.get(part[0], part[0])
