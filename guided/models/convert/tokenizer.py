"""A byte-level BPE tokenizer.json, with its end tokens and chat template, as GGUF metadata."""

import random
from pathlib import Path
from typing import Any

import gguf

from guided.models.convert.settings import UnsupportedModelError, read_settings, require

_LLAMA3_SPLIT = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+"
)
_BYTES = {"type": "ByteLevel", "add_prefix_space": False}
# llama.cpp knows ways of splitting text only by name: (steps, whether whole words skip the merges).
_SPLITTERS: dict[str, tuple[list[dict[str, Any]], bool]] = {
    "gpt-2": ([_BYTES | {"use_regex": True}], False),
    "smollm": ([{"type": "Digits", "individual_digits": True}, _BYTES | {"use_regex": True}], False),
    "llama-bpe": (
        [
            {"type": "Split", "pattern": {"Regex": _LLAMA3_SPLIT}, "behavior": "Isolated", "invert": False},
            _BYTES | {"use_regex": False},
        ],
        True,
    ),
}
_PROBES = (
    "Hello, world! It's 1815-12-10; they'LL pay $1,234,567.89 (or 12345678).",
    ' {"name": "Ada",\n\t"tags": [1, 22, 333],\r\n    "ok": true}\n\n\n',
    "def f(x):\n        return x**2  # twice   \n \n",
    "naïve cafe\u0301, Grüße, Привет, 你好世界, こんにちは, مرحبا, ٣٤ ½ 🙂👩\u200d💻\u00a0…",
)


class Tokenizer:
    def __init__(self, folder: Path, size: int) -> None:
        """`size` is the number of rows in the embedding, which may be padded."""
        self._path = folder / "tokenizer.json"
        if not (spec := read_settings(self._path)):
            raise UnsupportedModelError("it has no tokenizer.json")
        config = read_settings(folder / "tokenizer_config.json")
        self._splitter = _splitter(spec)
        self._merges = [m if isinstance(m, str) else " ".join(m) for m in spec["model"]["merges"]]
        self._tokens, self._types = _tokens(spec, size)
        self._template = _chat_template(folder, config)

        model_config = read_settings(folder / "config.json")
        generation_config = read_settings(folder / "generation_config.json")
        declared = [config_.get("eos_token_id") for config_ in (generation_config, model_config)]
        ends = [self._named(config, "eos_token")]
        ends += [token for entry in declared for token in (entry if isinstance(entry, list) else [entry])]
        self._ends = [token for token in dict.fromkeys(ends) if token is not None and 0 <= token < size]
        if not self._ends:
            raise UnsupportedModelError("it names no end token")
        self._leading = _leading_token(spec)
        starts = (self._leading, self._named(config, "bos_token"), model_config.get("bos_token_id"))
        self._bos = next((token for token in starts if token is not None), self._ends[0])

    def describe(self, writer: gguf.GGUFWriter) -> None:
        writer.add_tokenizer_model("gpt2")
        writer.add_tokenizer_pre(self._splitter)
        writer.add_token_list(self._tokens)
        writer.add_token_types(self._types)
        writer.add_token_merges(self._merges)
        writer.add_bos_token_id(self._bos)
        writer.add_add_bos_token(self._leading is not None)
        writer.add_add_eos_token(False)
        # GGUF has room for three ends. llama.cpp knows the usual others by name; `check` sees if it did.
        places = (writer.add_eos_token_id, writer.add_eot_token_id, writer.add_eom_token_id)
        for add, token in zip(places, self._ends, strict=False):
            add(token)
        if self._template:
            writer.add_chat_template(self._template)

    def check(self, converted_path: Path) -> None:
        """Refuse the GGUF file unless llama.cpp tokenises with it as tokenizer.json does."""
        from guided.constraint import Vocabulary

        converted = Vocabulary.from_gguf(converted_path)
        original = Vocabulary.from_tokenizer_json(self._path, eos=self._ends[0])
        if lost := set(self._ends) - converted.eos_tokens:
            raise UnsupportedModelError(
                f"llama.cpp would not stop at its end token {self._tokens[min(lost)]}"
            )
        for text in (*_PROBES, *_mixtures(original.token_bytes)):
            if converted.encode_prompt(text) != original.encode_prompt(text):
                raise UnsupportedModelError(f"llama.cpp and tokenizer.json tokenise {text!r} differently")

    def _named(self, config: dict[str, Any], key: str) -> int | None:
        entry = config.get(key)
        text = entry["content"] if isinstance(entry, dict) else entry
        return self._tokens.index(text) if text in self._tokens else None


def _splitter(spec: dict[str, Any]) -> str:
    model = spec["model"]
    if model.get("type") != "BPE" or model.get("byte_fallback") or not spec.get("pre_tokenizer"):
        raise UnsupportedModelError("its tokenizer is not byte-level BPE")
    if spec.get("normalizer") != {"type": "Sequence", "normalizers": []}:
        require(spec, "normalizer", None)
    for key in ("dropout", "continuing_subword_prefix", "end_of_word_suffix"):
        require(model, key, None, "", 0)
    steps = [
        {key: value for key, value in step.items() if key != "trim_offsets"}  # offsets do not change ids
        for step in spec["pre_tokenizer"].get("pretokenizers", [spec["pre_tokenizer"]])
    ]
    for name, known in _SPLITTERS.items():
        if (steps, model.get("ignore_merges", False)) == known:
            return name
    raise UnsupportedModelError("its pre-tokenizer is none of GPT-2's, SmolLM's and Llama 3's")


def _tokens(spec: dict[str, Any], size: int) -> tuple[list[str], list[int]]:
    known = {token: (text, gguf.TokenType.NORMAL) for text, token in spec["model"]["vocab"].items()}
    for added in spec.get("added_tokens", []):
        for key in ("lstrip", "rstrip", "single_word"):
            if added.get(key):
                raise UnsupportedModelError(f"its token {added['content']} sets {key}")
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        known[added["id"]] = (added["content"], kind)
    if max(known) >= size:
        raise UnsupportedModelError(f"its tokenizer has {max(known) + 1} tokens and its embedding {size}")
    rows = [known.get(token) or (f"[PAD{token}]", gguf.TokenType.UNUSED) for token in range(size)]
    return [text for text, _ in rows], [int(kind) for _, kind in rows]


def _leading_token(spec: dict[str, Any]) -> int | None:
    """The token that the tokenizer puts before every text, if any."""
    processor = spec.get("post_processor") or {"processors": []}
    for step in processor.get("processors", [processor]):
        require(step, "type", "ByteLevel", "TemplateProcessing")
        match step.get("single"):
            case None | [{"Sequence": _}]:
                continue
            case [{"SpecialToken": {"id": name}}, {"Sequence": _}]:
                [token] = step["special_tokens"][name]["ids"]
                return int(token)
        raise UnsupportedModelError("its tokenizer adds more to a text than one leading token")
    return None


def _chat_template(folder: Path, config: dict[str, Any]) -> Any:
    """A template or a list of named ones, from where transformers looks, in its order."""
    if (path := folder / "chat_template.jinja").is_file():
        return path.read_text(encoding="utf-8-sig")
    return config.get("chat_template") or read_settings(folder / "chat_template.json").get("chat_template")


def _mixtures(token_bytes: tuple[bytes, ...]) -> list[str]:
    """Runs of the model's own tokens, which exercise merges that no fixed text would."""
    pieces = [text for data in token_bytes if (text := data.decode(errors="ignore")) and text.isprintable()]
    generator = random.Random(0)
    return ["".join(generator.choices(pieces, k=12)) for _ in range(300)]
