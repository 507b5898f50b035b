import shutil
from contextlib import closing

import gguf
import numpy as np
import pytest

from guided import Vocabulary
from guided.backends.llama import LlamaBackend
from guided.backends.protocol import Feed
from guided.errors import ModelError
from guided.models import pull
from tests.models.tiny_llama import CHATML, TOKENS, Checkpoint, safetensors

pytestmark = pytest.mark.usefixtures("cache")

PROMPT = np.random.default_rng(1).integers(6, len(TOKENS), 40).tolist()
LLAMA3_ROPE = {
    "rope_type": "llama3",
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 64,
}


def relative_error(path, checkpoint):
    with closing(LlamaBackend(path, slots=1, threads=1, context=256, gpu_layers=0)) as backend:
        [logits] = backend.forward([Feed(slot=0, position=0, tokens=PROMPT, rows=[len(PROMPT) - 1])])
        expected = checkpoint.logits(PROMPT)
        return np.linalg.norm(logits - expected) / np.linalg.norm(expected)


@pytest.mark.parametrize("variant", ["plain", "tied", "llama3 rope"])
def test_the_converted_model_computes_the_checkpoints_logits(tmp_path, variant):
    checkpoint = Checkpoint()
    if variant == "tied":
        checkpoint.config["tie_word_embeddings"] = True
        del checkpoint.weights["lm_head.weight"]
    if variant == "llama3 rope":
        checkpoint.config["rope_scaling"] = LLAMA3_ROPE
    path = pull(checkpoint.save(tmp_path / "tiny"), "f16")
    assert relative_error(path, checkpoint) < 0.02
    if variant != "plain":
        assert relative_error(path, Checkpoint()) > 0.2


@pytest.mark.parametrize(("weight_type", "tolerance"), [("bf16", 0.1), ("q8_0", 0.2), ("q4_0", 0.8)])
def test_weight_types(tmp_path, weight_type, tolerance):
    path = pull(Checkpoint().save(tmp_path / "tiny"), weight_type)
    types = {tensor.name: tensor.tensor_type.name for tensor in gguf.GGUFReader(path).tensors}
    assert types["blk.0.attn_q.weight"] == weight_type.upper()
    assert relative_error(path, Checkpoint()) < tolerance
    assert [file.name for file in path.parent.iterdir() if file.name != ".lock"] == [path.name]


def test_q4_k_m_falls_back_where_rows_are_too_short_for_it(tmp_path):
    path = pull(Checkpoint().save(tmp_path / "tiny"), "Q4_K_M")
    assert path.stat().st_size < pull(tmp_path / "tiny", "q8_0").stat().st_size
    assert relative_error(path, Checkpoint()) < 0.8


def test_the_vocabulary_and_template_are_kept(tiny_gguf):
    vocabulary = Vocabulary.from_gguf(tiny_gguf)
    assert [vocabulary.name(token) for token in vocabulary.encode("in the")] == ["in", " the"]
    assert vocabulary.name(vocabulary.eos) == "<|im_end|>"
    assert vocabulary.chat_template == CHATML


def test_the_real_model_tokenises_as_its_tokenizer_json(model_path, tokenizer_json):
    text = 'Ada Lovelace (1815–1852) wrote:\n\n    {"naïve": [1, 22, 333]}  你好 🙂'
    expected = Vocabulary.from_tokenizer_json(tokenizer_json, eos=2).encode_prompt(text)
    assert Vocabulary.from_gguf(model_path).encode_prompt(text) == expected


def test_a_folder_is_converted_once_and_again_when_it_changes(tmp_path):
    checkpoint = Checkpoint()
    folder = checkpoint.save(tmp_path / "tiny")
    first = pull(folder, "f16")
    made = first.stat().st_mtime_ns
    assert pull(folder / "model.safetensors", "f16") == first
    assert first.stat().st_mtime_ns == made
    checkpoint.weights["lm_head.weight"] *= 2
    assert relative_error(pull(checkpoint.save(folder), "f16"), checkpoint) < 0.02


def test_sharded_weights(tmp_path):
    checkpoint = Checkpoint()
    folder = checkpoint.save(tmp_path / "tiny")
    (folder / "model.safetensors").unlink()
    items = list(checkpoint.weights.items())
    (folder / "model-00001-of-00002.safetensors").write_bytes(safetensors(dict(items[:9])))
    with pytest.raises(ModelError, match="is a file missing"):
        pull(folder, "f16")
    (folder / "model-00002-of-00002.safetensors").write_bytes(safetensors(dict(items[9:])))
    assert relative_error(pull(folder, "f16"), checkpoint) < 0.02


@pytest.mark.parametrize(
    ("part", "change", "reason"),
    [
        ("config", {"model_type": "qwen2"}, "model_type"),
        ("config", {"attention_bias": True}, "attention_bias"),
        ("config", {"hidden_act": "gelu"}, "hidden_act"),
        ("config", {"rope_scaling": {"rope_type": "yarn"}}, "rope_type"),
        ("config", {"intermediate_size": 128}, "gate_proj"),
        ("tokenizer", {"normalizer": {"type": "NFC"}}, "normalizer"),
        ("tokenizer", {"pre_tokenizer": {"type": "Whitespace"}}, "pre-tokenizer"),
        ("weights", {"model.extra.weight": np.zeros(4, "<f2")}, "model.extra"),
    ],
)
def test_what_would_not_be_exact_is_refused(tmp_path, cache, part, change, reason):
    checkpoint = Checkpoint()
    getattr(checkpoint, part).update(change)
    with pytest.raises(ModelError, match=f"exactly: .*{reason}.*ready GGUF file"):
        pull(checkpoint.save(tmp_path / "tiny"), "f16")
    assert not list(cache.rglob("*.gguf"))


def test_a_difference_in_tokenisation_is_refused(tmp_path, cache, monkeypatch):
    add_merges = gguf.GGUFWriter.add_token_merges
    monkeypatch.setattr(
        gguf.GGUFWriter, "add_token_merges", lambda self, merges: add_merges(self, merges[:1])
    )
    with pytest.raises(ModelError, match=r"tokenise .* differently"):
        pull(Checkpoint().save(tmp_path / "tiny"), "f16")
    assert not list(cache.rglob("*.gguf"))


@pytest.mark.parametrize(
    ("name", "kept", "message"),
    [
        ("model.safetensors", -100, "truncated"),
        ("model.safetensors", 20, "not a safetensors file"),
        ("model.safetensors", 0, "not a safetensors file"),
        ("config.json", 30, "not a JSON object"),
    ],
)
def test_a_damaged_checkpoint_is_named(tmp_path, name, kept, message):
    folder = Checkpoint().save(tmp_path / "tiny")
    (folder / name).write_bytes((folder / name).read_bytes()[:kept])
    with pytest.raises(ModelError, match=f"{name} is {message}"):
        pull(folder, "f16")


def test_too_little_disk_space_is_said_before_writing(tmp_path, cache, monkeypatch):
    usage = shutil.disk_usage(tmp_path)._replace(free=1000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(ModelError, match=r"not enough disk space.*GUIDED_CACHE"):
        pull(Checkpoint().save(tmp_path / "tiny"), "f16")
    assert not list(cache.rglob("*.gguf"))
