import pytest

from guided import Grammar

ANY_JSON = Grammar.json_schema({})


@pytest.mark.parametrize(
    ("before", "after", "wanted", "field"),
    [
        ("", '{"a": 1}', "```", ""),
        ('{"a":', " 1}", ' "', "/a"),
        ('{"a": "x', '"}', "yz", "/a"),
        ('{"a": 18', ', "b": 2}', "-", "/a"),
        ('{"a": 18', ', "b": 2}', "}", "/b"),
        ('{"a": 1, "', 'b/c": 2}', "born", "/b~1c"),
        ('{"a": [1, 2', '], "b": 2}', ",", "/a"),
        ('{"a": [[1]', '], "b": 2}', ",", "/a"),
        ('{"a": [{"x": []}]', ', "b": 2}', "}", "/b"),
        ('{"a": [{"7b": "x', '"}]}', "y", "/a/*/7b"),
        ('{"a": 1', "}", ",", ""),
    ],
)
def test_an_override_is_laid_to_the_field_at_fault(trace_of, before, after, wanted, field):
    trace = trace_of(ANY_JSON, before + after, wanted={len(before): (wanted, 0.5)})
    assert [override.field for override in trace.overrides] == [field]


def test_fields_rank_by_the_probability_that_was_overridden(trace_of):
    wanted = {5: ('"', 0.6), 12: ("x", 0.25), 13: ("y", 0.5)}
    overrides = trace_of(ANY_JSON, '{"a":1,"b":"cd"}', wanted=wanted).overrides
    assert overrides == [("/b", 0.75, 2, 13, "y"), ("/a", 0.6, 1, 5, '"')]


@pytest.mark.parametrize("wanted", ["\n\n", "true", " tr"])
def test_a_wish_for_other_whitespace_or_other_tokens_is_no_override(trace_of, wanted):
    assert trace_of(ANY_JSON, "[true]", wanted={1: (wanted, 0.9)}).overrides == []


def test_other_text_is_listed_by_token(trace_of):
    trace = trace_of(
        Grammar.regex("[ab]+"), "..ab", wanted={0: ("y", 0.9), 3: ("x", 0.5)}, grammar_steps=(2, 4)
    )
    assert [override.field for override in trace.overrides] == ["token 3"]
