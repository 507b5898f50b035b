"""Turns the names of special tokens into tokens, except where users wrote them.

A template returns one string, in which its own text and users' data are mixed. So before rendering, a
mark goes into the data wherever a name could begin: after each "<", for most models. Marking only whole
names would not do, as templates join, trim and delete text. A marked name is not recognised, and the
marks are taken out again before the text is tokenised.
"""

import re
import secrets
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from guided.cache import cached_for

if TYPE_CHECKING:
    from guided.constraint import Vocabulary

# Digits pass unchanged through tojson, repr, upper and lower. They are random so that no data holds them.
MARK = str(10**19 + secrets.randbelow(9 * 10**19))

_OPENING = re.compile(r"[\w\s]*[^\w\s]?")


class SpecialText:
    """The names of one vocabulary's special tokens."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = [name for name in names if name]
        openings = _any_of({match[0] for name in self._names if (match := _OPENING.match(name))})
        self._opening = re.compile(openings)
        self._name = re.compile(f"(?=(?:{openings})(?!{MARK}))({_any_of(self._names)})")

    def mark(self, text: str) -> str:
        return self._opening.sub(rf"\g<0>{MARK}", text)

    def is_inside_of_name(self, text: str) -> bool:
        """Whether a template that writes `text` as a tag, between "<" and ">", would spell a name."""
        return text.partition(">")[0] in self._insides

    def split(self, text: str) -> list[str]:
        """Plain text, without marks, and names in turn. It begins and ends with plain text."""
        return [piece.replace(MARK, "") for piece in self._name.split(text)]

    @cached_property
    def _insides(self) -> set[str]:
        return {name[1:-1] for name in self._names if name[0] + name[-1] == "<>" and name[1:-1]}


def special_text(vocabulary: Vocabulary) -> SpecialText:
    return cached_for(vocabulary, SpecialText, lambda: SpecialText(vocabulary.special_tokens))


def encode_raw(vocabulary: Vocabulary, text: str) -> list[int]:
    """A whole prompt as its author wrote it: names become special tokens, and BOS leads once if it must."""
    pieces = special_text(vocabulary).split(text)
    tokens = list(vocabulary.encode_prompt(pieces[0])) if pieces[0] else []
    for name, plain in zip(pieces[1::2], pieces[2::2], strict=True):
        tokens.append(vocabulary.special_tokens[name])
        if plain:
            tokens += vocabulary.encode_prompt(plain)
    if vocabulary.adds_bos and vocabulary.bos is not None and tokens[:1] != [vocabulary.bos]:
        tokens.insert(0, vocabulary.bos)
    return tokens


def _any_of(texts: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(texts, key=len, reverse=True))) or "(?!)"
