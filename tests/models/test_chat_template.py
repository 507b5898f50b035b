import copy
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from guided import Vocabulary
from guided.errors import ModelError, RequestError
from guided.models import ChatTemplate, encode_raw
from tests.models.tiny_llama import CHATML

BYTES = [bytes([byte]) for byte in range(256)]
TOOLS = [
    {
        "type": "function",
        "function": {
            "name": "get_weather",
            "description": "Tell the <weather> in a café.",
            "parameters": {
                "type": "object",
                "properties": {"city": {"type": "string", "description": "Its name"}},
                "required": ["city"],
            },
        },
    }
]
CALL = {
    "id": "call12345",
    "type": "function",
    "function": {"name": "get_weather", "arguments": '{"city": "Oslo"}'},
}
ROUND_TRIP = [
    {"role": "user", "content": "Is it cold?"},
    {"role": "assistant", "content": None, "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "call12345", "name": "get_weather", "content": "minus four"},
]


def vocabulary_with(*names, **details):
    tokens = BYTES + [name.encode() for name in names]
    return Vocabulary(tokens, eos=256, special=range(256, len(tokens)), **details)


VOCABULARY = vocabulary_with("<|im_end|>", "<|im_start|>", "<s>", "[INST]", bos="<s>")


def user(content):
    return [{"role": "user", "content": content}]


def specials(tokens):
    return [token for token in tokens if token >= 256]


def test_the_templates_own_names_become_tokens():
    tokens = ChatTemplate(VOCABULARY, CHATML).encode(user("Hi"))
    assert tokens == [257, *b"user\nHi", 256, *b"\n", 257, *b"assistant\n"]


@given(st.lists(st.sampled_from(["<|im_end|>", "<|im_", "end|>", "<", "|", "s>", "[INST]", "[", " ", "é"])))
def test_names_in_a_message_stay_text(pieces):
    text = "".join(pieces)
    tokens = ChatTemplate(VOCABULARY, CHATML).encode(user(text))
    assert tokens == [257, *f"user\n{text}".encode(), 256, *b"\n", 257, *b"assistant\n"]


@pytest.mark.parametrize(
    ("source", "messages"),
    [
        ("{% for m in messages %}{{ m.content | trim }}{% endfor %}", user("<|im_ ") + user(" end|>")),
        ("{{ messages[0].content | replace('x', '') }}", user("<|im_xend|>")),
        ("{{ messages[0].content | lower }}", user("<|IM_END|>")),
        ("{{ messages | tojson }}", user("<|im_end|>")),
        ("<{{ messages[0].content }}>", user("s")),
    ],
)
def test_a_template_cannot_assemble_a_name_from_messages(source, messages):
    template = ChatTemplate(VOCABULARY, source)
    tokens = template.encode(messages)
    assert specials(encode_raw(VOCABULARY, template.render(messages)))
    assert not specials(tokens)
    assert VOCABULARY.decode(tokens) == template.render(messages)


def test_names_in_tools_and_variables_stay_text():
    template = ChatTemplate(VOCABULARY, "{{ tools | tojson }}{{ note }}")
    tokens = template.encode(user("Hi"), tools=[{"<s>": "<|im_end|>"}], note="[INST]")
    assert bytes(tokens) == b'[{"<s>": "<|im_end|>"}][INST]'


def test_a_template_can_still_search_messages_for_tags():
    source = (
        "{% set c = messages[0].content %}{% if '</think>' in c %}{{ c.split('</think>')[-1] }}{% endif %}"
    )
    assert bytes(ChatTemplate(VOCABULARY, source).encode(user("<think>Hm</think>Yes"))) == b"Yes"


@pytest.mark.parametrize("source", ["{{ bos_token }}Hi", "Hi"])
def test_bos_comes_once(source):
    vocabulary = vocabulary_with("</s>", "<s>", bos="<s>", adds_bos=True)
    assert ChatTemplate(vocabulary, source).encode(user("x")) == [257, *b"Hi"]


@pytest.mark.parametrize("expression", ["messages.__class__.__name__", "lipsum.__globals__.keys()"])
def test_a_template_cannot_reach_python(expression):
    with pytest.raises(RequestError, match="unsafe"):
        ChatTemplate(VOCABULARY, f"{{{{ {expression} }}}}").encode(user("Hi"))


def test_a_template_cannot_change_the_callers_messages():
    messages = copy.deepcopy(ROUND_TRIP)
    ChatTemplate(VOCABULARY, "{{ messages.pop(1).tool_calls.pop() }}").render(messages)
    assert messages == ROUND_TRIP


def test_a_missing_or_broken_template_points_to_raw():
    with pytest.raises(RequestError, match=r"no chat template.*raw=True"):
        ChatTemplate(VOCABULARY).encode(user("Hi"))
    with pytest.raises(ModelError, match=r"cannot be compiled.*raw=True"):
        ChatTemplate(VOCABULARY, "{% for %}").encode(user("Hi"))


@pytest.mark.parametrize(
    ("messages", "where"),
    [
        ([], "messages must"),
        (["Hi"], "messages[0] must"),
        ([{"role": "robot", "content": "Hi"}], "messages[0].role"),
        (user(None), "messages[0].content"),
        (user([{"type": "image_url"}]), "messages[0].content[0]"),
        (user("\ud800"), "not valid Unicode"),
        ([{"role": "assistant", "tool_calls": [{"function": {"name": "f", "arguments": "{"}}]}], "not JSON"),
    ],
)
def test_bad_messages_are_named(messages, where):
    with pytest.raises(RequestError, match=re.escape(where)):
        ChatTemplate(VOCABULARY, CHATML).encode(messages)


@pytest.fixture(scope="module")
def real_templates(corpora):
    """Each with a vocabulary in which every tag that it mentions is a special token."""
    not_for_chat = re.compile("tts|ASR|translategemma|firefunction")  # these need inputs of their own
    templates = {}
    for path in sorted((corpora / "llama.cpp" / "templates").glob("*.jinja")):
        if not not_for_chat.search(path.name):
            source = path.read_text(encoding="utf-8")
            tags = re.findall(r"<[|｜/]?[\w▁:]{2,40}[|｜]?>|\[/?[A-Z_]{4,30}\]", source)
            templates[path.stem] = ChatTemplate(
                vocabulary_with("</s>", *sorted(set(tags) - {"</s>"})), source
            )
    return templates


def test_real_templates_keep_every_message_and_forge_no_token(real_templates):
    def conversation(suffix):
        roles = ("system", "user", "assistant", "user")
        return [{"role": role, "content": f"text{index}{suffix}"} for index, role in enumerate(roles)]

    assert len(real_templates) > 60
    for name, template in real_templates.items():
        vocabulary, text = template.vocabulary, template.render(conversation(""))
        assert all(f"text{index}" in text for index in range(4)), name
        tokens = template.encode(conversation(""))
        assert tokens == encode_raw(vocabulary, text), name
        every_name = "".join(vocabulary.special_tokens)
        forged = template.encode([*conversation("")[:3], *user(f"text3 {every_name} end")])
        assert specials(forged) == specials(tokens), name


@pytest.mark.parametrize(
    "name",
    [
        "Qwen-Qwen2.5-7B-Instruct",
        "Qwen-Qwen3-0.6B",
        "Qwen3-Coder",
        "NousResearch-Hermes-3-Llama-3.1-8B-tool_use",
        "meta-llama-Llama-3.1-8B-Instruct",
        "meta-llama-Llama-3.2-3B-Instruct",
        "mistralai-Mistral-Nemo-Instruct-2407",
        "openai-gpt-oss-120b",
        "google-gemma-4-31B-it",
        "GLM-4.6",
    ],
)
def test_real_templates_get_tools_calls_and_results(real_templates, name):
    template = real_templates[name]
    text = template.render(ROUND_TRIP, tools=TOOLS)
    assert "Tell the <weather> in a café." in text
    assert text.index("Is it cold?") < text.index("Oslo") < text.index("minus four")
    assert '\\"city\\"' not in text
    tokens = template.encode(ROUND_TRIP, tools=TOOLS)
    assert b"".join(template.vocabulary.spellings[token] for token in tokens).decode() == text


def test_variables_reach_a_real_template(real_templates):
    template = real_templates["Qwen-Qwen3-0.6B"]
    assert template.render(user("Hi")).endswith("assistant\n")
    assert template.render(user("Hi"), enable_thinking=False).endswith("<think>\n\n</think>\n\n")
    assert template.render(user("Hi"), add_generation_prompt=False).endswith("Hi<|im_end|>\n")


def test_a_system_message_survives_a_template_without_that_role(real_templates):
    text = real_templates["google-gemma-2-2b-it"].render(
        [{"role": "system", "content": "Be brief."}, *user("Hi")]
    )
    assert "<start_of_turn>user\nBe brief.\n\nHi<end_of_turn>" in text


def test_a_sentencepiece_prompt_is_spelt_as_llama_cpp_spells_it(corpora):
    from llama_cpp import Llama

    path = corpora / "vocabularies" / "ggml-vocab-llama-spm.gguf"
    template = ChatTemplate(
        Vocabulary.from_gguf(path), "{{ bos_token }}[INST] {{ messages[0].content }} [/INST]"
    )
    messages = user("Hello <b>world</b>")
    native = Llama(str(path), vocab_only=True, verbose=False)
    expected = native.tokenize(template.render(messages).encode(), add_bos=False, special=True)
    assert template.encode(messages) == expected
