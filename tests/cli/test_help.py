"""docs/cli.md holds each command's help. Run this file to write it again."""

from pathlib import Path

import click

from guided.cli import main

PAGE = Path(__file__).parents[2] / "docs" / "cli.md"
HEADING = "## Help texts\n"


def help_texts():
    root = click.Context(main, info_name="guided", terminal_width=110, **main.context_settings)
    contexts = [click.Context(main.get_command(root, name), root, name) for name in main.list_commands(root)]
    return "".join(f"\n### {c.command_path}\n\n```text\n{c.get_help()}\n```\n" for c in [root, *contexts])


def test_the_manual_has_the_current_help():
    written = PAGE.read_text(encoding="utf-8").partition(HEADING)[2]
    assert written == help_texts(), "run: python tests/cli/test_help.py"


if __name__ == "__main__":
    introduction = PAGE.read_text(encoding="utf-8").partition(HEADING)[0]
    PAGE.write_text(introduction + HEADING + help_texts(), encoding="utf-8")
