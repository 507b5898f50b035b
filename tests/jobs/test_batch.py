import gc
import json
import shutil
import sys

import pytest

import guided
from guided import Grammar, Request, Vocabulary
from guided.backends.scripted import ScriptedBackend, reciting
from guided.errors import InputError, ModelError
from guided.jobs import Progress, Task, run_batch
from guided.sampling import BanText
from tests.jobs.scripted import rows_of, scripted_model, write_rows

WORD = Grammar.regex("[a-z]{3}")


@pytest.fixture
def source(tmp_path):
    return write_rows(tmp_path / "in.jsonl", [{"prompt": f"row {number}"} for number in range(6)])


@pytest.fixture
def target(tmp_path):
    return tmp_path / "out.jsonl"


@pytest.fixture(scope="module")
def model():
    with scripted_model() as model:
        yield model


def test_each_row_gets_its_id_and_its_value_or_error(source, target, model):
    source.write_text(
        '{"id": "a", "prompt": "one"}\n\nnot json\n{"prompt": "two"}\n'
        f'{{"id": 0, "prompt": "cut", "max_tokens": 1}}\n{{"id": [1], "prompt": "{"x" * 9000}"}}\n'
    )
    assert run_batch(source, target, Task(WORD), model) == Progress(total=5, done=5, failed=3)
    first, broken, second, cut, long = rows_of(target)
    one, two = model.map([Request("one", WORD), Request("two", WORD)])
    assert [first, second] == [{"id": "a", "value": one.value}, {"id": 3, "value": two.value}]
    assert (broken["id"], broken["error"][:6]) == (2, "line 3")
    assert (cut["id"], len(cut["partial_text"]), "value" in cut) == (0, 1, False)
    assert long["id"] == [1]
    assert "the context holds 8192" in long["error"]
    assert sorted(path.name for path in target.parent.iterdir()) == ["in.jsonl", "out.jsonl", "out.jsonl.job"]


def test_a_value_takes_one_line_and_keeps_its_digits(source, target):
    answer = '{\n  "n": 0.12345678901234567,\n  "s": "a,b:  \\"c\\\\\u2028"\n}'
    schema = {"properties": {"n": {"type": "number"}, "s": {"type": "string"}}, "type": "object"}
    with scripted_model(reciting(Vocabulary.of_bytes(), answer, "=")) as model:
        run_batch(source, target, Task(schema), model)
    line = '{"id": 1, "value": {"n": 0.12345678901234567, "s": "a,b:  \\"c\\\\\\u2028"}}'
    assert target.read_text().splitlines()[0] == line


def test_a_row_says_what_was_shortened_and_how_sure_it_is(source, target):
    schema = {"type": "object", "properties": {"s": {"type": "string"}}, "required": ["s"]}
    with scripted_model(reciting(Vocabulary.of_bytes(), json.dumps({"s": "x" * 99}), "=")) as model:
        run_batch(source, target, Task(schema, max_tokens=20, close=True, confidence=True), model)
    row = rows_of(target)[0]
    assert not guided.validate(schema, row["value"])
    assert (row["finish_reason"], row["shortened"]) == ("closed", ["/s"])
    assert 0 <= row["confidence"]["/s"] <= 1


def test_an_output_cut_at_any_byte_is_completed(source, target, model):
    write_rows(source, [{"id": "é", "prompt": "one"}, {}, {"id": "é", "prompt": "two"}])
    run_batch(source, target, Task(WORD), model)
    whole = target.read_bytes()
    for length in range(len(whole) + 1):
        target.write_bytes(whole[:length])
        progress = run_batch(source, target, Task(WORD), model)
        assert progress == Progress(total=3, done=3, failed=1, resumed=whole[:length].count(b"\n"))
        assert target.read_bytes() == whole


def test_a_finished_job_loads_no_model(source, target):
    loads = []

    def load():
        loads.append(1)
        return scripted_model()

    for _ in range(2):
        run_batch(source, target, Task(WORD), load)
    assert len(loads) == 1


def test_an_empty_input_gives_an_empty_output(source, target, model):
    source.write_text("\n")
    assert run_batch(source, target, Task(WORD), model) == Progress(total=0)
    assert target.read_bytes() == b""


@pytest.mark.parametrize(
    ("task", "part"),
    [
        (Task(Grammar.regex("[a-z]{4}"), processors=[BanText(*"abcd")]), "grammar"),
        (Task(WORD, processors=[BanText(*"abcd")], template="{prompt}!"), "template"),
        (Task(WORD, processors=[BanText(*"abcd")], temperature=1), "options"),
        (Task(WORD, processors=[BanText(*"abce")]), "options"),
    ],
)
def test_another_jobs_output_is_left_alone(source, target, model, task, part):
    run_batch(source, target, Task(WORD, processors=[BanText(*"abcd")]), model)
    before = target.read_bytes()
    with pytest.raises(InputError, match=rf"another job \(different {part}\).*--overwrite"):
        run_batch(source, target, task, model)
    same = Task(WORD, processors=[BanText(*"abcd")], temperature=0, drafts=False)
    assert run_batch(source, target, same, model).resumed == 6
    assert target.read_bytes() == before
    assert run_batch(source, target, task, model, overwrite=True) == Progress(total=6, done=6)
    assert run_batch(source, target, task, model).resumed == 6


def test_the_input_and_the_model_are_known_by_their_content(source, target, tiny_gguf, tmp_path):
    run_batch(source, target, Task(WORD), tiny_gguf)
    source, moved = source.rename(tmp_path / "moved.jsonl"), shutil.copy(tiny_gguf, tmp_path / "moved.gguf")
    assert run_batch(source, target, Task(WORD), moved).resumed == 6
    moved.write_bytes(moved.read_bytes()[:-1] + b"!")
    source.write_text(source.read_text().replace("row", "Row"))
    with pytest.raises(InputError, match="different input and model"):
        run_batch(source, target, Task(WORD), moved)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("out.jsonl.job", lambda lines: [], "no out.jsonl.job says"),
        (
            "out.jsonl.job",
            lambda lines: [line.replace('"version": 1', '"version": 2') for line in lines],
            "version 2",
        ),
        ("out.jsonl", lambda lines: lines[:2] + lines[3:], "did not write its line 3"),
        ("out.jsonl", lambda lines: lines + lines, "did not write its line 7"),
        ("out.jsonl", lambda lines: ["my notes\n"], "did not write its line 1"),
    ],
)
def test_an_edited_output_is_left_alone(source, target, model, name, change, message):
    run_batch(source, target, Task(WORD), model)
    edited = target.with_name(name)
    edited.write_text("".join(change(edited.read_text().splitlines(keepends=True))))
    before = target.read_bytes()
    with pytest.raises(InputError, match=message):
        run_batch(source, target, Task(WORD), model)
    assert target.read_bytes() == before


def test_overwriting_destroys_nothing_if_the_model_fails_to_load(source, target, tmp_path):
    target.write_text("precious")
    with pytest.raises(ModelError):
        run_batch(source, target, Task(WORD), tmp_path / "typo.gguf", overwrite=True)
    assert target.read_text() == "precious"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("in.jsonl", "both the input"),
        (".", "regular file"),
        ("no/out", "no folder"),
        ("out.CSV", "JSON Lines"),
    ],
)
def test_unusable_targets(source, model, name, message):
    with pytest.raises(InputError, match=message):
        run_batch(source, source.parent / name, Task(WORD), model, overwrite=True)


def test_two_runs_cannot_write_one_output(source, target, model):
    def start_another(progress):
        with pytest.raises(InputError, match="another run is writing"):
            run_batch(source, target, Task(WORD), model)

    run_batch(source, target, Task(WORD), model, on_progress=start_another)
    assert len(rows_of(target)) == 6


def test_nothing_is_kept_for_a_finished_row(source, target):
    write_rows(source, ({"id": f"r{n}", "prompt": "Hi"} if n % 4 else {} for n in range(2000)))
    blocks = []

    def measure(progress):
        if progress.done in (500, 1900):
            gc.collect()
            blocks.append(sys.getallocatedblocks())

    # The rows in flight vary from moment to moment, so one at a time.
    with guided.Model(ScriptedBackend(slots=1)) as single:
        run_batch(
            source,
            target,
            Task(Grammar.choice(["a", "b"]), raw=True, drafts=False),
            single,
            on_progress=measure,
        )
    assert blocks[1] - blocks[0] < 1000
