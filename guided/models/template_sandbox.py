"""The Jinja dialect of chat templates, in a sandbox: a template is code from whoever made the model file."""

import json
from collections.abc import Callable
from datetime import datetime
from typing import Any, NoReturn

from jinja2 import Template, TemplateError, nodes
from jinja2.ext import Extension, loopcontrols
from jinja2.parser import Parser
from jinja2.runtime import Context
from jinja2.sandbox import SandboxedEnvironment
from jinja2.visitor import NodeTransformer

from guided.models.special_text import MARK

_SEARCHES = frozenset(
    {"startswith", "endswith", "split", "rsplit", "partition", "rpartition", "replace"}
    | {"find", "rfind", "index", "rindex", "count", "removeprefix", "removesuffix"}
)


class TemplateSandbox(SandboxedEnvironment):
    """Also lets a template search marked data, as in `content.split("</think>")`, by marking the needle."""

    def __init__(self, mark: Callable[[str], str]) -> None:
        super().__init__(trim_blocks=True, lstrip_blocks=True, extensions=[loopcontrols, _GenerationTag])
        self._mark = mark
        self.globals |= {"raise_exception": _raise_exception, "strftime_now": _strftime_now}
        # Jinja's own `tojson` and `safe` would escape HTML.
        self.filters |= {"tojson": _tojson, "safe": str, "from_json": _from_json}
        self.filters |= {"replace": self._replace, "_needle_for": self._needle_for}

    def load(self, source: str) -> tuple[Template, frozenset[str]]:
        """The compiled template, and the strings and attribute names that it mentions."""
        tree = self.parse(source)
        words = {node.value for node in tree.find_all(nodes.Const) if isinstance(node.value, str)}
        words |= {node.attr for node in tree.find_all(nodes.Getattr)}
        return self.from_string(_MarkNeedles().visit(tree).set_environment(self)), frozenset(words)

    def call(self, context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        if args and getattr(function, "__name__", None) in _SEARCHES:
            args = (self._needle_for(args[0], getattr(function, "__self__", None)), *args[1:])
        return super().call(context, function, *args, **kwargs)

    def _needle_for(self, needle: Any, haystack: Any) -> Any:
        if not isinstance(haystack, str) or MARK not in haystack:
            return needle
        if isinstance(needle, tuple):
            return tuple(self._needle_for(one, haystack) for one in needle)
        if isinstance(needle, str) and (marked := self._mark(needle)) in haystack:
            return marked
        return needle

    def _replace(self, text: Any, old: Any, new: Any, count: int | None = None) -> str:
        text = str(text)
        return str(text.replace(self._needle_for(str(old), text), str(new), -1 if count is None else count))


class _MarkNeedles(NodeTransformer):
    """Rewrites `a in b` as `a | _needle_for(b) in b`: the sandbox has no hook for that operator."""

    def visit_Compare(self, node: nodes.Compare) -> nodes.Compare:
        self.generic_visit(node)
        if node.ops[0].op in ("in", "notin"):
            node.expr = nodes.Filter(
                node.expr, "_needle_for", [node.ops[0].expr], [], None, None, lineno=node.lineno
            )
        return node


class _GenerationTag(Extension):
    """`{% generation %}` shows trainers where the answers are. For a prompt only its body matters."""

    tags = {"generation"}  # noqa: RUF012 (the base class declares it so)

    def parse(self, parser: Parser) -> list[nodes.Node]:
        next(parser.stream)
        return parser.parse_statements(("name:endgeneration",), drop_needle=True)


def _raise_exception(message: str) -> NoReturn:
    raise TemplateError(message)


def _strftime_now(layout: str) -> str:
    return datetime.now().strftime(layout)


def _tojson(
    value: Any,
    ensure_ascii: bool = False,
    indent: Any = None,
    separators: Any = None,
    sort_keys: bool = False,
) -> str:
    return json.dumps(
        value, ensure_ascii=ensure_ascii, indent=indent, separators=separators, sort_keys=sort_keys
    )


def _from_json(value: Any) -> Any:
    return json.loads(value) if isinstance(value, str) else value
