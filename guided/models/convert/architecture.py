"""The shape of a Llama model, from its config.json."""

from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

from guided.models.convert.settings import read_settings, require


class Architecture:
    def __init__(self, folder: Path) -> None:
        config = read_settings(folder / "config.json")
        require(config, "model_type", "llama")
        require(config, "architectures", None, ["LlamaForCausalLM"])
        require(config, "hidden_act", None, "silu")
        for key in ("quantization_config", "attention_bias", "mlp_bias", "rope_interleaved", "auto_map"):
            require(config, key, None, False)
        # The defaults are those of transformers' LlamaConfig.
        self.vocabulary_size = int(config["vocab_size"])
        self.layers = int(config["num_hidden_layers"])
        self.width = int(config["hidden_size"])
        self.feed_forward_width = int(config["intermediate_size"])
        self.heads = int(config["num_attention_heads"])
        self.key_heads = int(config.get("num_key_value_heads") or self.heads)
        self.head_width = int(config.get("head_dim") or self.width // self.heads)
        self.ties_embeddings = bool(config.get("tie_word_embeddings", False))
        self._context = int(config.get("max_position_embeddings", 2048))
        self._epsilon = float(config.get("rms_norm_eps", 1e-6))
        self._rope = _rope_settings(config)

    def describe(self, writer: gguf.GGUFWriter) -> None:
        writer.add_vocab_size(self.vocabulary_size)
        writer.add_block_count(self.layers)
        writer.add_context_length(self._context)
        writer.add_embedding_length(self.width)
        writer.add_feed_forward_length(self.feed_forward_width)
        writer.add_head_count(self.heads)
        writer.add_head_count_kv(self.key_heads)
        writer.add_key_length(self.head_width)
        writer.add_value_length(self.head_width)
        writer.add_rope_dimension_count(self.head_width)
        writer.add_rope_freq_base(float(self._rope["rope_theta"]))
        writer.add_layer_norm_rms_eps(self._epsilon)

    def rope_divisors(self) -> NDArray[np.float32] | None:
        """Llama 3.1's long-context scaling: slow rotations are slowed further, fast ones are kept."""
        rope = self._rope
        if rope["rope_type"] != "llama3":
            return None
        frequencies = float(rope["rope_theta"]) ** -(np.arange(0, self.head_width, 2) / self.head_width)
        turns = rope["original_max_position_embeddings"] * frequencies / (2 * np.pi)
        kept = np.interp(turns, [rope["low_freq_factor"], rope["high_freq_factor"]], [0, 1])
        return np.asarray(1 / (kept + (1 - kept) / rope["factor"]), np.float32)


def _rope_settings(config: dict[str, Any]) -> dict[str, Any]:
    # transformers 5 gathers in `rope_parameters` what version 4 spread over three keys.
    rope = {key: value for key, value in config.items() if key in ("rope_theta", "partial_rotary_factor")}
    rope |= config.get("rope_scaling") or config.get("rope_parameters") or {}
    rope = {"rope_theta": 10_000, "rope_type": rope.get("type", "default")} | rope
    require(rope, "rope_type", "default", "llama3")
    require(rope, "partial_rotary_factor", None, 1)
    return rope
