"""`guided sample`."""

from pathlib import Path
from random import Random
from typing import Any

import click

from guided.cli._terminal import write
from guided.cli.options import FILE, schema_options
from guided.constraint.sample_texts import sample
from guided.grammar import Grammar


@click.command("sample")
@click.argument("grammar", type=FILE)
@click.option(
    "-n", "--count", type=click.IntRange(min=0), default=1, show_default=True, help="How many texts."
)
@click.option("--seed", type=int, help="The same seed gives the same texts.")
@schema_options
def command(grammar: Path, count: int, seed: int | None, schema_options: dict[str, Any]) -> None:
    """Print random valid texts of a schema or another grammar, without a model.

    Each is followed by a newline. Unless --layout is indented, a schema's texts make JSON Lines.
    Exit status 1 if no valid text is found.
    """
    loaded = Grammar.from_file(grammar, **schema_options)
    first = Random().getrandbits(63) if seed is None else seed
    for index in range(count):
        write(sample(loaded, seed=first + index) + "\n")
