"""grammars.jsonl: one small case for each kind of fault that users of such engines report."""

import json
from pathlib import Path

import pytest

from guided import Grammar, assert_replays, replay

CASES = list(map(json.loads, Path(__file__).with_name("grammars.jsonl").read_text("utf-8").splitlines()))


@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
def test_case(vocabulary, case):
    grammar = getattr(Grammar, case["kind"])(case["grammar"])
    for text in case["accept"]:
        assert_replays(grammar, text, vocabulary)
        assert_replays(grammar, vocabulary.encode(text), vocabulary)
    for text in case["reject"]:
        assert not replay(vocabulary, grammar, text), text
