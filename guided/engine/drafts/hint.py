"""What a source of guesses offers."""

from typing import NamedTuple


class Hint(NamedTuple):
    """Bytes that may come next; the guess is their first token. `signs` are what speaks for or against it."""

    text: bytes
    signs: tuple[str, ...]
    is_whole: bool = False
    """Whether it counts only if the grammar takes all of the text."""
    shared: int = 0
    """How many first bytes another hint accounts for. This one counts only if its token is longer."""
