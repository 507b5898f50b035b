"""`guided generate`."""

import json
import sys
from pathlib import Path
from typing import Any

import click

from guided.cli import _report
from guided.cli._terminal import report, write
from guided.cli.options import FILE, flag_for, grammar_options, model_options, request_options
from guided.engine import Infill, Model, Request, Result, load
from guided.errors import InputError
from guided.files import decode, read_text
from guided.grammar import Grammar


@click.command("generate")
@click.argument("prompt", required=False)
@click.option("--prompt-file", type=FILE, help="Read the prompt from a file.")
@click.option("--suffix", metavar="TEXT", help="Infill: write what goes between the prompt and this text.")
@click.option("--confidence", is_flag=True, help="Report a probability for each value, by JSON pointer.")
@click.option("--distribution", is_flag=True, help="Print the probability of each choice or enum value.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object with the value and all details.")
@click.option("--stats", is_flag=True, help="Report tokens, forward passes and time.")
@grammar_options
@model_options
@request_options()
def command(
    prompt: str | None,
    prompt_file: Path | None,
    suffix: str | None,
    confidence: bool,
    distribution: bool,
    as_json: bool,
    stats: bool,
    grammar: Grammar[Any] | None,
    model_settings: dict[str, Any],
    options: dict[str, Any],
) -> None:
    """Answer PROMPT, within a schema or grammar if one is given.

    The answer alone goes to standard output, as it is made; all else goes to standard error. A PROMPT of -
    is read from standard input. The exit status is 1 if the answer was cut off.
    """
    text = _read_prompt(prompt, prompt_file, is_exact=suffix is not None or "raw" in options)
    request = Request(text if suffix is None else Infill(text, suffix), grammar, **options)
    if distribution:
        _check_distribution(grammar, [*options, *["stats"] * stats, *["confidence"] * confidence])
        with load(**model_settings) as model:
            chances = model.distribution(request.prompt, grammar, **options)
        _print_json(_keyed_by_text(chances))
        return
    with load(**model_settings) as model:
        clock = _report.Clock()
        result = model.generate(request) if as_json else _stream(model, request)
        if stats:
            clock.report(result)
    if as_json:
        _print_json(_report.as_json(result, confidence, request.top_probabilities))
    else:
        _report_details(result, confidence, request.top_probabilities)
    _report.value_of(result)  # it raises if the answer was cut off


def _read_prompt(prompt: str | None, file: Path | None, is_exact: bool) -> str:
    if (prompt is None) == (file is None):
        raise click.UsageError("Give either a PROMPT (- for standard input) or --prompt-file.")
    if prompt is not None and prompt != "-":
        return prompt
    text = read_text(file) if file else decode(sys.stdin.buffer.read(), "standard input")
    if is_exact:  # to a text that is continued, the last line break matters
        return text
    if not text.strip():
        raise InputError(f"{file or 'standard input'} holds no prompt")
    return text.strip("\n")


def _check_distribution(grammar: Grammar[Any] | None, given: list[str]) -> None:
    if grammar is None or grammar.choices is None:
        raise click.UsageError("--distribution needs --choice, or a schema that is an enum.")
    if unusable := [name for name in given if name not in ("system", "raw")]:
        flag = flag_for(unusable[0].replace("processors", "ban"))
        raise click.UsageError(f"--distribution scores every option and samples none, so it takes no {flag}.")


def _keyed_by_text(chances: dict[Any, float]) -> dict[str, float]:
    """JSON's keys are strings, so unless all the options are, each goes by its JSON text: 1 is not "1"."""
    if all(isinstance(option, str) for option in chances):
        return chances
    return {json.dumps(option, ensure_ascii=False): chance for option, chance in chances.items()}


def _stream(model: Model, request: Request[Any]) -> Result[Any]:
    with model.stream(request) as stream:
        _report.print_stream(stream, [])
        result = stream.result()
    for call in _report.calls_of(result):
        write(json.dumps(call, ensure_ascii=False) + "\n")
    return result


def _report_details(result: Result[Any], confidence: bool, top_count: int) -> None:
    if top_count:
        _report.report_probabilities(result.steps, top_count)
    if confidence:
        _report.report_confidence(result)
    if result.finish_reason == "closed":
        pointers = ", ".join(pointer or "the whole value" for pointer in result.shortened) or "nothing"
        report(f"Closed early to fit the token limit; shortened or filled in: {pointers}")


def _print_json(value: object) -> None:
    write(json.dumps(value, ensure_ascii=False, indent=2) + "\n")
