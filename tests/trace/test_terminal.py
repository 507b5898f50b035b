import re

import pytest

COLOUR = re.compile(r"\x1b\[[0-9;]+m")


@pytest.mark.parametrize("each_token", [False, True])
def test_the_only_escape_codes_are_colours(hostile_trace, each_token):
    drawn = COLOUR.sub("", hostile_trace.to_terminal(each_token=each_token))
    assert drawn.replace("\n", "").isprintable()
    assert r"\x1b[2J\x9b1m\r\u202e" in drawn


def test_without_colour_the_text_comes_first_and_whole(trace_of):
    drawn = trace_of(None, "晴れ\n\tok").to_terminal(color=False)
    assert drawn.startswith("晴れ\n\tok\n\n10 tokens: 10 sampled, 0 forced, 0 drafted")
    assert "\x1b" not in drawn


def test_each_origin_and_confidence_has_its_own_colour(trace_of):
    trace = trace_of(None, "aaaaa")
    looks = [("forced", 1), ("drafted", 1), ("sampled", 1), ("sampled", 0.7), ("sampled", 0.2)]
    for at, (origin, probability) in enumerate(looks):
        trace.steps[at] = trace.steps[at]._replace(origin=origin, probability=probability)
    assert len(set(re.findall(COLOUR.pattern + "a", trace.to_terminal()))) == 5


def test_a_run_with_no_tokens(trace_of):
    assert "0 tokens" in trace_of(None, "", "cancelled").to_terminal(each_token=True)
