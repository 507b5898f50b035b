import json
import shutil

import pytest

from guided import Grammar, Vocabulary, replay
from guided.errors import VocabularyError


def added(token, content, special):
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    return {"id": token, "content": content, "special": special, **flags}


@pytest.fixture
def sentencepiece(tmp_path):
    """A tokenizer in the manner of Llama 2's: byte fallbacks, and ▁ for a space."""
    pieces = ["<unk>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256)), "▁", "a", "b", "▁a", "ab"]
    space = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "first", "split": False}
    source = {
        "version": "1.0",
        "added_tokens": [added(0, "<unk>", True), added(1, "</s>", True), added(263, "<think>", False)],
        "pre_tokenizer": space,
        "decoder": {"type": "Sequence", "decoders": [space, {"type": "ByteFallback"}]},
        "model": {
            "type": "BPE",
            "unk_token": "<unk>",
            "byte_fallback": True,
            "vocab": {piece: token for token, piece in enumerate(pieces)},
            "merges": [["▁", "a"], ["a", "b"]],
        },
    }
    (tmp_path / "tokenizer.json").write_text(json.dumps(source))
    return tmp_path / "tokenizer.json"


def test_sentencepiece_spaces_and_byte_fallbacks(sentencepiece):
    vocabulary = Vocabulary.from_tokenizer_json(sentencepiece, eos="</s>")
    assert vocabulary.show(vocabulary.encode("ab aé")) == r"'ab' ' a' b'\xc3' b'\xa9'"
    assert vocabulary.show(vocabulary.encode_prompt("a")) == "' a'"
    assert vocabulary.markers == {263}
    assert replay(vocabulary, Grammar.choice(["a▁b <think>"]), "a▁b <think>")


def test_alone_it_has_the_ends_with_well_known_names(tokenizer_json, tmp_path):
    vocabulary = Vocabulary.from_tokenizer_json(shutil.copy(tokenizer_json, tmp_path))
    assert (vocabulary.eos, vocabulary.eos_tokens) == (2, {0, 2})


def test_an_end_with_another_name_must_be_given(sentencepiece):
    sentencepiece.write_text(sentencepiece.read_text().replace("</s>", "<fin>"))
    with pytest.raises(VocabularyError, match="pass eos="):
        Vocabulary.from_tokenizer_json(sentencepiece)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("tokenizer_config.json", {"eos_token": "<think>"}),
        ("special_tokens_map.json", {"eos_token": {"content": "<think>"}}),
        ("generation_config.json", {"eos_token_id": [263, 1]}),
    ],
)
def test_the_ends_come_from_the_files_beside_it(sentencepiece, tmp_path, name, settings):
    (tmp_path / name).write_text(json.dumps(settings))
    vocabulary = Vocabulary.from_tokenizer_json(tmp_path)
    assert (vocabulary.eos, vocabulary.eos_tokens) == (263, {1, 263})


def test_truncation_in_the_file_does_not_cut_a_prompt(sentencepiece):
    truncation = {"max_length": 2, "strategy": "LongestFirst", "stride": 0, "direction": "Right"}
    sentencepiece.write_text(json.dumps({**json.loads(sentencepiece.read_text()), "truncation": truncation}))
    assert len(Vocabulary.from_tokenizer_json(sentencepiece, eos=1).encode_prompt("a a a a")) == 4


def test_a_tokenizer_that_loses_spaces_is_refused(sentencepiece):
    source = json.loads(sentencepiece.read_text())
    sentencepiece.write_text(json.dumps({**source, "pre_tokenizer": {"type": "Whitespace"}, "decoder": None}))
    with pytest.raises(VocabularyError, match="no exact text"):
        Vocabulary.from_tokenizer_json(sentencepiece, eos=1)
