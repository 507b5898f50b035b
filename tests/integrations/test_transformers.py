"""These need the `transformers` extra, and are skipped without it."""

import json
import re
from pathlib import Path

import jsonschema_rs
import pytest

from guided import Grammar, IncompleteError, Vocabulary, integrations
from guided.errors import ConstraintError, RequestError, VocabularyError
from tests.conftest import TEST_MODEL

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
TransformersProcessor = integrations.TransformersProcessor

DIGITS = Grammar.regex("[0-9]{6}")


@pytest.fixture(scope="module")
def tokenizer():
    return transformers.AutoTokenizer.from_pretrained(TEST_MODEL, padding_side="left")


@pytest.fixture(scope="module")
def model():
    return transformers.AutoModelForCausalLM.from_pretrained(TEST_MODEL, dtype=torch.float32)


@pytest.fixture
def generate(model, tokenizer):
    def run(processor, *prompts, **options):
        chats = [[{"role": "user", "content": prompt}] for prompt in prompts]
        inputs = tokenizer.apply_chat_template(
            chats, add_generation_prompt=True, padding=True, return_tensors="pt"
        )
        return model.generate(**inputs, logits_processor=[processor], **{"max_new_tokens": 80, **options})

    return run


def test_a_padded_batch_gives_valid_json(generate, tokenizer, person):
    processor = TransformersProcessor(tokenizer, person)
    output = generate(processor, "Ada Lovelace, born 1815", "The mathematician Alan Turing was born in 1912.")
    texts = [
        text.rpartition("assistant\n")[2] for text in tokenizer.batch_decode(output, skip_special_tokens=True)
    ]
    assert processor.parse(output) == processor.parse(output) == [json.loads(text) for text in texts]
    assert all(jsonschema_rs.is_valid(person, json.loads(text)) for text in texts)
    assert [json.loads(text)["name"] for text in texts] == ["Ada Lovelace", "Alan Turing"]


def test_sampled_rows_end_apart_and_the_processor_serves_again(generate, tokenizer):
    torch.manual_seed(1)
    processor = TransformersProcessor(tokenizer, Grammar.regex("[0-4]|[5-9]{5}"))
    options = {"do_sample": True, "temperature": 9.0, "top_k": 10, "num_return_sequences": 6}
    padding = tokenizer.convert_tokens_to_ids("<repo_name>")
    values = processor.parse(generate(processor, "A number", pad_token_id=padding, **options))
    assert {len(value) for value in values} == {1, 5}
    [again] = processor.parse(generate(processor, "Another number", return_dict_in_generate=True))
    assert all(re.fullmatch("[0-4]|[5-9]{5}", value) for value in [*values, again])


def test_a_cut_off_row_is_incomplete(generate, tokenizer):
    schema = {"type": "array", "items": {"type": "string", "minLength": 3}, "minItems": 2}
    processor = TransformersProcessor(tokenizer, schema)
    with pytest.raises(IncompleteError):
        processor.parse(generate(processor, "Two long sentences", max_new_tokens=3))


@pytest.mark.parametrize(
    ("options", "name"), [({"num_beams": 2}, "beam search"), ({"prompt_lookup_num_tokens": 3}, "assisted")]
)
def test_methods_that_take_tokens_back_are_refused(generate, tokenizer, options, name):
    with pytest.raises(RequestError, match=name):
        generate(TransformersProcessor(tokenizer, DIGITS), "A number", **options)


def test_reordered_rows_are_refused_in_any_loop():
    processor, scores = TransformersProcessor(Vocabulary.of_bytes(), DIGITS), torch.zeros(2, 257)
    for rows in [(b"x", b"x"), (b"x1", b"x2")]:
        processor(torch.tensor([list(row) for row in rows]), scores)
    with pytest.raises(ConstraintError, match="reordered"):
        processor(torch.tensor([list(b"x23"), list(b"x24")]), scores)


@pytest.mark.parametrize("width", [250, 257, 301])
def test_logits_keep_their_width_type_and_device(width):
    processor, prompt = TransformersProcessor(Vocabulary.of_bytes(), DIGITS), torch.tensor([[1]])
    masked = processor(prompt, torch.ones(1, width, dtype=torch.bfloat16))
    assert masked.dtype == torch.bfloat16
    assert masked[0].tolist() == [1 if token in range(48, 58) else -torch.inf for token in range(width)]
    # A tensor on the "meta" device has no data, so any copy to the CPU would raise.
    assert processor(prompt, torch.empty(1, width, device="meta")).is_meta


def test_mistakes_are_named(tokenizer):
    with pytest.raises(VocabularyError, match="tokenizer"):
        TransformersProcessor(TEST_MODEL, DIGITS)
    with pytest.raises(RequestError, match="last generate call"):
        TransformersProcessor(tokenizer, DIGITS).parse(torch.tensor([[1, 2]]))


def test_the_example_of_the_docs():
    page = (Path(__file__).parents[2] / "docs" / "integrations.md").read_text(encoding="utf-8")
    [example] = re.findall(r"```py\n(.*?)```", page, re.DOTALL)
    namespace = {}
    exec(example, namespace)
    assert [jsonschema_rs.is_valid(namespace["schema"], each) for each in namespace["people"]] == [True, True]
