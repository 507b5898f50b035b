"""Replays the labelled instances of a schema, for MaskBench and the JSON Schema Test Suite."""

import argparse
import json
from pathlib import Path
from typing import NamedTuple

from guided import Grammar, GuidedError, Vocabulary, replay


class Outcome(NamedTuple):
    """`wrong` has the indexes of the instances that got the other verdict than their label."""

    refusal: str | None
    wrong: list[int]


def replay_instances(schema, tests, vocabulary=None):
    """A refused schema rejects every instance."""
    try:
        grammar = Grammar.json_schema(schema, extra_keys=True, any_order=True)
    except GuidedError as error:
        return Outcome(str(error), [index for index, test in enumerate(tests) if test["valid"]])
    vocabulary = vocabulary or Vocabulary.of_bytes()
    texts = [json.dumps(test["data"], ensure_ascii=False) for test in tests]
    verdicts = [_replays(vocabulary, grammar, text) for text in texts]
    return Outcome(None, [index for index, test in enumerate(tests) if verdicts[index] != test["valid"]])


def _replays(vocabulary, grammar, text):
    try:
        return replay(vocabulary, grammar, text).ok
    except GuidedError:  # a text with a lone surrogate has no tokens
        return False


def parser_for(description):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path)
    return parser
