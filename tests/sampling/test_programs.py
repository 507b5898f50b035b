"""The programs of samples/programs, on the small model in place of the default one."""

import ast
import re
import runpy
from contextlib import nullcontext
from pathlib import Path

import pytest

import guided
import guided.models
from guided.backends.scripted import ScriptedBackend, reciting
from guided.constraint.vocabulary import InfillTokens

PROGRAMS = Path(__file__).parents[2] / "samples" / "programs"


@pytest.fixture
def run(monkeypatch, capsys, real_model, model_path):
    def run_program(name, *arguments, model=real_model):
        monkeypatch.setattr(guided, "load", lambda *_: nullcontext(model))
        monkeypatch.setattr(guided.models, "pull", lambda: model_path)
        monkeypatch.setattr("sys.argv", [name, *arguments])
        runpy.run_path(str(PROGRAMS / f"{name}.py"), run_name="__main__")
        return capsys.readouterr().out

    return run_program


def test_every_program_has_a_test():
    assert [path.name for path in PROGRAMS.glob("*.py") if f"test_{path.stem}" not in globals()] == []


def test_poem_without_e(run):
    poem = run("poem_without_e")
    assert poem.strip() and "e" not in poem.lower()


def test_gbnf(run):
    assert re.fullmatch("[ab]+\n", run("gbnf"))


def test_infill(run):
    names = [b"<end>", b"<prefix>", b"<suffix>", b"<middle>"]
    vocabulary = guided.Vocabulary.from_tokens(
        [*names, *(bytes([byte]) for byte in range(256))], 0, special=[1, 2, 3], infill=InfillTokens(1, 2, 3)
    )
    with guided.Model(
        ScriptedBackend(vocabulary, reciting(vocabulary, "number % 2 == 0", "<middle>"))
    ) as coder:
        assert "    return number % 2 == 0\n\nprint" in run("infill", "coder.gguf", model=coder)
    with pytest.raises(SystemExit, match="no fill-in-the-middle tokens"):
        run("infill", "chat.gguf")


def test_cancel_stream(run):
    text, _, reason = run("cancel_stream").removesuffix("\n").rpartition("\n")
    assert text and reason == "[cancelled]"


def test_save_and_load(run):
    text = run("save_and_load").rstrip()
    assert text.count("\n") > 1 and not {"apples", "bread", "milk"} & set(text.splitlines())


def test_classify(run):
    lines = [line.split(": ") for line in run("classify").splitlines()]
    fields, distribution = dict(lines[:2]), dict(lines[2:])
    assert 1 / 3 < float(fields["sentiment = positive"]) <= 1
    assert distribution.keys() == {"positive", "neutral", "negative"}
    assert sum(map(float, distribution.values())) == pytest.approx(1, abs=0.02)


def test_own_loop(run):
    assert ast.literal_eval(run("own_loop")) == {"name": "Ada Lovelace", "born": 1815}
