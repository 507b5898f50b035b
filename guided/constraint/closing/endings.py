"""An ending is bytes, in which a token that no text can stand for is written by its id."""

import re
from typing import Any

from guided.constraint.vocabulary import Vocabulary
from guided.errors import VocabularyError
from guided.grammar import Grammar

MARK = b"\xff"  # UTF-8 never holds it
_TOKEN = re.compile(rb"\xff(\d+);")
_TOKEN_NAME = re.compile(r"<[^<>\s]+>")


def token_names(grammar: Grammar[Any] | None) -> list[str]:
    """What may be the grammar's names and ranges of tokens, which it asks for rather than for text."""
    if grammar is None or grammar.kind not in ("lark", "gbnf", "llguidance"):
        return []
    return sorted(set(_TOKEN_NAME.findall(grammar.compiled)))


def written(token: int) -> bytes:
    return b"\xff%d;" % token


def parts_of(ending: bytes) -> list[bytes | int]:
    return [int(part) if index % 2 else part for index, part in enumerate(_TOKEN.split(ending))]


def text_of(vocabulary: Vocabulary, ending: bytes) -> bytes:
    return _TOKEN.sub(lambda mark: vocabulary.token_bytes[int(mark[1])], ending)


def after_first_token(ending: bytes, piece: bytes) -> bytes:
    """The rest of an ending whose first token has the bytes `piece`."""
    mark = _TOKEN.match(ending)
    return ending[mark.end() if mark else len(piece) :]


def tokens_of(vocabulary: Vocabulary, ending: bytes) -> list[int] | None:
    """None if the vocabulary cannot spell it."""
    tokens = []
    try:
        for part in parts_of(ending):
            tokens += [part] if isinstance(part, int) else vocabulary.encode(part)
    except VocabularyError:
        return None
    return tokens
