"""The ways in which OpenAI's, vLLM's and llama-server's clients ask for a grammar."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from guided.grammar import Grammar
from guided.server.errors import ApiError
from guided.server.fields import Fields

# vLLM's names. Its "grammar" is GBNF or Lark.
Language = Literal["json", "regex", "choice", "grammar"]

_SOURCE_KINDS: dict[Language, tuple[type, ...]] = {
    "json": (dict, bool, str),
    "regex": (str,),
    "choice": (list,),
    "grammar": (str,),
}
_TOP_LEVEL: dict[str, Language] = {
    "json_schema": "json",  # llama-server
    "grammar": "grammar",
    **{f"guided_{language}": language for language in _SOURCE_KINDS},  # vLLM before 0.12
}
_ANY_OBJECT = {"type": "object"}
_GBNF_RULE = re.compile(r"^[ \t]*[\w-]+[ \t]*::=", re.MULTILINE)
# llguidance spells out all the text that a grammar forces, with no limit and holding the GIL. A few rules
# can force gigabytes after any choice, where no trial finds it. So there the model spells the text.
_NO_FORCING = '\n%llguidance {"no_forcing": true}\n'


@dataclass(frozen=True)
class GrammarField:
    """A grammar as it was sent. Nothing compiles until `build`."""

    param: str
    language: Language
    source: Any
    schema_options: dict[str, Any] = field(default_factory=dict)

    def build(self) -> Grammar[Any]:
        match self.language:
            case "json":
                return Grammar.json_schema(self.source, **self.schema_options)
            case "regex":
                return Grammar.regex(self.source)
            case "choice":
                return Grammar.choice(self.source)
        read = Grammar.gbnf if _GBNF_RULE.search(self.source) else Grammar.lark
        return Grammar.lark(read(self.source).compiled + _NO_FORCING)


def take_grammar(body: Fields) -> GrammarField | None:
    found = [*_top_level(body), *_structured_outputs(body), *_response_format(body)]
    # Clients add JSON mode to a schema that they give in another field.
    if any(grammar.language == "json" and grammar.source is not _ANY_OBJECT for grammar in found):
        found = [grammar for grammar in found if grammar.source is not _ANY_OBJECT]
    if len(found) > 1:
        first, second = found[0].param, found[1].param
        raise ApiError(f"{second} gives a grammar, and so does {first}; a request takes one", second)
    options = {name: body.take(name, bool) for name in ("extra_keys", "any_order") if name in body}
    if options and not (found and found[0].language == "json"):
        raise body.refusal(next(iter(options)), "needs a JSON schema")
    return replace(found[0], schema_options=options) if found else None


def _top_level(body: Fields) -> Iterator[GrammarField]:
    for name, language in _TOP_LEVEL.items():
        source = body.take(name, *_SOURCE_KINDS[language])
        if source is not None and (name, source) != ("grammar", ""):  # llama-server's way to give none
            yield GrammarField(name, language, source)


def _structured_outputs(body: Fields) -> Iterator[GrammarField]:
    given = body.inside("structured_outputs")
    for language, kinds in _SOURCE_KINDS.items():
        if language in given:
            yield GrammarField("structured_outputs", language, given.take(language, *kinds))
    if given.take("json_object", bool):
        yield GrammarField("structured_outputs", "json", _ANY_OBJECT)
    switches = ("disable_fallback", "disable_any_whitespace", "disable_additional_properties")
    given.allow_only(dict.fromkeys(switches, (False,)))
    given.finish()


def _response_format(body: Fields) -> Iterator[GrammarField]:
    if "response_format" not in body:
        return
    given = body.inside("response_format")
    kind = given.need("type", str)
    if kind == "json_object":
        yield GrammarField("response_format", "json", given.take("schema", dict, bool, default=_ANY_OBJECT))
    elif kind == "json_schema":
        yield GrammarField("response_format", "json", _wrapped_schema(given))
    elif kind != "text":
        raise given.refusal("type", 'must be "text", "json_object" or "json_schema"')
    given.finish()


def _wrapped_schema(response_format: Fields) -> Any:
    if "schema" in response_format:  # llama-server takes it without the wrapper
        return response_format.take("schema", dict, bool)
    wrapper = response_format.inside("json_schema")
    schema = wrapper.need("schema", dict, bool)
    wrapper.take("name", str)
    wrapper.take("description", str)
    wrapper.take("strict", bool)  # every schema is enforced
    wrapper.finish()
    return schema
