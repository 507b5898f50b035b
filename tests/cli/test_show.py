import shutil
from pathlib import Path

from click.testing import CliRunner

from guided.cli import main
from guided.trace import Trace

TRACE = Path(__file__).parents[2] / "samples" / "person" / "run.jsonl"


def show(*arguments):
    return CliRunner().invoke(main, ["show", *map(str, arguments)], catch_exceptions=False)


def test_a_pipe_gets_colour_only_on_request():
    plain = show(TRACE).output
    assert plain.startswith(Trace.read(TRACE).text) and "\x1b" not in plain
    assert "\x1b[38;5;" in show(TRACE, "--color").output


def test_each_token_has_a_row():
    assert show(TRACE, "--tokens").output.partition("\n\n")[0].count("\n") == len(Trace.read(TRACE).steps)


def test_the_page_goes_to_standard_output_or_a_file(tmp_path):
    assert show(TRACE, "--html", tmp_path / "run.html").output == ""
    assert show(TRACE, "--html", "-o", tmp_path / "same.html").output == ""
    assert (tmp_path / "same.html").read_bytes() == (tmp_path / "run.html").read_bytes()
    assert (
        (tmp_path / "run.html").read_text("utf-8")
        == show("--html", TRACE).output
        == Trace.read(TRACE).to_html()
    )


def test_a_page_never_overwrites_a_trace(tmp_path):
    copy = Path(shutil.copy(TRACE, tmp_path))
    assert show(copy, "--html", copy).exit_code == 2
    assert copy.read_bytes() == TRACE.read_bytes()


def test_a_file_that_is_no_trace():
    result = show(TRACE.with_name("valid.json"))
    assert result.exit_code == 2 and "is not a trace" in result.output
