import dataclasses
import math
import pickle

import numpy as np
import pytest

from guided.errors import RequestError
from guided.limits import MAX_DRY_BREAKERS
from guided.sampling import BanText, SamplingOptions

FIELDS = dataclasses.fields(SamplingOptions)


@pytest.mark.parametrize("name", [field.name for field in FIELDS])
@pytest.mark.parametrize("value", ["1", math.nan, math.inf, -1e9, 10**400, [None], object()], ids=type)
def test_every_option_refuses_nonsense_by_name(name, value):
    with pytest.raises(RequestError, match=name) as caught:
        SamplingOptions(**{name: value})
    assert caught.value.field == name


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("temperature", -0.1),
        ("temperature", True),
        ("top_k", 2.5),
        ("top_p", 1.01),
        ("min_p", -0.01),
        ("repeat_penalty", 0),
        ("repeat_last_n", -2),
        ("mirostat", 3),
        ("penalize_newline", 0),
        ("logit_bias", {1: math.nan}),
        ("logit_bias", {1: math.inf}),
        ("logit_bias", {1: True}),
        ("logit_bias", {-1: 1}),
        ("logit_bias", {"": 1}),
        ("logit_bias", {"\ud800": 1}),
        ("logit_bias", [[1, 2, 3]]),
        ("dry_sequence_breakers", ["\ud800"]),
        ("processors", BanText("e")),
        ("processors", [BanText]),
    ],
)
def test_near_misses_are_refused(name, value):
    with pytest.raises(RequestError) as caught:
        SamplingOptions(**{name: value})
    assert caught.value.field == name


def test_the_limit_on_breakers_counts_distinct_ones():
    breakers = [str(number) for number in range(MAX_DRY_BREAKERS)]
    assert len(SamplingOptions(dry_sequence_breakers=breakers * 2).dry_sequence_breakers) == MAX_DRY_BREAKERS
    with pytest.raises(RequestError, match="limit"):
        SamplingOptions(dry_sequence_breakers=[*breakers, "x"])


def test_digits_are_an_id_as_a_key_and_text_in_a_pair():
    assert SamplingOptions(logit_bias={"7": 1, "a": False}).logit_bias == ((7, 1.0), ("a", -math.inf))
    options = SamplingOptions(logit_bias=[["7", 1]])
    assert dataclasses.replace(options, top_k=1).logit_bias == (("7", 1.0),)


def test_options_are_plain_values():
    options = SamplingOptions(top_k=np.int64(3), top_p=np.float32(0.5), logit_bias={1: 2}, processors=[])
    assert {pickle.loads(pickle.dumps(options))} == {options}
    assert (type(options.top_k), type(options.top_p)) == (int, float)
    assert all(field.metadata["help"] for field in FIELDS)
