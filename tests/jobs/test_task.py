import pytest

from guided import Grammar, GuidedError, Infill
from guided.jobs import Task


@pytest.mark.parametrize(
    ("template", "prompt"),
    [
        ("{name} is {age}", "{age} is 36"),
        ("{{ name }}, {{age}}", "{age}, 36"),
        ('{full name} as {"a": {"b": 1}} or {} or {a: 1}', 'Ada as {"a": {"b": 1}} or {} or {a: 1}'),
        ("{tags} {Prompt}", '["é", true] Hi'),
    ],
)
def test_a_template_fills_in_columns_and_nothing_else(template, prompt):
    row = {"name": "{age}", "age": 36, "full name": "Ada", "tags": ["é", True], "prompt": "Hi"}
    assert Task(template=template).request(row).prompt == prompt


def test_under_a_template_columns_are_only_data():
    request = Task(template="{temperature}", max_tokens=5).request({"temperature": 38.5, "max_token": 1})
    assert (request.prompt, request.temperature, request.max_tokens) == ("38.5", 0, 5)


def test_a_row_overrides_the_jobs_options_and_grammar():
    task = Task({"type": "integer"}, max_tokens=5, top_k=3, layout="compact")
    plain = task.request({"prompt": "Hi", "speed": 1, "expected": 2, "max_tokens": None})
    assert (plain.grammar, plain.max_tokens) == (
        Grammar.json_schema({"type": "integer"}, layout="compact"),
        5,
    )
    own = task.request({"prompt": "Hi", "max_tokens": 9, "schema": {"type": "null"}, "any_order": True})
    assert (own.resolve_grammar(), own.max_tokens, own.top_k) == (
        Grammar.json_schema({"type": "null"}, any_order=True),
        9,
        3,
    )


def test_kinds_of_prompt():
    messages = [{"role": "user", "content": "Hi"}]
    assert Task().request({"messages": messages}).prompt == messages
    assert Task().request({"prompt": "a", "suffix": "b"}).prompt == Infill("a", "b")


def test_csv_cells_get_their_options_types():
    row = {"prompt": "12", "max_tokens": "7", "close": "TRUE", "seed": "", "stop": "END", "choice": '["a"]'}
    request = Task().request(row, from_csv=True)
    assert (request.prompt, request.max_tokens, request.close, request.seed) == ("12", 7, True, None)
    assert (request.stop, request.grammar) == (("END",), Grammar.choice(["a"]))


def test_a_row_cannot_name_a_file_to_write():
    assert Task().request({"prompt": "Hi", "trace": "run.jsonl"}) == Task().request({"prompt": "Hi"})


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"text": "Hi"}, "'prompt' is missing"),
        ({"prompt": " "}, "missing or empty"),
        ({"prompt": 3}, "prompt must be"),
        ({"prompt": "Hi", "temprature": 1}, "did you mean 'temperature'"),
        ({"prompt": "Hi", "max_new_tokens": 1}, "did you mean 'max_tokens'"),
        ({"prompt": "Hi", "response_format": {}}, "did you mean 'schema'"),
        ({"prompt": "Hi", "grammar": "person.json"}, "could mean several grammars"),
        ({"prompt": "Hi", "top_p": 2}, "top_p must be"),
        ({"prompt": "Hi", "regex": "a", "choice": ["a"]}, "one grammar"),
        ({"prompt": "Hi", "any_order": True}, "needs a schema"),
        ({"prompt": "Hi", "schema": 3}, "schema"),
    ],
)
def test_bad_rows(row, message):
    with pytest.raises(GuidedError, match=message):
        Task().request(row).resolve_grammar()


@pytest.mark.parametrize("arguments", [{"top_p": 2}, {"template": "No column"}, {"trace": "run.jsonl"}])
def test_a_bad_task_fails_before_any_row(arguments):
    with pytest.raises(GuidedError):
        Task(**arguments)


@pytest.mark.parametrize("place", ["{price:.2f}", "{name!r}", "{name:>10}", "{count:,}"])
def test_a_format_in_a_template_is_refused_not_sent_unfilled(place):
    with pytest.raises(GuidedError, match="no format"):
        Task(template="{item} " + place)
