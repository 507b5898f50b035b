"""Options that several commands share. Each decorator hands its command one argument for the whole group.

Heavy packages are imported only by the group that needs them, so that light commands start at once.
"""

import dataclasses
import math
import os
import re
from collections.abc import Callable, Collection, Sequence
from functools import wraps
from pathlib import Path
from types import NoneType
from typing import TYPE_CHECKING, Any, get_args, get_origin

import click
from click.core import ParameterSource

if TYPE_CHECKING:
    from guided.grammar import Grammar

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]

FILE = click.Path(dir_okay=False, path_type=Path)

_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", "\\": "\\"}

_SCHEMA_OPTIONS = (
    click.option("--extra-keys", is_flag=True, help="Allow keys that the schema does not mention."),
    click.option("--any-order", is_flag=True, help="Take an object's keys in any order."),
    click.option(
        "--layout",
        type=click.Choice(["compact", "spaced", "indented"]),
        help="Fix the JSON's whitespace, which is otherwise the model's choice.",
    ),
)


def model_options(command: Command) -> Command:
    """Gives `model_settings`, the arguments of `guided.load`."""
    options = (
        click.option(
            "-m",
            "--model",
            metavar="MODEL",
            envvar="GUIDED_MODEL",
            show_envvar=True,
            help="A GGUF file, or a Hugging Face repo: owner/name or owner/name:Q4_K_M.",
        ),
        click.option("--threads", type=int, help="CPU threads; by default one for each usable core."),
        click.option("--slots", type=int, help="How many requests run at once.  [default: 8]"),
        click.option("--context", type=int, help="Tokens of KV memory, which the slots share."),
        click.option("--gpu-layers", type=int, help="Layers to put on the GPU; by default all."),
    )
    return _group("model_settings", options, dict)(command)


def schema_options(command: Command) -> Command:
    """Gives `schema_options`, the keywords of `Grammar.json_schema` and `Grammar.from_file`."""
    return _group("schema_options", _SCHEMA_OPTIONS, dict)(command)


def grammar_options(command: Command) -> Command:
    """Gives `grammar`, a `Grammar` or None."""
    options = (
        click.option("--schema", metavar="FILE", help="A JSON Schema: a JSON or YAML file, or JSON text."),
        click.option("--regex", metavar="PATTERN", help="A regular expression that the output must match."),
        click.option(
            "--choice",
            metavar="TEXT",
            multiple=True,
            help="An allowed output. Repeat it, or give all with commas between.",
        ),
        click.option(
            "--grammar", "file", type=FILE, help="A grammar file: .gbnf, .lark, .ll.json and so on."
        ),
        *_SCHEMA_OPTIONS,
    )
    return _group("grammar", options, _grammar)(command)


def request_options(*, without: Collection[str] = ()) -> Decorator:
    """Gives `options`, the keywords of `Request`: one flag for each of its fields that a flag can spell."""
    from guided.engine import Request

    # The request's own fields come before those of sampling, which it inherits.
    fields = sorted(dataclasses.fields(Request), key=lambda field: field.name not in Request.__annotations__)
    options = [
        option for field in fields if field.name not in without and (option := _option_for(field)) is not None
    ]
    options += [
        _texts_option("--ban", "Text that the output must not contain."),
        click.option("--ban-ignore-case", is_flag=True, help="Ban those texts in upper and lower case."),
    ]
    return _group("options", options, _request_keywords)


def _group(argument: str, options: Sequence[Decorator], build: Callable[..., object]) -> Decorator:
    """Add the options to a command. `build` makes its `argument` from those of them that the user gave."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**values: Any) -> Any:
            source = click.get_current_context().get_parameter_source
            own = {name: values.pop(name) for name in names}
            given = {name: value for name, value in own.items() if source(name) != ParameterSource.DEFAULT}
            return command(**values, **{argument: build(**given)})

        for option in reversed(options):
            option(run)
        names = [parameter.name for parameter in vars(run)["__click_params__"][-len(options) :]]
        return run

    return decorate


def _grammar(
    schema: str | None = None,
    regex: str | None = None,
    choice: Sequence[str] | None = None,
    file: Path | None = None,
    **for_schema: Any,
) -> Grammar[Any] | None:
    from guided.grammar import Grammar

    if sum(source is not None for source in (schema, regex, choice, file)) > 1:
        raise click.UsageError("Give only one of --schema, --regex, --choice and --grammar.")
    if schema is not None:
        return _schema_grammar(schema, for_schema)
    if file:
        return Grammar.from_file(file, **for_schema)
    if for_schema:
        raise click.UsageError(f"{flag_for(next(iter(for_schema)))} needs --schema.")
    if regex is not None:
        return Grammar.regex(regex)
    if choice is not None and len(choice) == 1:  # one option alone would leave nothing to choose
        choice = [option.strip() for option in choice[0].split(",")] if "," in choice[0] else choice
    return None if choice is None else Grammar.choice(choice)


def _schema_grammar(given: str, options: dict[str, Any]) -> Grammar[Any]:
    """The flag names the language, so the file need not: it may be a pipe, or have any extension."""
    from guided.grammar import Grammar
    from guided.grammar.grammar_files import language_of

    if given.lstrip().startswith("{") and not os.path.exists(given):
        return Grammar.json_schema(given, **options)
    if language_of(given):
        return Grammar.from_file(given, **options)
    return Grammar.json_schema(Path(given), **options)


def flag_for(name: str) -> str:
    return "--" + name.replace("_", "-")


def _option_for(field: dataclasses.Field[Any]) -> Decorator | None:
    flag, text = flag_for(field.name), field.metadata.get("help")
    if field.name == "tools":
        return click.option(flag, type=FILE, help="A file with a list of OpenAI tool definitions.")
    if text is None:
        return None
    if field.name == "logit_bias":
        return click.option(flag, metavar="TOKEN=AMOUNT", multiple=True, help=text)
    if field.name == "trace":
        return click.option(flag, type=FILE, help=text)
    if field.name == "tool_choice":
        return click.option(flag, metavar="TEXT", help=text)
    if get_origin(field.type) is Sequence:
        is_texts = get_args(field.type) == (str,)
        return _texts_option(flag, text) if is_texts else None
    kinds = set(get_args(field.type) or [field.type]) - {NoneType}
    if kinds == {bool}:
        flags = f"{flag}/--no-{flag[2:]}" if field.default else flag
        return click.option(flags, is_flag=True, default=field.default, help=text)
    if kinds in ({int}, {float}, {str}):
        return click.option(flag, type=kinds.pop(), default=field.default, show_default=True, help=text)
    return None


def _texts_option(flag: str, text: str) -> Decorator:
    return click.option(flag, type=_unescaped, metavar="TEXT", multiple=True, help=text)


def _unescaped(text: str) -> str:
    """A shell makes a line break hard to type, so people write a backslash and an n."""
    return re.sub(r"\\([nrt\\])", lambda escape: _ESCAPED[escape[1]], text)


def _request_keywords(ban: Sequence[str] = (), ban_ignore_case: bool = False, **given: Any) -> dict[str, Any]:
    from guided.files import read_data
    from guided.sampling import BanText

    if ban_ignore_case and not ban:
        raise click.UsageError("--ban-ignore-case needs --ban.")
    if "tools" in given:
        given["tools"] = read_data(given["tools"])
    if "logit_bias" in given:
        given["logit_bias"] = dict(map(_bias, given["logit_bias"]))  # in a mapping, digits are an id
    if ban:
        given["processors"] = [BanText(ban, ignore_case=ban_ignore_case)]
    return given


def _bias(text: str) -> tuple[str, float]:
    token, _, amount = text.rpartition("=")
    try:
        return token, -math.inf if amount == "false" else float(amount)
    except ValueError:
        raise click.BadParameter(f"{text!r} is not TOKEN=AMOUNT.", param_hint="--logit-bias") from None
