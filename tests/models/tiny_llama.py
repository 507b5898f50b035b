"""A Llama checkpoint with random weights, small enough to convert, load and run in milliseconds."""

import json
from dataclasses import dataclass, field

import numpy as np

WIDTH, WIDE, HEADS, KEY_HEADS, LAYERS = 64, 96, 4, 2, 2
HEAD_WIDTH = WIDTH // HEADS
CHATML = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
SPECIAL = [
    "<|endoftext|>",
    "<|im_start|>",
    "<|im_end|>",
    "<|fim_prefix|>",
    "<|fim_suffix|>",
    "<|fim_middle|>",
]
MERGES = [["t", "h"], ["th", "e"], ["Ġ", "the"], ["i", "n"]]


def _byte_characters():
    plain = [*range(33, 127), *range(161, 173), *range(174, 256)]
    others = [byte for byte in range(256) if byte not in plain]
    return [chr(byte) if byte in plain else chr(256 + others.index(byte)) for byte in range(256)]


TOKENS = SPECIAL + _byte_characters() + ["".join(pair) for pair in MERGES]


def _tokenizer():
    byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": True}
    flags = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": False, "special": True}
    return {
        "version": "1.0",
        "added_tokens": [{"id": token, "content": text, **flags} for token, text in enumerate(SPECIAL)],
        "normalizer": None,
        "pre_tokenizer": dict(byte_level),
        "post_processor": None,
        "decoder": dict(byte_level),
        "model": {"type": "BPE", "vocab": {text: i for i, text in enumerate(TOKENS)}, "merges": MERGES},
    }


def _config():
    return {
        "model_type": "llama",
        "architectures": ["LlamaForCausalLM"],
        "vocab_size": len(TOKENS),
        "hidden_size": WIDTH,
        "intermediate_size": WIDE,
        "num_attention_heads": HEADS,
        "num_key_value_heads": KEY_HEADS,
        "num_hidden_layers": LAYERS,
        "max_position_embeddings": 4096,
        "rms_norm_eps": 1e-5,
        "rope_theta": 1000.0,
        "eos_token_id": 2,
    }


def _weights():
    keys = KEY_HEADS * HEAD_WIDTH
    shapes = {
        "model.embed_tokens": (len(TOKENS), WIDTH),
        "model.norm": (WIDTH,),
        "lm_head": (len(TOKENS), WIDTH),
    }
    for layer in range(LAYERS):
        parts = {
            "input_layernorm": (WIDTH,),
            "self_attn.q_proj": (WIDTH, WIDTH),
            "self_attn.k_proj": (keys, WIDTH),
            "self_attn.v_proj": (keys, WIDTH),
            "self_attn.o_proj": (WIDTH, WIDTH),
            "post_attention_layernorm": (WIDTH,),
            "mlp.gate_proj": (WIDE, WIDTH),
            "mlp.up_proj": (WIDE, WIDTH),
            "mlp.down_proj": (WIDTH, WIDE),
        }
        shapes |= {f"model.layers.{layer}.{name}": shape for name, shape in parts.items()}
    random = np.random.default_rng(0)
    return {
        f"{name}.weight": random.normal(1 if len(shape) == 1 else 0, 0.2, shape).astype("<f2")
        for name, shape in shapes.items()
    }


def safetensors(weights):
    header, data = {}, b""
    for name, values in weights.items():
        offsets = [len(data), len(data) + values.nbytes]
        header[name] = {"dtype": "F16", "shape": values.shape, "data_offsets": offsets}
        data += values.tobytes()
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    return len(text).to_bytes(8, "little") + text + data


@dataclass
class Checkpoint:
    config: dict = field(default_factory=_config)
    tokenizer: dict = field(default_factory=_tokenizer)
    weights: dict = field(default_factory=_weights)

    def files(self):
        settings = {
            "config.json": self.config,
            "tokenizer.json": self.tokenizer,
            "tokenizer_config.json": {"eos_token": "<|im_end|>", "chat_template": CHATML},
        }
        texts = {name: json.dumps(value).encode() for name, value in settings.items()}
        return texts | {"model.safetensors": safetensors(self.weights)}

    def save(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        for name, data in self.files().items():
            (folder / name).write_bytes(data)
        return folder

    def logits(self, tokens):
        """The next token's logits, computed as transformers defines the architecture."""
        weights = {name.removesuffix(".weight"): w.astype(np.float64) for name, w in self.weights.items()}
        state = weights["model.embed_tokens"][tokens]
        for layer in range(LAYERS):
            prefix = f"model.layers.{layer}."
            own = {name.removeprefix(prefix): w for name, w in weights.items() if name.startswith(prefix)}
            state = state + self._attend(self._norm(state, own["input_layernorm"]), own)
            inner = self._norm(state, own["post_attention_layernorm"])
            gate, up = inner @ own["mlp.gate_proj"].T, inner @ own["mlp.up_proj"].T
            state = state + (gate / (1 + np.exp(-gate)) * up) @ own["mlp.down_proj"].T
        output = weights.get("lm_head", weights["model.embed_tokens"])
        return output @ self._norm(state, weights["model.norm"])[-1]

    def _norm(self, state, scale):
        return scale * state / np.sqrt((state**2).mean(-1, keepdims=True) + self.config["rms_norm_eps"])

    def _attend(self, state, weights):
        def heads(name):
            split = (state @ weights[f"self_attn.{name}_proj"].T).reshape(len(state), -1, HEAD_WIDTH)
            return split.swapaxes(0, 1).repeat(HEADS // split.shape[1], axis=0)

        scores = self._rotate(heads("q")) @ self._rotate(heads("k")).swapaxes(1, 2) / HEAD_WIDTH**0.5
        odds = np.tril(np.exp(scores))
        mixed = odds / odds.sum(-1, keepdims=True) @ heads("v")
        return mixed.swapaxes(0, 1).reshape(len(state), WIDTH) @ weights["self_attn.o_proj"].T

    def _rotate(self, heads):
        speeds = self.config["rope_theta"] ** -(np.arange(0, HEAD_WIDTH, 2) / HEAD_WIDTH)
        if scaling := self.config.get("rope_scaling"):
            low, high = scaling["low_freq_factor"], scaling["high_freq_factor"]
            turns = scaling["original_max_position_embeddings"] * speeds / (2 * np.pi)
            smooth = np.clip((turns - low) / (high - low), 0, 1)
            speeds = (1 - smooth) * speeds / scaling["factor"] + smooth * speeds
        angles = np.tile(np.outer(np.arange(heads.shape[1]), speeds), 2)
        first, second = np.split(heads, 2, axis=-1)
        return heads * np.cos(angles) + np.concatenate([-second, first], axis=-1) * np.sin(angles)
