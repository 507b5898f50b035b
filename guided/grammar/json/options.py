"""The choices that a schema leaves open."""

from dataclasses import dataclass
from typing import Literal, get_args

from guided.errors import GrammarError

Layout = Literal["compact", "spaced", "indented"]


@dataclass(frozen=True)
class JsonOptions:
    """How documents for a schema are spelled.

    `extra_keys` allows keys that an object with declared `properties` says nothing about. `any_order`
    takes keys in any order; without it, a key waits for the required keys declared before it.
    `layout` fixes the whitespace, which is otherwise the model's choice.
    `final_newline` ends the document with one.
    """

    extra_keys: bool = False
    any_order: bool = False
    layout: Layout | None = None
    final_newline: bool = False

    def __post_init__(self) -> None:
        for name in ("extra_keys", "any_order", "final_newline"):
            if not isinstance(getattr(self, name), bool):
                raise GrammarError(f"{name} must be true or false, not {getattr(self, name)!r}")
        if self.layout is not None and self.layout not in get_args(Layout):
            raise GrammarError(f"layout must be one of {', '.join(get_args(Layout))}, not {self.layout!r}")
