"""The `guided` command. Subcommand NAME is `command` in the module `guided.cli.NAME`.

Exit status: 0 for success, 1 for a run or a sample that failed, 2 for input that cannot be used,
130 after Ctrl-C and 141 after a closed pipe, as a shell reports those two signals.
"""

import io
import os
import pkgutil
import sys
from importlib import import_module
from typing import Any

import click

from guided.cli._terminal import report
from guided.errors import ConstraintError, GuidedError, ResultError, SamplingError

FAILED = 1
UNUSABLE_INPUT = 2
INTERRUPTED = 130
CLOSED_PIPE = 141

_HELPER_MODULES = {"options"}


def exit_status(error: Exception) -> int:
    return FAILED if isinstance(error, ResultError | ConstraintError | SamplingError) else UNUSABLE_INPUT


class _LazyGroup(click.Group):
    """Imports only the command that runs, so that light commands start at once."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        names = (module.name for module in pkgutil.iter_modules(__path__))
        return sorted(name for name in names if not name.startswith("_") and name not in _HELPER_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"{__name__}.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            try:
                return super().invoke(ctx)
            finally:
                sys.stdout.flush()  # a closed pipe or a full disk must show here, not as Python exits
        except KeyboardInterrupt:
            report("Interrupted.")
            ctx.exit(INTERRUPTED)
        except BrokenPipeError:
            _discard_pending_output()
            ctx.exit(CLOSED_PIPE)
        except (GuidedError, OSError) as error:
            report(f"Error: {error}")
            try:
                sys.stdout.flush()
            except OSError:
                _discard_pending_output()
            ctx.exit(exit_status(error))


def _discard_pending_output() -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@click.group(
    cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(package_name="guided")
def main() -> None:
    """Fast, always-valid structured output from local language models."""
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # as JSON must be, in any locale
