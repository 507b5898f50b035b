"""An open object or array, and the forms of the schema that it can still take.

Frames never change. Each event gives a new frame, or None if the event breaks the schema.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from guided.constraint.guards.seen import NOTHING_SEEN, Seen
from guided.grammar.json.array_form import ArrayForm
from guided.grammar.json.forms import Form, Node
from guided.grammar.json.object_form import ObjectForm
from guided.schema.algebra.terms import PENDING
from guided.schema.algebra.values import Kind, Unfinished, identity

_PART = object()


class Entry(NamedTuple):
    """A finished item or member, linked to the one before."""

    previous: Entry | None
    key: str | None
    value: Any


class Frame(NamedTuple):
    """The outermost frame has no kind, and holds the document.

    A frame with no `forms` is blind: the grammar enforces all of its schema, and only keys are compared.
    `has_diverged` says that the grammar may be following a form that the guard has ruled out. Without
    `may_repeat`, the frame has no rivals.
    """

    parent: Frame | None = None
    kind: Kind | None = None
    forms: Sequence[Form] = ()
    keeps_values: bool = False
    has_diverged: bool = False
    may_repeat: bool = False
    depth: int = 0
    size: int = 0
    key: str | None = None
    seen: Seen = NOTHING_SEEN  # keys, or the identities of unique items and of their parts
    last: Entry | None = None

    @property
    def is_judged(self) -> bool:
        """Whether each event needs a verdict on the whole of the frame."""
        return self.has_diverged or any(form.is_guarded for form in self.forms)

    @property
    def is_unique(self) -> bool:
        return self.kind == "array" and any(isinstance(f, ArrayForm) and f.is_unique for f in self.forms)

    def content(self) -> Any:
        keys, values, entry = [], [], self.last
        while entry:
            entry, key, value = entry
            keys.append(key)
            values.append(value)
        return values[::-1] if self.kind == "array" else dict(zip(keys[::-1], values[::-1], strict=True))

    def value_forms(self, kind: Kind | None = None) -> list[Form]:
        """The forms, of one kind or of all, that the next item or the current member's value can take."""
        nodes = dict.fromkeys(node for form in self.forms for node in form.nodes_at(self._position))
        return [form for node in nodes for form in node.forms if kind in (None, form.case.shape.kind)]

    def rivals(self) -> list[Any]:
        """The values that this one must not equal, so far does, and may find no way around."""
        if not (self.may_repeat and self.parent) or self._has_room:
            return []
        # Python's equality also takes true for 1. That only adds rivals, which the scout sees through.
        content, rivals = self.content(), self.parent.value_rivals()
        if self.kind == "array":
            return [rival for rival in rivals if type(rival) is list and rival[: self.size] == content]
        members = content.items()
        rivals = [rival for rival in rivals if type(rival) is dict and members <= rival.items()]
        return rivals if self.key is None else [rival for rival in rivals if self.key in rival]

    @property
    def _has_room(self) -> bool:
        """Whether a member is still to come that has far more values than can have been taken."""
        return not self.is_judged and all(
            isinstance(form, ObjectForm) and any(key not in self.seen for key in form.vast_keys())
            for form in self.forms
        )

    def value_rivals(self) -> list[Any]:
        """The values that could make this frame or one around it a repeat, if the next value were one."""
        if self.kind == "object":
            return [rival[self.key] for rival in self.rivals()]
        inherited = [rival[self.size] for rival in self.rivals() if len(rival) > self.size]
        return inherited + self.content() if self.is_unique else inherited

    @property
    def _position(self) -> str | int:
        return self.size if self.key is None else self.key

    def with_key(self, key: str) -> Frame | None:
        if key in self.seen:
            return None
        frame = self._replace(key=key, seen=self.seen.plus(key))
        if not self.forms:
            return frame
        if len(self.forms) > 1 or self.has_diverged:
            forms = [form for form in self.forms if form.nodes_at(key)]
            return frame._replace(forms=forms).expecting(PENDING) if forms else None
        return frame.expecting(PENDING)

    def with_comma(self) -> Frame | None:
        if self.kind == "array":
            return self.expecting(PENDING)
        if not self.is_judged:
            return self
        return self._narrowed(lambda form: isinstance(form, ObjectForm) and form.shape.max_keys != self.size)

    def expecting(self, value: Unfinished) -> Frame | None:
        """The frame once it is certain to get `value`."""
        return self._judged(Entry(self.last, self.key, value)) if self.kind and self.is_judged else self

    def opened(self, kind: Kind) -> Frame | None:
        """The frame of an object or array that is the next value."""
        if not self.forms:
            return Frame(self, kind, keeps_values=self.keeps_values, depth=self.depth + 1)
        parent = self.expecting(Unfinished(kind, [] if kind == "array" else {}))
        if parent is None or not (forms := parent.value_forms(kind)):
            return None
        may_repeat = parent.may_repeat or (parent.size > 0 and parent.is_unique)
        keeps_values = parent.keeps_values or len(forms) > 1 or forms[0].needs_values
        if not (may_repeat or parent.has_diverged or any(form.is_watched for form in forms)):
            forms, keeps_values = [], parent.keeps_values
        return Frame(parent, kind, forms, keeps_values, parent.has_diverged, may_repeat, self.depth + 1)

    def with_value(self, value: Any) -> Frame | None:
        """`value` is None unless the frame keeps values."""
        if not self.keeps_values:
            return self._replace(size=self.size + 1) if self.forms else self
        frame = self._matching(value) if len(self.forms) > 1 or self.has_diverged else self
        if frame and frame.is_unique:
            frame = frame._with_unique(value)
        if frame is None:
            return None
        may_repeat = self.may_repeat and self._repeats_with(value)
        frame = frame._replace(
            size=self.size + 1, last=Entry(self.last, self.key, value), may_repeat=may_repeat
        )
        return frame._judged(frame.last) if frame.kind and frame.is_judged else frame

    def closed(self) -> Frame | None:
        """The frame around this one, once this one has ended."""
        assert self.parent is not None
        is_in_doubt = len(self.forms) > 1 or self.is_judged or any(form.hides_counts for form in self.forms)
        value = self.content() if is_in_doubt or self.parent.keeps_values else None
        if is_in_doubt and not any(form.case.verdict(value) for form in self.forms):
            return None
        return self.parent.with_value(value)

    def _matching(self, value: Any) -> Frame | None:
        position = self._position
        fitting = [
            form for form in self.forms if any(node.term.verdict(value) for node in form.nodes_at(position))
        ]
        dropped = (node for form in self.forms if form not in fitting for node in form.nodes_at(position))
        has_diverged = self.has_diverged or any(node.is_watched for node in dropped)
        return self._replace(forms=fitting, has_diverged=has_diverged) if fitting else None

    def _with_unique(self, value: Any) -> Frame | None:
        if (item := identity(value)) in self.seen:
            return self._narrowed(lambda form: not (isinstance(form, ArrayForm) and form.is_unique))
        parts = [(_PART, position, identity(part)) for position, part in _parts(value)]
        return self._replace(seen=self.seen.plus(item, *parts))

    def _repeats_with(self, value: Any) -> bool:
        """False once a member or an item is one that no earlier item of the unique array had there."""
        assert self.parent is not None
        return self.parent.may_repeat or (_PART, self._position, identity(value)) in self.parent.seen

    def _judged(self, last: Entry | None) -> Frame | None:
        content = self._replace(last=last).content()
        return self._narrowed(lambda form: form.case.verdict(form.unfinished(content, self.key)) is not False)

    def _narrowed(self, is_kept: Callable[[Form], bool]) -> Frame | None:
        """Drop forms for a cause that the grammar does not know."""
        forms = list(filter(is_kept, self.forms))
        if len(forms) == len(self.forms):
            return self
        return self._replace(forms=forms, has_diverged=True) if forms else None


def _parts(value: Any) -> Iterable[tuple[str | int, Any]]:
    return value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()


class _Document(Form):
    """The form of the outermost frame."""

    __slots__ = ("_root",)

    def __init__(self, root: Node) -> None:
        super().__init__(root.forms[0].case._replace(checks=()))
        self._root = root

    def nodes_at(self, position: str | int) -> Sequence[Node]:
        return (self._root,)


def document_frame(root: Node | None) -> Frame:
    return Frame(forms=() if root is None else (_Document(root),))
