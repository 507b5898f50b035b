"""Showing text that a model or a user wrote."""


def printable(text: str, keep: str = "") -> str:
    """`text` with an escape for each character that is invisible or could drive a terminal."""
    if text.isprintable():
        return text
    return "".join(
        character if character.isprintable() or character in keep else repr(character)[1:-1]
        for character in text
    )
