"""What a replay found, and how to say it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from guided.constraint.mask import Mask
from guided.constraint.vocabulary import Vocabulary
from guided.errors import GuidedError, InvalidResultError
from guided.files.printable import printable
from guided.grammar import Grammar

Kind = Literal["ok", "outside_grammar", "incomplete", "non_canonical", "other_spelling"]

_SUMMARIES = {
    "outside_grammar": "outside the grammar",
    "incomplete": "outside the grammar (the text ends too early)",
    "non_canonical": "a legal but non-canonical tokenisation (generation splits this text otherwise)",
    "other_spelling": "valid JSON, but generation would spell it otherwise",
}
_LOOSER_OPTIONS = (
    ("key order", {"any_order": True}),
    ("undeclared keys", {"extra_keys": True}),
    ("key order and undeclared keys", {"any_order": True, "extra_keys": True}),
)
_SHOWN_TOKENS = 12
_SHOWN_CHARACTERS = 60


@dataclass(frozen=True)
class Failure:
    """Where a sample left the grammar: at its `index`-th token, counted from 0, and byte `offset`."""

    index: int
    token: int | None
    """None at the end of the sample, and for a byte that has no token."""
    offset: int
    allowed: Mask | None
    """None at a dead end."""
    kind: Kind = "outside_grammar"
    """As far as the masks can tell; `Replay.kind` also asks the validator."""


@dataclass(frozen=True, repr=False)
class Replay:
    """The outcome of `replay`. It is true when it is `ok`, and prints as its `message`."""

    vocabulary: Vocabulary
    grammar: Grammar[Any] | None
    data: bytes
    tokens: list[int] = field(compare=False)
    """The tokens that were committed."""
    failure: Failure | None = None

    @property
    def ok(self) -> bool:
        return self.failure is None

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        return self.message

    def __repr__(self) -> str:
        return f"<Replay: {self.message.splitlines()[0]}>"

    @property
    def index(self) -> int | None:
        """How many tokens come before the one that failed."""
        return self.failure.index if self.failure else None

    @property
    def token(self) -> int | None:
        return self.failure.token if self.failure else None

    @property
    def line(self) -> int | None:
        return self._before.count("\n") + 1 if self.failure else None

    @property
    def column(self) -> int | None:
        """In characters, from 1."""
        return len(self._before.rpartition("\n")[2]) + 1 if self.failure else None

    @property
    def allowed(self) -> list[int]:
        """The tokens that could have come in place of the one that failed."""
        return self.failure.allowed.tokens().tolist() if self.failure and self.failure.allowed else []

    @cached_property
    def kind(self) -> Kind:
        if self.failure is None:
            return "ok"
        if self.failure.kind == "outside_grammar" and self._is_valid_json():
            return "other_spelling"
        return self.failure.kind

    @cached_property
    def message(self) -> str:
        if self.failure is None:
            return "OK"
        place = f"at line {self.line}, column {self.column}"
        lines = [
            f"{_SUMMARIES[self.kind]}: token {self.index} ({self._found(self.failure)}) {place}",
            *self._excerpt(),
            f"allowed: {self._allowed_text()}",
        ]
        if self.kind == "other_spelling":
            lines.append(f"cause: {self._spelling_cause(self.failure.offset)}")
        return "\n".join(lines)

    @cached_property
    def _before(self) -> str:
        """The whole characters before the failure."""
        return self.data[: self.failure.offset if self.failure else None].decode(errors="ignore")

    def _found(self, failure: Failure) -> str:
        if failure.token is not None:
            return f"{self.vocabulary.show([failure.token])}, id {failure.token}"
        byte = self.data[failure.offset : failure.offset + 1]
        return repr(byte) if byte and failure.kind != "incomplete" else "the end"

    def _excerpt(self) -> list[str]:
        before = printable(self._before.rpartition("\n")[2][-_SHOWN_CHARACTERS:])
        after = self.data[len(self._before.encode()) :].decode(errors="replace").partition("\n")[0]
        return [f"  {before}{printable(after[: _SHOWN_CHARACTERS // 2])}", f"  {' ' * len(before)}^"]

    def _allowed_text(self) -> str:
        allowed = self.allowed
        if not allowed:
            return "nothing (no valid text begins like this)"
        if len(allowed) > _SHOWN_TOKENS:
            # Short, visible tokens say most about what the grammar wants.
            pieces = self.vocabulary.token_bytes
            allowed.sort(key=lambda token: (pieces[token].isspace(), len(pieces[token])))
        more = len(allowed) - _SHOWN_TOKENS
        return self.vocabulary.show(allowed[:_SHOWN_TOKENS]) + (f" and {more} more" if more > 0 else "")

    def _is_valid_json(self) -> bool:
        if self.grammar is None or self.grammar.kind != "json_schema":
            return False
        try:
            self.grammar.parse(self.data.decode())
        except InvalidResultError, ValueError:
            return False
        return True

    def _spelling_cause(self, offset: int) -> str:
        from guided.constraint.replaying import replay

        assert self.grammar is not None
        for cause, looser in _LOOSER_OPTIONS:
            options = {**self.grammar.to_dict().get("options", {}), **looser}
            try:
                grammar = Grammar.json_schema(self.grammar.source, **options)
                if replay(Vocabulary.of_bytes(), grammar, self.data):
                    keywords = ", ".join(f"{name}=True" for name in looser)
                    flags = " ".join("--" + name.replace("_", "-") for name in looser)
                    return f"{cause}; it replays with {keywords} ({flags})"
            except GuidedError:
                continue
        near = self.data[max(0, offset - len("\\u000")) : offset + 1]
        if b"\\" in near:
            return "escapes that generation does not write"
        if near[-1:].isspace():
            return "whitespace that the layout does not allow"
        return "the form of a number or of another value"
