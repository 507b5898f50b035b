import gc
import weakref

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from guided import Constraint, Grammar, GuidedError, Vocabulary, replay
from guided.errors import VocabularyError

# Text that a model's own tokenizer changes, drops or takes for a special token.
AWKWARD_TEXTS = [
    "<|im_end|>",
    "<|eot_id|>",
    "<table>",
    "<s>",
    "<unk>",
    "e\u0301",
    "a▁b",
    " a",
    "  \n\t",
    "🦜",
]


def test_the_byte_vocabulary_has_257_tokens():
    vocabulary = Vocabulary.of_bytes()
    assert (len(vocabulary), vocabulary.eos_tokens) == (257, {256})
    assert vocabulary.encode("é!") == [0xC3, 0xA9, 0x21]
    assert len(Constraint(vocabulary, Grammar.regex("a")).compute_mask().words) == 9


@settings(max_examples=40)
@given(st.text(st.characters(min_codepoint=32, max_codepoint=0x3FFFF, exclude_categories=["Cs"])))
def test_decode_undoes_encode(vocabulary, text):
    tokens = vocabulary.encode(text)
    assert vocabulary.decode(tokens) == text
    assert all(map(vocabulary.is_ordinary, tokens))


@pytest.mark.parametrize("text", AWKWARD_TEXTS)
def test_forced_text_stays_text(vocabulary, text):
    constraint = Constraint(vocabulary, Grammar.choice([text]))
    tokens = constraint.start()
    while not (mask := constraint.compute_mask()).is_stop:
        tokens += constraint.commit(mask.tokens()[-1])
    assert vocabulary.decode(tokens) == text
    assert all(map(vocabulary.is_ordinary, tokens + vocabulary.encode(text) + vocabulary.encode_prompt(text)))


@pytest.mark.parametrize(
    "grammar", [Grammar.json_schema({"type": "string"}), Grammar.lark('start: "\\"" T\nT: ~/.*"/')]
)
def test_special_tokens_never_enter_a_string(vocabulary, grammar):
    constraint = Constraint(vocabulary, grammar, fast_forward=False)
    constraint.commit(*vocabulary.encode('"'))
    allowed = set(constraint.compute_mask().tokens().tolist()) - vocabulary.eos_tokens
    assert len(allowed) > len(vocabulary) / 2
    assert all(map(vocabulary.is_ordinary, allowed))


@pytest.mark.parametrize(
    ("name", "size", "ends", "textless"),
    [
        ("llama-bpe", 128256, ["<|end_of_text|>", "<|eot_id|>"], ["<|begin_of_text|>"]),
        ("qwen2", 151936, ["<|endoftext|>", "<|im_end|>"], ["[PAD151935]"]),
        ("gemma-4", 262144, ["<eos>"], ["<pad>", "<unk>", "<unused7>"]),
        ("llama-spm", 32000, ["</s>"], ["<unk>", "<s>"]),
        ("starcoder", 49152, ["<|endoftext|>"], ["<fim_prefix>"]),
    ],
)
def test_gguf_ends_and_textless_tokens(vocabulary_named, name, size, ends, textless):
    vocabulary = vocabulary_named(name)
    assert len(vocabulary) == size
    assert {vocabulary.special_tokens[end] for end in ends} <= vocabulary.eos_tokens
    assert vocabulary.decode(vocabulary.special_tokens[name] for name in textless) == ""


def test_every_end_token_ends_a_text(vocabulary):
    for end in vocabulary.eos_tokens:
        assert replay(vocabulary, Grammar.regex("a+"), [*vocabulary.encode("a"), end])
        assert not replay(vocabulary, Grammar.regex("a+"), [end])


def test_infill_tokens(vocabulary_named):
    vocabulary = vocabulary_named("starcoder")
    assert vocabulary.show(vocabulary.infill) == "<fim_prefix> <fim_suffix> <fim_middle>"
    assert vocabulary_named("llama-spm").infill is None


def test_only_a_prompt_gets_sentencepieces_leading_space(vocabulary_named):
    vocabulary = vocabulary_named("llama-spm")
    assert vocabulary.show(vocabulary.encode_prompt("Hello world")) == "' Hello' ' world'"
    assert vocabulary.show(vocabulary.encode("Hello world")) == "'Hello' ' world'"


def test_a_gguf_and_its_tokenizer_json_agree(model_path, vocabulary_named):
    from_gguf, from_json = Vocabulary.from_gguf(model_path), vocabulary_named("tokenizer.json")
    text = 'Ada said: {"größe": 1815}\n\n  done'
    assert from_gguf.fingerprint == from_json.fingerprint != Vocabulary.of_bytes().fingerprint
    assert from_gguf.encode(text) == from_json.encode(text)


def test_a_vocabulary_outlives_its_model(model_path):
    from llama_cpp import Llama

    llama = Llama(str(model_path), vocab_only=True, verbose=False)
    expected = llama.tokenize(b"Hello there", add_bos=False)
    vocabulary = Vocabulary.from_llama(llama)
    llama.close()
    del llama
    gc.collect()
    assert Constraint(vocabulary, Grammar.regex("Hello there\n")).start()[:2] == expected


def test_a_byte_without_a_token_is_an_error_with_its_cause(vocabulary_named):
    vocabulary = vocabulary_named("tokenizer.json")
    missing = chr(vocabulary.trie.missing_bytes[0])
    with pytest.raises(VocabularyError, match="no token for the byte 0x04"):
        vocabulary.encode(missing)
    with pytest.raises(GuidedError, match="no tokens for"):
        Constraint(vocabulary, Grammar.choice([f"a{missing}b"])).start()


def test_without_a_tokenizer_the_longest_token_wins_unless_it_leads_nowhere():
    vocabulary = Vocabulary.from_tokens([b"a", b"ab", b"abc", b"cd", b"<end>"], eos=4)
    assert vocabulary.encode("abcab") == [2, 1]
    assert vocabulary.encode("abcd") == [1, 3]


@pytest.mark.parametrize("kind", [str, bytes])
def test_a_tokenize_callback_takes_text_or_bytes(kind):
    def tokenize(text):
        if not isinstance(text, kind):
            raise TypeError(text)
        return [0] * len(text)

    vocabulary = Vocabulary.from_tokens([b"a", b"aa", b"b", b"<end>"], eos=3, tokenize=tokenize)
    assert vocabulary.encode("aa") == [0, 0]
    assert vocabulary.encode("baa") == [2, 1]  # the callback's answer spells another text


def test_tokens_that_are_alike_are_all_found(vocabulary_named):
    vocabulary = vocabulary_named("llama-spm")
    for piece, count in [(b"a", 2), (b" the", 1), (b"no such token", 0)]:
        alike = [token for token, text in enumerate(vocabulary.token_bytes) if text == piece]
        assert vocabulary.tokens_of(piece) == alike
        assert len(alike) == count


def test_show_is_one_printable_line(small):
    tokens = [*small.encode("abc\n\x1b"), 0xC3, small.eos, small.special_tokens["<think>"]]
    assert small.show(tokens) == r"'abc' '\n' '\x1b' b'\xc3' <eos> <think>"


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Vocabulary.from_tokens(["a"], eos=0), "as bytes"),
        (lambda: Vocabulary.from_tokens([b"a"], eos=1), "no token 1"),
        (lambda: Vocabulary.from_tokens([b"a"], eos=[]), "end token"),
        (lambda: Vocabulary.of_bytes().decode([257]), "outside the vocabulary"),
        (lambda: Vocabulary.of_bytes().decode([-1]), "outside the vocabulary"),
        (lambda: Vocabulary.of_bytes().encode("\ud800"), "surrogate"),
        (lambda: Vocabulary.of_bytes().encode(5), "not int"),
        (lambda: Vocabulary.from_gguf(__file__), "not a GGUF file"),
        (lambda: Vocabulary.from_tokenizer_json(__file__), "not a tokenizer.json"),
    ],
)
def test_mistakes_name_their_cause(call, cause):
    with pytest.raises(GuidedError, match=cause):
        call()


def test_a_dropped_vocabulary_is_freed():
    vocabulary = Vocabulary.from_tokens([b"a", b"<end>"], eos=1)
    Constraint(vocabulary, Grammar.regex("aa")).start()
    reference = weakref.ref(vocabulary)
    del vocabulary
    gc.collect()
    assert reference() is None
