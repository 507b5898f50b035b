"""Which of a repo's or a folder's files make up a model, judged by their names."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

# Good quality for their size first; then the exact ones.
_PREFERRED = ("Q4_K_M", "Q4_K_S", "Q4_0", "Q5_K_M", "Q5_K_S", "Q5_0", "Q6_K", "Q8_0", "BF16", "F16", "F32")
_TYPE = re.compile(r"(?<![A-Z0-9])(?:[IT]?Q\d(?:_[A-Z0-9]{1,3})*|BF16|FP?16|FP?32|MXFP4)(?![A-Z0-9])")
_PART = re.compile(r"-\d{5}-of-\d{5}(?=\.gguf$)", re.IGNORECASE)
# GGUF files that only go along with a model: vision projectors, draft heads, calibration data.
_COMPANION = re.compile(r"mmproj|(?:^|/)(?:mtp-|imatrix)|\.imatrix\.gguf$", re.IGNORECASE)
_WEIGHTS = re.compile(r"model(?:-\d+-of-\d+)?\.safetensors")
_SETTINGS = (
    "config.json",
    "generation_config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "chat_template.jinja",
    "chat_template.json",
)


def is_gguf(name: str) -> bool:
    return name.lower().endswith(".gguf")


def gguf_variants(listing: Sequence[str]) -> dict[str, list[str]]:
    """Each model's parts in order, by its weight type, or by its file name where that is not enough."""
    models = defaultdict(list)
    for name in sorted(listing):
        if is_gguf(name) and not _COMPANION.search(name):
            models[_PART.sub("", name)].append(name)
    for whole, parts in models.items():
        if whole in parts:  # published both whole and split
            parts[:] = [whole]
    types = {whole: _type_of(whole) for whole in models}
    counts = Counter(types.values())
    return {(kind if kind and counts[kind] == 1 else whole): models[whole] for whole, kind in types.items()}


def choose_variant(variants: Mapping[str, list[str]], wanted: str | None) -> list[str] | None:
    """The parts of the variant with that weight type or file name; with neither, of the usual choice."""
    if wanted is None:
        if len(variants) == 1:
            return next(iter(variants.values()))
        return next((variants[kind] for kind in _PREFERRED if kind in variants), None)
    for label, parts in variants.items():
        if _spelling(wanted) in (_spelling(label), _spelling(parts[0])):
            return parts
    return None


def safetensors_model(listing: Sequence[str]) -> list[str]:
    """The files that a conversion reads, or none if there is nothing to convert."""
    weights = weight_files(listing)
    if not weights or "config.json" not in listing:
        return []
    return [name for name in _SETTINGS if name in listing] + weights


def weight_files(listing: Sequence[str]) -> list[str]:
    return sorted(name for name in listing if _WEIGHTS.fullmatch(name))


def _type_of(name: str) -> str | None:
    found = _TYPE.findall(name.upper())
    return _spelling(found[-1]) if found else None


def _spelling(text: str) -> str:
    return text.upper().replace("FP16", "F16").replace("FP32", "F32")
