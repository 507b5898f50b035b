"""From a conversation to prompt tokens, through the model's own chat template."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple

from guided.errors import ModelError, RequestError
from guided.models.messages import ROLES, Arguments, Message, fold_system_messages, normalize_messages
from guided.models.special_text import MARK, encode_raw, special_text

if TYPE_CHECKING:
    from jinja2 import Template

    from guided.constraint import Vocabulary

_PROBE = "guided probe"


class _Dialect(NamedTuple):
    needs_parts: bool = False
    """Content as a list of parts, not as a string."""
    needs_tools: bool = False
    """A list of tools, if only an empty one."""
    needs_reasoning: bool = False
    """The reasoning behind each earlier answer, if only an empty one."""


class ChatTemplate:
    """The vocabulary's template, or `source`. It is compiled on first use and can be shared by threads."""

    def __init__(self, vocabulary: Vocabulary, source: str | None = None) -> None:
        self.vocabulary = vocabulary
        self.source = vocabulary.chat_template if source is None else source

    def encode(self, messages: Sequence[Mapping[str, Any]], /, **variables: Any) -> list[int]:
        """The prompt for the next answer. Only the template's own text can become special tokens."""
        return encode_raw(self.vocabulary, self._render(messages, variables, self._mark))

    def render(self, messages: Sequence[Mapping[str, Any]], /, **variables: Any) -> str:
        """The same prompt as text. `variables` are the template's, such as `tools` or `enable_thinking`."""
        return self._render(messages, variables, str)

    def _render(self, given: object, variables: dict[str, Any], protect: Callable[[str], str]) -> str:
        messages = normalize_messages(given)
        if "developer" not in self._compiled[1]:
            messages = [m | {"role": "system"} if m["role"] == "developer" else m for m in messages]
        if any(message["role"] == "system" for message in messages) and not self._has_system_role:
            messages = fold_system_messages(messages)
        try:
            text = self._run(self._dialect, messages, variables, protect)
            text.encode()
        except UnicodeEncodeError as error:
            raise RequestError("the messages are not valid Unicode text", field="messages") from error
        except Exception as error:  # a template can raise anything
            reason = str(error).replace(MARK, "")
            raise RequestError(f"the chat template refuses the messages: {reason}", "messages") from error
        return text

    def _run(
        self,
        dialect: _Dialect,
        messages: list[Message],
        variables: dict[str, Any],
        protect: Callable[[str], str],
    ) -> str:
        if dialect.needs_reasoning:
            messages = [{"reasoning_content": ""} | m if m["role"] == "assistant" else m for m in messages]
        given = variables | {"messages": _as_parts(messages) if dialect.needs_parts else messages}
        if dialect.needs_tools and given.get("tools") is None:
            given["tools"] = []
        copies = {name: _copy(value, protect) for name, value in given.items()}
        return self._compiled[0].render(self._defaults | copies)

    def _mark(self, text: str) -> str:
        names = special_text(self.vocabulary)
        # The words that the template compares or looks up must reach it as they are.
        if names.is_inside_of_name(text) and text not in self._compiled[1] and text not in ROLES:
            return names.mark(text[0]) + MARK + names.mark(text[1:])
        return names.mark(text)

    @cached_property
    def _compiled(self) -> tuple[Template, frozenset[str]]:
        if not self.source:
            raise RequestError(
                "this model has no chat template: use raw=True (--raw) to continue plain text", field="raw"
            )
        from jinja2 import TemplateError

        from guided.models.template_sandbox import TemplateSandbox

        try:
            return TemplateSandbox(special_text(self.vocabulary).mark).load(self.source)
        except (TemplateError, SyntaxError, RecursionError) as error:
            raise ModelError(
                f"the model's chat template cannot be compiled ({error}); raw=True (--raw) does without it"
            ) from error

    @cached_property
    def _defaults(self) -> dict[str, Any]:
        """What transformers gives every template."""
        names = {token: name for name, token in self.vocabulary.special_tokens.items()}
        bos = self.vocabulary.bos
        return {
            "bos_token": "" if bos is None else names.get(bos, ""),
            "eos_token": names.get(self.vocabulary.eos, ""),
            "add_generation_prompt": True,
            "tools": None,
            "documents": None,
        }

    # Templates that cannot take something may raise, but may as well drop it silently. So we try them.

    @cached_property
    def _dialect(self) -> _Dialect:
        messages = [{"role": role, "content": _PROBE} for role in ("user", "assistant", "user")]
        dialects = (_Dialect(*needs) for needs in product((False, True), repeat=len(_Dialect._fields)))
        return next((dialect for dialect in dialects if self._shows_probe(dialect, messages)), _Dialect())

    @cached_property
    def _has_system_role(self) -> bool:
        messages = [{"role": "system", "content": _PROBE}, {"role": "user", "content": "Hello"}]
        return self._shows_probe(self._dialect, messages)

    def _shows_probe(self, dialect: _Dialect, messages: list[Message]) -> bool:
        try:
            return _PROBE in self._run(dialect, messages, {}, str)
        except Exception:
            return False


def _as_parts(messages: list[Message]) -> list[Message]:
    return [message | {"content": [{"type": "text", "text": message["content"]}]} for message in messages]


def _copy(value: Any, protect: Callable[[str], str]) -> Any:
    """Plain data that the template may change, and that leads it to no object of the caller's."""
    if isinstance(value, str):
        return protect(value)
    if isinstance(value, Mapping):
        entries = {_copy(key, protect): _copy(item, protect) for key, item in value.items()}
        return Arguments(entries) if isinstance(value, Arguments) else entries
    if isinstance(value, list | tuple):
        return [_copy(item, protect) for item in value]
    if isinstance(value, int | float | None):
        return value
    return protect(str(value))
