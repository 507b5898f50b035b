"""Each file of schemas/ has a folder of samples/ under its name."""

import json
from pathlib import Path

import pytest

from guided import Grammar, assert_replays, replay, validate

ROOT = Path(__file__).parents[2]
GRAMMARS = {file.name.partition(".")[0]: file for file in sorted((ROOT / "schemas").iterdir())}


def samples(name, pattern):
    files = sorted((ROOT / "samples" / name).glob(pattern))
    assert files, f"samples/{name} has no {pattern}"
    return [file.read_text("utf-8").removesuffix("\n") for file in files]


@pytest.mark.parametrize("name", GRAMMARS)
def test_valid_samples_replay_and_invalid_ones_do_not(vocabulary, name):
    grammar = Grammar.from_file(GRAMMARS[name])
    for text in samples(name, "valid*"):
        assert_replays(grammar, text, vocabulary)
    for text in samples(name, "invalid*"):
        assert replay(vocabulary, grammar, text).kind in ("outside_grammar", "incomplete")


@pytest.mark.parametrize(
    "name", [name for name in GRAMMARS if (ROOT / "samples" / name / "valid.json").exists()]
)
def test_the_validator_agrees(name):
    schema = Grammar.from_file(GRAMMARS[name]).schema
    assert not any(validate(schema, json.loads(text)) for text in samples(name, "valid*"))
    assert all(validate(schema, json.loads(text)) for text in samples(name, "invalid*"))


@pytest.mark.parametrize("name", GRAMMARS)
def test_recorded_token_streams_replay(vocabulary_named, name):
    (tokens,) = map(json.loads, samples(name, "smollm2.ids.json"))
    assert_replays(Grammar.from_file(GRAMMARS[name]), tokens, vocabulary_named("tokenizer.json"))
