"""The converted model beside the checkpoint that it came from. It needs the transformers extra."""

import pytest

import guided
from tests.conftest import TEST_MODEL

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

PROMPTS = [
    "What is the capital of Norway?",
    "Write a poem about waffles.",
    "Describe Ada Lovelace, born 1815, as JSON.",
    "What is 1234 + 5678?",
    "Write a Python function that reverses a string.",
    "Übersetze ins Englische: Grüße aus Köln!",
    "List three planets,\n  one on each line.",
    "你好, how are you? 🙂",
    "Why is the sky blue?",
    "Is this review positive or negative? 'Cold and late.'",
]
NEAR_TIE = 0.1  # in logits; llama.cpp rounds activations to BF16, and the reference does not


def test_greedy_tokens_are_those_of_transformers(model_path):
    tokenizer = transformers.AutoTokenizer.from_pretrained(TEST_MODEL)
    reference = transformers.AutoModelForCausalLM.from_pretrained(TEST_MODEL, dtype=torch.float32)
    with guided.load(model_path, threads=1) as model:
        results = list(model.map(guided.Request(prompt, max_tokens=16) for prompt in PROMPTS))
    shortfalls = []
    for prompt, result in zip(PROMPTS, results, strict=True):
        messages = [{"role": "user", "content": prompt}]
        start = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_dict=False)
        assert model.template.encode(messages) == start
        ours = [step.token for step in result.steps]
        with torch.no_grad():
            rows = reference(torch.tensor([start + ours])).logits[0, len(start) - 1 : -1]
        shortfalls += [float(row.max() - row[token]) for row, token in zip(rows, ours, strict=True)]
    print(f"{shortfalls.count(0)} of {len(shortfalls)} tokens equal; largest shortfall {max(shortfalls):.3f}")
    assert max(shortfalls) < NEAR_TIE
    assert shortfalls.count(0) > 0.95 * len(shortfalls)
