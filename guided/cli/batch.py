"""`guided batch`."""

import logging
import os
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click
from tqdm import tqdm

from guided.cli import FAILED
from guided.cli._terminal import report
from guided.cli.options import FILE, grammar_options, model_options, request_options
from guided.files import read_text
from guided.grammar import Grammar
from guided.jobs import OnRay, Progress, Task, run_batch
from guided.jobs.runner import Runner

_SECONDS_BETWEEN_LOG_LINES = 10


@click.command("batch")
@click.argument("source", metavar="INPUT", type=FILE)
@click.argument("target", metavar="OUTPUT", type=FILE)
@click.option("--template", metavar="TEXT", help="The prompt, with {column} for a row's values.")
@click.option("--template-file", type=FILE, help="A file that holds the template.")
@click.option("--overwrite", is_flag=True, help="Start afresh, replacing whatever OUTPUT holds.")
@click.option("--confidence", is_flag=True, help="Add a probability for each value to each row.")
@click.option(
    "--ray",
    "address",
    metavar="[ADDRESS]",
    is_flag=False,
    flag_value="local",
    help="Run on the Ray cluster at ADDRESS (or auto); without one, on a private Ray on this machine.",
)
@click.option(
    "--actors",
    type=click.IntRange(min=1),
    help="With --ray, how many models to run; by default one for each GPU, or else for each node.",
)
@grammar_options
@model_options
@request_options(without=["trace", "top_probabilities"])
def command(
    source: Path,
    target: Path,
    template: str | None,
    template_file: Path | None,
    overwrite: bool,
    confidence: bool,
    address: str | None,
    actors: int | None,
    grammar: Grammar[Any] | None,
    model_settings: dict[str, Any],
    options: dict[str, Any],
) -> None:
    """Answer each row of a JSON Lines or CSV file.

    A row has a `prompt` column, or fills in a template. OUTPUT gets one line of JSON for each row, with its
    `id` (or else its number) and its `value` or `error`. If the run is stopped, the same command goes on
    from where it was. The exit status is 1 if any row failed.
    """
    if template is not None and template_file:
        raise click.UsageError("Give only one of --template and --template-file.")
    if template is not None and os.path.isfile(template):
        raise click.UsageError("--template takes the text itself; for a file, use --template-file.")
    if actors and not address:
        raise click.UsageError("--actors needs --ray.")
    if template_file:
        template = read_text(template_file).rstrip("\n")
    task = Task(grammar, template=template, confidence=confidence, **options)
    runner = _on_ray(address, actors, model_settings) if address else Runner(**model_settings)
    with _Bar() as bar:
        progress = run_batch(source, target, task, runner, overwrite=overwrite, on_progress=bar.show)
    earlier = f" ({progress.resumed:,} from an earlier run)" if progress.resumed else ""
    report(
        f"{target}: {progress.done:,} of {progress.total:,} rows{earlier}, {progress.failed:,} with errors"
    )
    if progress.failed:
        click.get_current_context().exit(FAILED)


def _on_ray(address: str, actors: int | None, model_settings: dict[str, Any]) -> OnRay:
    """Ray narrates on standard error, over our progress bar. What goes wrong reaches us as an exception."""
    os.environ.setdefault("RAY_BACKEND_LOG_LEVEL", "fatal")
    runner = OnRay(address=address, actors=actors, **model_settings)
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)  # after the import, which sets it too
    return runner


class _Bar(ExitStack):
    """Starts once the counts are known, so that rows of an earlier run do not enter the rate."""

    _bar: tqdm[Any] | None = None

    def show(self, progress: Progress) -> None:
        if self._bar is None:
            pause = 0.1 if sys.stderr.isatty() else _SECONDS_BETWEEN_LOG_LINES
            bar = tqdm(
                total=progress.total, initial=progress.done, unit="row", mininterval=pause, smoothing=0.05
            )
            self._bar = self.enter_context(bar)
        if progress.done == progress.resumed + 1:
            self._bar.unpause()  # nor does the time that the model took to load
        if progress.failed:
            self._bar.set_postfix_str(f"{progress.failed:,} failed", refresh=False)
        self._bar.update(progress.done - self._bar.n)
