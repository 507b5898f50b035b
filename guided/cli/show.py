"""`guided show`."""

import os
import sys
from pathlib import Path

import click

from guided.cli.options import FILE
from guided.trace import Trace, is_trace


@click.command("show")
@click.argument("trace", type=FILE)
@click.argument("page", type=FILE, required=False)
@click.option("--html", is_flag=True, help="Make one self-contained page, in PAGE or on standard output.")
@click.option("-o", "--output", type=FILE, help="The same as the PAGE argument.")
@click.option("--tokens", is_flag=True, help="List each token with its alternatives.")
@click.option("--color/--no-color", default=None, help="By default on a terminal, unless NO_COLOR is set.")
def command(
    trace: Path, page: Path | None, output: Path | None, html: bool, tokens: bool, color: bool | None
) -> None:
    """Draw a run that `guided generate --trace` recorded."""
    if page and output:
        raise click.UsageError("Give one page to write.")
    page = page or output
    if page and not html:
        raise click.UsageError("A page to write needs --html.")
    if page and page.is_file() and is_trace(page):
        raise click.UsageError(f"{page} is a trace, and the page would overwrite it.")
    if html and tokens:
        raise click.UsageError("--tokens is for the terminal; the page always has the alternatives.")
    run = Trace.read(trace)
    if not html:
        if color is None:
            color = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
        click.echo(run.to_terminal(color=color, each_token=tokens), color=color)
    elif page and str(page) != "-":
        page.write_bytes(run.to_html().encode())
    else:
        click.echo(run.to_html().encode(), nl=False)
