import os
import pty
import re
import signal

from tests.cli.running import run, started


def test_each_turn_reuses_the_conversation_until_it_is_reset(tiny_gguf):
    lines = b"one \\\r\nmore\r\n\r\ntwo\n/reset\nsix\n/exit\nnever\n"
    status, output, errors = run(
        "chat", "-m", tiny_gguf, "--threads", 1, "--regex", "[a-d]{9}", "--stats", stdin=lines
    )
    assert status == 0
    assert re.fullmatch(r"([a-d]{9}\n){3}", output)
    first, second, third = (
        tuple(map(int, pair)) for pair in re.findall(r"(\d+) tokens \((\d+) reused", errors)
    )
    assert second[1] >= first[0] + 8
    assert third[0] == first[0] - len("one \nmore") + len("six")


def test_ctrl_c_stops_the_answer_and_not_the_program(tiny_gguf):
    arguments = ["-m", tiny_gguf, "--threads", 1, "--regex", "[a-d]{1500}"]
    with started("chat", *arguments) as process:
        process.stdin.write(b"one\n")
        process.stdout.read(1)
        process.send_signal(signal.SIGINT)
        stopped = process.stdout.readline()
        output, errors = process.communicate(b"two\n")
    assert len(stopped) < 1400
    assert (process.returncode, len(output), errors.strip()) == (0, 1501, b"")


def test_a_failed_turn_is_reported_and_the_next_is_answered(tiny_gguf):
    arguments = ["-m", tiny_gguf, "--threads", 1, "--choice", "yes", "--context", 64]
    status, output, errors = run("chat", *arguments, stdin=b"x" * 99 + b"\n\xff\nshort\n")
    assert (status, output) == (2, "yes\n")
    assert len(errors.splitlines()) == 2
    assert "the context holds 64" in errors


def test_on_a_terminal_the_models_escape_codes_are_shown_as_text(tiny_gguf):
    ours, theirs = pty.openpty()
    arguments = ["-m", tiny_gguf, "--threads", 1, "--choice", "\x1b[2Jgone"]
    with (
        started("chat", *arguments, stdin=theirs, stdout=theirs) as process,
        open(ours, "r+b", 0) as terminal,
    ):
        os.close(theirs)
        screen = b""
        for typed in (b"Hi\n", b"\x04"):
            prompts = screen.count(b"> ")
            while screen.count(b"> ") == prompts:
                screen += terminal.read(1024)
            terminal.write(typed)
        assert process.wait() == 0
    assert rb"\u001b[2Jgone" in screen
    assert b"\x1b[2J" not in screen
