import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from guided.errors import InputError
from guided.jobs import Task
from guided.jobs.rows import read_rows

EXPECTED = [("a", "Hello, wörld"), ("b", 'Two\nlines; "quoted"')]
CSV = 'id,prompt\na,"Hello, wörld"\nb,"Two\nlines; ""quoted"""\n'
JSONL = '{"id": "a", "prompt": "Hello, wörld"}\n{"id": "b", "prompt": "Two\\nlines; \\"quoted\\""}\n'


def read(folder, name, text):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return list(read_rows(folder / name, Task().check_columns))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("in.csv", CSV),
        ("IN.CSV", "\ufeff" + CSV.replace("\n", "\r\n")),
        ("in.csv", CSV.encode("utf-16")),
        ("in.csv", "\n\n" + CSV.replace("\nb", "\n,\n\nb").rstrip()),
        ("in.csv", 'id;prompt\na;Hello, wörld\nb;"Two\nlines; ""quoted"""\n'),
        ("in.csv", 'sep=;\nid;prompt\na;Hello, wörld\nb;"Two\nlines; ""quoted"""\n'),
        ("in.tsv", 'id\tprompt\na\tHello, wörld\nb\t"Two\nlines; ""quoted"""\n'),
        ("in.csv", CSV.replace("id,prompt", ' ID , "Prompt",,')),
        ("in.jsonl", JSONL),
        ("IN.JSONL", "\ufeff\r\n" + JSONL.replace("\n", "\r\n\r\n").rstrip()),
        ("in.txt", JSONL),
    ],
)
def test_files_as_people_save_them(tmp_path, name, text):
    rows = read(tmp_path, name, text)
    assert [(row.id, row.columns["prompt"]) for row in rows] == EXPECTED
    assert [(row.number, row.problem) for row in rows] == [(1, None), (2, None)]


@given(st.lists(st.text(',;|\t"\n aé\u2028', min_size=1).map("x{}".format)), st.sampled_from(",;\t"))
def test_what_csv_writes_is_read_back(tmp_path, prompts, separator):
    with (tmp_path / "in.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([("id", "prompt"), *enumerate(prompts)])
    rows = read_rows(tmp_path / "in.csv", Task().check_columns)
    assert [row.columns["prompt"] for row in rows] == prompts


def test_one_column_may_hold_any_separator_and_any_length(tmp_path):
    prompts = ["One, two; three", "x" * 200_000]
    rows = read(tmp_path, "in.csv", "\n".join(["prompt", *prompts]))
    assert [(row.id, row.columns["prompt"]) for row in rows] == list(enumerate(prompts, 1))


@pytest.mark.parametrize(
    ("name", "text", "problem"),
    [
        ("in.csv", "id,prompt\n\na,one, two\nb,fine", "line 3: 3 cells, but the header has 2"),
        ("in.csv", "id,prompt\na\nb,fine", "line 2: 1 cells"),
        ("in.csv", 'id,prompt\na,"one" two\nb,fine', "line 2: a quote is out of place"),
        ("in.jsonl", '\n{"prompt": \n{"id": "b"}', "line 2, column"),
        ("in.jsonl", '"Hi"\n{"id": "b"}', "line 1: a row is an object"),
    ],
)
def test_a_bad_row_has_its_line_and_the_next_is_read(tmp_path, name, text, problem):
    bad, good = read(tmp_path, name, text)
    assert bad.problem.startswith(problem)
    assert (good.id, good.number, good.problem) == ("b", 2, None)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("in.csv", "My prompts\nid,prompt\na,Hi", r"line 1 \(the header\).*no column 'prompt'.*'My prompts'"),
        ("in.csv", "prompt,Prompt\na,b", "2 columns are named 'prompt'"),
        ("in.csv", 'id,prompt\na,"open\nb,lost\nc,lost', "line 2: a quote that opens here is never closed"),
        ("in.csv", "prompt\ncafé".encode("cp1252"), "2: .*UTF-8"),
        ("in.json", '[{"prompt": "Hi"}]', "not JSON Lines"),
        ("in.jsonl", '{\n  "prompt": "Hi"\n}', "not JSON Lines"),
        ("in.txt", "id,prompt\na,Hi", "must be named .csv"),
    ],
)
def test_a_file_that_would_be_misread_is_refused(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, name, text)


def test_a_broken_row_keeps_its_id_where_that_is_whole(tmp_path):
    rows = read(
        tmp_path, "in.jsonl", '{"x": NaN, "id": "a"}\n{"id": "b", "prompt": "H\n{"id": "cut\n{"id": 12\n'
    )
    assert [(row.id, bool(row.problem)) for row in rows] == [("a", True), ("b", True), (3, True), (4, True)]


def test_json_lines_exported_from_a_spreadsheet_keep_their_id_and_prompt(tmp_path):
    (tmp_path / "in.jsonl").write_text('{"ID": "a", "Prompt": "Hi"}\n{"id": "b", "ID": "c", "prompt": "Ho"}')
    rows = read_rows(tmp_path / "in.jsonl", lambda columns: None)
    assert [(row.id, row.columns["prompt"]) for row in rows] == [("a", "Hi"), ("b", "Ho")]
