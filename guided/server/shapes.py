"""The part of a request that has to be compiled."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from guided.engine import Model, Request, Stream
from guided.engine.request import Prompt
from guided.server.grammars import GrammarField


@dataclass(frozen=True)
class Shape:
    """A grammar and tools as plain data, which is safe to hold before a trial has passed it."""

    grammar: GrammarField | None
    tool_options: dict[str, Any] = field(default_factory=dict)
    close: bool = False

    @property
    def params(self) -> list[str]:
        """The body's fields that it came from; none for free text."""
        return ([self.grammar.param] if self.grammar else []) + (["tools"] if self.tool_options else [])

    @property
    def spellings(self) -> dict[str, str]:
        return {"grammar": self.params[0]} if self.params else {}

    @cached_property
    def digest(self) -> bytes:
        parts = [self.grammar and vars(self.grammar), self.tool_options, self.close]
        return hashlib.sha256(json.dumps(parts).encode()).digest()

    def parts(self) -> Iterator[Shape]:
        """The grammar alone and the tools alone, so that nothing waits for the model to choose it."""
        if self.grammar:
            yield replace(self, tool_options={})
        if self.tool_options:
            must_call = {"tool_choice": "required"} if self.tool_options["tool_choice"] == "auto" else {}
            yield replace(self, grammar=None, tool_options=self.tool_options | must_call)

    def start(self, model: Model, prompt: Prompt, options: dict[str, Any]) -> Stream[Any]:
        grammar = self.grammar.build() if self.grammar else None
        return model.stream(Request(prompt, grammar, close=self.close, **self.tool_options, **options))
