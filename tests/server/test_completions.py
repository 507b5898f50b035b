import pytest

from guided import Vocabulary
from guided.constraint.vocabulary import InfillTokens
from tests.server.harness import error_of, serving

pytestmark = pytest.mark.filterwarnings("ignore:deprecated:DeprecationWarning")  # the client, of this route


def create(served, **fields):
    return served.openai.completions.create(model="any", **fields)


def test_the_prompt_is_continued_without_a_template(served):
    served.says(" upon a time", after="Once")
    answer = create(served, prompt="Once")
    assert (answer.choices[0].text, answer.choices[0].finish_reason) == (" upon a time", "stop")
    assert (answer.object, answer.usage.prompt_tokens) == ("text_completion", 4)
    assert create(served, prompt="Once", echo=True, stop=" a").choices[0].text == "Once upon"


def test_choices_are_numbered_prompt_by_prompt(served):
    answer = create(served, prompt=["A", "BB"], n=2, echo=True, extra_body={"guided_choice": ["!"]})
    assert [(c.index, c.text) for c in answer.choices] == list(enumerate(["A!", "A!", "BB!", "BB!"]))
    assert answer.usage.prompt_tokens == 3


def test_logprobs_have_offsets_in_characters_streamed_or_not(served):
    served.says("aéb", after="Go")
    whole = create(served, prompt="Go", logprobs=2).choices[0].logprobs
    assert whole.tokens == ["a", "\\xc3", "\\xa9", "b"]
    assert whole.text_offset == [2, 3, 4, 4]
    assert [top[token] for top, token in zip(whole.top_logprobs, whole.tokens, strict=True)] == (
        whole.token_logprobs
    )
    # The spec's type for a chunk forbids the null finish reason that its own example shows.
    lenient = served.openai.with_options(_extra_kwargs={"_strict_response_validation": False})
    choices = [
        c.choices[0] for c in lenient.completions.create(model="", prompt="Go", logprobs=2, stream=True)
    ]
    assert "".join(choice.text for choice in choices) == "aéb"
    assert [at for choice in choices[:-1] for at in choice.logprobs.text_offset] == whole.text_offset
    assert choices[-1].finish_reason == "stop"


def test_a_suffix_uses_the_infill_tokens():
    tokens = [bytes([byte]) for byte in range(256)] + [b"<eos>", b"<pre>", b"<suf>", b"<mid>"]
    marks = InfillTokens(prefix=257, suffix=258, middle=259)
    with serving(vocabulary=Vocabulary.from_tokens(tokens, 256, special=marks, infill=marks)) as served:
        served.says("b", after="<mid>")
        assert create(served, prompt="a", suffix="c").choices[0].text == "b"
        assert served.tokens[:5] == [257, ord("a"), 258, ord("c"), 259]


@pytest.mark.parametrize(
    ("fields", "param"),
    [
        ({"suffix": "end"}, "suffix"),
        ({"prompt": None}, "prompt"),
        ({"prompt": []}, "prompt"),
        ({"prompt": [1, 2]}, "prompt"),
        ({"prompt": ["a"] * 65, "n": 2}, "prompt"),
        ({"echo": True, "logprobs": 0}, "echo"),
        ({"logprobs": True}, "logprobs"),
        ({"best_of": 2}, "best_of"),
        ({"tools": []}, "tools"),
    ],
)
def test_what_cannot_be_done_is_refused(served, fields, param):
    assert error_of(served.http.post("/v1/completions", json={"prompt": "a", **fields}))["param"] == param
