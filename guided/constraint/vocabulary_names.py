"""What the name of a token says about it, where the model's files do not."""

import re

# Chat models end a turn with one of these even where their settings name another end. Where they name
# none, the first that the vocabulary has is its main end.
END_NAMES = (
    "<|im_end|>",
    "<|eot_id|>",
    "<|eom_id|>",
    "<end_of_turn>",
    "<|endoftext|>",
    "<|end_of_text|>",
    "<eos>",
    "</s>",
)

# Prefix, suffix and middle.
INFILL_NAMES = (
    ("<|fim_prefix|>", "<|fim_suffix|>", "<|fim_middle|>"),
    ("<fim_prefix>", "<fim_suffix>", "<fim_middle>"),
    ("<｜fim▁begin｜>", "<｜fim▁hole｜>", "<｜fim▁end｜>"),
)

_MARKER = re.compile(rb"<.+>|\[/?[A-Z_]+\]")
_PLACEHOLDER = re.compile(rb"\[PAD\d+\]|<unused\d+>")


def is_marker(name: bytes) -> bool:
    """Whether an added token is structure (`<think>`, `[TOOL_CALLS]`), not text such as a run of spaces."""
    return _MARKER.fullmatch(name) is not None


def is_placeholder(name: bytes) -> bool:
    """Whether a token only pads the vocabulary. Many files mark these as ordinary text."""
    return _PLACEHOLDER.fullmatch(name) is not None
