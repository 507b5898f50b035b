"""`guided chat`."""

import sys
from contextlib import suppress
from typing import Any

import click

from guided.cli import exit_status
from guided.cli._report import Clock, print_stream
from guided.cli._terminal import report, write
from guided.cli.options import grammar_options, model_options, request_options
from guided.engine import Model, Request, load
from guided.errors import GuidedError, PromptTooLongError
from guided.grammar import Grammar

_HINT = "Ctrl-C stops an answer, /reset forgets the conversation, and /exit or Ctrl-D leaves."


@click.command("chat", epilog=_HINT)
@click.option("--stats", is_flag=True, help="Report tokens, forward passes and time after each answer.")
@grammar_options
@model_options
@request_options(without=["raw", "trace", "top_probabilities", "tools", "tool_choice", "parallel_tool_calls"])
def command(
    stats: bool, grammar: Grammar[Any] | None, model_settings: dict[str, Any], options: dict[str, Any]
) -> None:
    """Talk with a model, one line a turn.

    Each turn computes only what is new in the conversation. End a line with a backslash to go on in the next.
    """
    Request("", grammar, **options)  # a bad option should not wait for the first turn
    with load(**model_settings) as model:
        if sys.stdin.isatty():
            with suppress(ImportError):  # Windows has none, and needs none
                import readline  # noqa: F401 (it gives `input` editing and history)
            report(f"{model.name}. {_HINT}")
        conversation = _Conversation(model, grammar, options, stats)
        while conversation.take_turn():
            pass
    if conversation.status and not sys.stdin.isatty():  # a script has no other way to see a failed turn
        click.get_current_context().exit(conversation.status)


class _Conversation:
    def __init__(
        self, model: Model, grammar: Grammar[Any] | None, options: dict[str, Any], stats: bool
    ) -> None:
        self.status = 0
        self._model = model
        self._grammar = grammar
        self._options = options
        self._stats = stats
        self._messages: list[dict[str, str]] = []

    def take_turn(self) -> bool:
        """Whether the conversation goes on."""
        try:
            text = _read_message()
            if text.strip() == "/exit":
                return False
            if text.strip() == "/reset":
                self._messages.clear()
            elif text.strip():
                self._answer({"role": "user", "content": text})
        except EOFError:
            return False
        except KeyboardInterrupt:
            report("")
        except GuidedError as error:
            is_full = isinstance(error, PromptTooLongError) and self._messages
            report(f"Error: {error}{' (/reset forgets the conversation)' if is_full else ''}")
            self.status = exit_status(error)
        return True

    def _answer(self, question: dict[str, str]) -> None:
        clock = Clock()
        said: list[str] = []
        with self._model.stream([*self._messages, question], self._grammar, **self._options) as stream:
            try:
                print_stream(stream, said)
            finally:
                # What was said before Ctrl-C stays in the conversation, as the user has read it.
                self._messages += [question, {"role": "assistant", "content": "".join(said)}]
        if self._stats:
            clock.report(stream.result())
        _ = stream.result().value  # it raises if the answer was cut off


def _read_message() -> str:
    lines = [_read_line("> ")]
    while lines[-1].endswith("\\"):
        lines[-1] = lines[-1][:-1]
        lines.append(_read_line("  "))
    return "\n".join(lines)


def _read_line(prompt: str) -> str:
    if sys.stdin.isatty() and sys.stdout.isatty():
        return input(prompt)
    if sys.stdin.isatty():
        write(prompt, sys.stderr)
    line = sys.stdin.buffer.readline()
    if not line:
        raise EOFError
    return line.decode("utf-8-sig", "surrogateescape").rstrip("\r\n")  # `Request` refuses what is not text
