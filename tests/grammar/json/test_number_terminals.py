import json
import math
from fractions import Fraction

import jsonschema_rs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from guided.grammar.json.numbers import helper_terminals, is_expressible_multiple, number_terminal
from tests.grammar.json.terminal import Terminal

small = st.builds(
    lambda units, places: Fraction(units, 10**places), st.integers(-1200, 1200), st.integers(0, 3)
)
floats = st.floats(allow_nan=False, allow_infinity=False).map(lambda number: Fraction(repr(number)))
bounds = st.none() | small | floats | st.integers(-(2**70), 2**70).map(Fraction)
steps = st.sampled_from(["2", "3", "7", "10", "300", "0.25", "0.01", "1.5"]).map(Fraction)


def _keywords(ends, **others):
    return st.fixed_dictionaries(
        {
            "minimum": ends,
            "maximum": ends,
            "exclusive_minimum": st.booleans(),
            "exclusive_maximum": st.booleans(),
            **others,
        }
    )


def _is_valid(x, minimum, maximum, exclusive_minimum, exclusive_maximum, integer=None, **lists):
    return (
        (minimum is None or x > minimum or (x == minimum and not exclusive_minimum))
        and (maximum is None or x < maximum or (x == maximum and not exclusive_maximum))
        and integer in (None, x.denominator == 1)
        and all(x % step == 0 for step in lists.get("multiples", ()))
        and all(x % step != 0 for step in lists.get("not_multiples", ()))
        and x not in lists.get("excluded", ())
    )


def _assert_sound(terminal, keywords):
    for text in terminal.samples(12):
        assert _is_valid(Fraction(text), **keywords), text
        assert _is_valid(Fraction(repr(json.loads(text))), **keywords), f"{text} as a float"


@settings(max_examples=150)
@given(_keywords(bounds, integer=st.sampled_from([None, True])))
def test_a_range_holds_as_written_and_as_read(keywords):
    terminal = Terminal(number_terminal(**keywords))
    _assert_sound(terminal, keywords)
    ends = [end for end in (keywords["minimum"], keywords["maximum"]) if end is not None and abs(end) < 1e22]
    nearby = [math.floor(end) + offset for end in ends for offset in (-1, 0, 1, 2)]
    if not keywords["integer"]:
        near = [float(end) for end in ends if abs(end) > 1e-3]
        nearby += [math.nextafter(end, towards) for end in near for towards in (-math.inf, end, math.inf)]
    for text in map(json.dumps, nearby):
        assert terminal.accepts(text) == _is_valid(Fraction(text), **keywords), text


@settings(max_examples=80)
@given(
    _keywords(
        st.none() | small | st.sampled_from([10**14, 10**15, -(10**17), 10**25]).map(Fraction),
        integer=st.sampled_from([None, True, False]),
        multiples=st.lists(steps, max_size=2).map(tuple),
        not_multiples=st.lists(steps, max_size=1).map(tuple),
        excluded=st.lists(st.integers(-3, 3).map(Fraction), max_size=2).map(tuple),
    )
)
def test_multiples_and_exclusions_are_exact(keywords):
    terminal = Terminal(number_terminal(**keywords))
    _assert_sound(terminal, keywords)
    numbers = [*range(-22, 23), 300, 2100, -900]
    if not keywords["integer"]:
        numbers += [19.99, 19.991, *(eighths / 8 for eighths in range(-26, 26))]
    for text in map(json.dumps, numbers):
        assert terminal.accepts(text) == _is_valid(Fraction(text), **keywords), text


@given(st.floats(allow_nan=False, allow_infinity=False, max_value=1.7e308, min_value=-1.7e308))
def test_a_free_number_takes_any_float_as_python_prints_it(number):
    assert Terminal(number_terminal()).accepts(json.dumps(number))


@pytest.mark.parametrize(
    ("keywords", "accepted", "rejected"),
    [
        ({}, "1.7976931348623157e308", "1.8e308"),
        ({}, "12E3", "1e999"),
        ({}, "-0.5", "1." + "0" * 40),
        ({"integer": True}, "9" * 30, "9" * 31),
        ({"maximum": Fraction(1), "exclusive_maximum": True}, "0.9999999999999999", "0.99999999999999999999"),
        ({"minimum": Fraction(0), "exclusive_minimum": True}, "1e-300", "1e-330"),
        ({"integer": False}, "1.5", "1.00000000000000000001"),
        ({"integer": True, "maximum": Fraction(2**63 - 1)}, str(2**63 - 1), str(2**63)),
        ({"integer": True, "maximum": Fraction(2**128)}, str(2**128), str(2**128 + 1)),
        ({"minimum": Fraction("2e-40"), "maximum": Fraction("3e-40")}, "2.5e-40", "0.0"),
        ({"not_multiples": (Fraction(1, 2),)}, "0.25", "444444444444444000000.0"),
        ({"multiples": (Fraction(3600),)}, "86400", "86401"),
    ],
)
def test_edges(keywords, accepted, rejected):
    terminal = Terminal(number_terminal(**keywords))
    assert terminal.accepts(accepted)
    assert not terminal.accepts(rejected)


def test_a_model_is_not_lured_into_an_exponent():
    terminal = Terminal(number_terminal(minimum=Fraction(0), maximum=Fraction(1)))
    assert terminal.accepts("1e-07")
    assert not terminal.can_start_with("8")
    assert not terminal.can_start_with("-")


@pytest.mark.parametrize("step", [3, 0.01, 0.1, 2.5])
def test_an_independent_validator_accepts_the_multiples(step):
    oracle = jsonschema_rs.Draft202012Validator({"multipleOf": step})
    for text in Terminal(number_terminal(multiples=(Fraction(str(step)),))).samples(60):
        assert oracle.is_valid(json.loads(text)), text


def test_a_step_with_too_many_remainders_is_left_to_a_guard():
    assert is_expressible_multiple(Fraction(10**9))
    assert not is_expressible_multiple(Fraction("0.123456789"))


def test_a_schemas_own_text_cannot_call_up_helper_terminals():
    assert helper_terminals('start: "MULTIPLE_99991_1_99" | /MULTIPLE_7_1_9/') == ""
