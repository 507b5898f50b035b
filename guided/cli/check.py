"""`guided check`."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

import click

from guided.cli._terminal import write
from guided.cli.options import FILE, schema_options
from guided.constraint import Constraint, Vocabulary
from guided.errors import InputError
from guided.files.printable import printable
from guided.grammar import Grammar
from guided.grammar.json import JsonOptions
from guided.grammar.json.report import explain_schema


@click.command("check")
@click.argument("schema", type=FILE)
@schema_options
@click.option("--json", "as_json", is_flag=True, help="Print the findings as a JSON list.")
def command(schema: Path, schema_options: dict[str, Any], as_json: bool) -> None:
    """Say what enforces each keyword of a schema: the mask, a guard, or nothing.

    Exit status: 0 if the schema can be used, 2 if it is refused or cannot be satisfied.
    """
    grammar = Grammar.from_file(schema, **schema_options)
    if grammar.kind != "json_schema":
        raise InputError(f"{schema} is a {grammar.kind} grammar, and only a schema has keywords to check")
    Constraint(Vocabulary.of_bytes(), grammar).compute_mask()  # llguidance has limits of its own
    findings = explain_schema(grammar.source, grammar.options or JsonOptions())
    if as_json:
        write(json.dumps([finding._asdict() for finding in findings], indent=2) + "\n")
        return
    for pointer, enforcer, note in findings:
        write(f"{enforcer:<10}  #{printable(pointer)}" + (f"  ({note})\n" if note else "\n"))
    counts = Counter(finding.enforcer for finding in findings)
    write(f"OK: {counts['mask']} masked, {counts['guard']} guarded, {counts['annotation']} annotated\n")
