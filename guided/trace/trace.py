"""`Trace`: one run, as a value that needs neither the model nor its vocabulary."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from guided.constraint import Replay, Vocabulary
from guided.grammar import Grammar
from guided.trace.overrides import Override, overrides_by_field
from guided.trace.steps import Step

_TOKEN_NAME = re.compile(r"<[^<>\s]+>")  # as Lark writes one


class VocabularyRecord(NamedTuple):
    """Enough of a vocabulary to recognise it, and to stand in for it."""

    fingerprint: str
    size: int
    ends: list[int]
    names: dict[int, str]
    """The special tokens and markers that the run or its grammar uses."""


@dataclass(frozen=True)
class Trace:
    vocabulary: VocabularyRecord
    grammar: dict[str, Any] | None = field(repr=False)
    """What `Grammar.from_dict` takes. It is compiled only for a replay."""
    steps: list[Step] = field(repr=False)
    finish_reason: str
    prompt: Any = None
    options: Mapping[str, Any] = field(default_factory=dict)
    model: str | None = None
    usage: Mapping[str, Any] = field(default_factory=dict)
    error: str | None = None
    grammar_steps: tuple[int, int] | None = None
    """The start and end of the steps that the grammar governs, if other text lies around them."""

    @staticmethod
    def of_run(
        vocabulary: Vocabulary,
        grammar: Grammar[Any] | None,
        steps: Sequence[Step],
        finish_reason: str,
        **details: Any,
    ) -> Trace:
        """`details` are the remaining fields: prompt, options, model and so on."""
        source = grammar.compiled if grammar and grammar.kind != "json_schema" else ""
        special = vocabulary.special_tokens
        used = {special[name] for name in _TOKEN_NAME.findall(source) if name in special}
        used.update(step.token for step in steps if not vocabulary.is_ordinary(step.token))
        ends = [vocabulary.eos, *sorted(vocabulary.eos_tokens - {vocabulary.eos})]
        names = {token: vocabulary.name(token) for token in sorted(used.union(ends))}
        record = VocabularyRecord(vocabulary.fingerprint, len(vocabulary), ends, names)
        saved = None if grammar is None else grammar.to_dict()
        return Trace(record, saved, list(steps), finish_reason, **details)

    @staticmethod
    def read(path: str | os.PathLike[str]) -> Trace:
        from guided.trace.reading import read_trace

        return read_trace(path)

    def write(self, path: str | os.PathLike[str]) -> None:
        from guided.trace.writing import write_trace

        write_trace(self, path)

    @property
    def text(self) -> str:
        return b"".join(step.data for step in self.steps).decode(errors="replace")

    @property
    def schema_options(self) -> dict[str, Any]:
        """The options that the run's schema had. An edited schema inherits them."""
        return (self.grammar or {}).get("options") or {}

    @property
    def governed(self) -> range:
        """The indexes of the steps that the grammar governs."""
        return range(*self.grammar_steps or (0, len(self.steps)))

    @cached_property
    def overrides(self) -> list[Override]:
        """The fields where the grammar overrode the model, most first."""
        is_json = (self.grammar or {}).get("kind") == "json_schema"
        return overrides_by_field([self.steps[at] for at in self.governed], self.governed.start, is_json)

    def replay(self, grammar: Any = None, vocabulary: Vocabulary | None = None) -> Replay:
        """Play the tokens again, with no weights, through the recorded grammar or another.

        Without a `vocabulary`, one made of the recorded tokens stands in.
        """
        from guided.trace.playing import replay_trace

        return replay_trace(self, grammar, vocabulary)

    def to_terminal(self, *, color: bool = True, each_token: bool = False) -> str:
        from guided.trace.terminal import draw

        return draw(self, color, each_token)

    def to_html(self) -> str:
        """A whole page, with no script and nothing to fetch."""
        from guided.trace.page import draw_page

        return draw_page(self)

    def to_html_fragment(self) -> str:
        """The same drawing, to go inside another page."""
        from guided.trace.page import draw_fragment

        return draw_fragment(self)

    _repr_html_ = to_html_fragment
