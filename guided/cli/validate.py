"""`guided validate`."""

from pathlib import Path

import click

from guided.cli import FAILED, UNUSABLE_INPUT
from guided.cli._terminal import report, write
from guided.cli.options import FILE
from guided.errors import GrammarError, InputError
from guided.schema.source import schema_file_text
from guided.schema.validation import validate_file, validator_for


@click.command("validate")
@click.argument("schema", type=FILE)
@click.argument("files", nargs=-1, required=True, type=FILE)
@click.pass_context
def command(context: click.Context, schema: Path, files: tuple[Path, ...]) -> None:
    """Check JSON, JSON Lines or YAML files against a schema, formats included. - is standard input.

    Each problem is one line, with the file, the line and the JSON pointer. Exit status: 0 if all are valid,
    1 if one is not, 2 if the schema or a file cannot be used. No remote $ref is fetched.
    """
    try:
        source = schema_file_text(schema)
        validator_for(source)
    except GrammarError as error:
        raise InputError(f"{schema}: {error}") from None
    context.exit(max(_check(source, file) for file in files))


def _check(source: str, file: Path) -> int:
    status = 0
    try:
        for problem in validate_file(source, file):
            write(f"{problem}\n")
            status = FAILED
    except InputError as error:
        report(f"Error: {error}")
        return UNUSABLE_INPUT
    if not status:
        write(f"{file}: OK\n")
    return status
