"""Reading a vocabulary from a Hugging Face tokenizer.json and the files beside it."""

import json
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from guided.constraint.vocabulary import Ends, InfillTokens, Vocabulary
from guided.constraint.vocabulary_names import END_NAMES, INFILL_NAMES, is_marker, is_placeholder
from guided.errors import VocabularyError
from guided.files import read_data, read_text

_SETTINGS_FILES = (
    "tokenizer_config.json",
    "special_tokens_map.json",
    "generation_config.json",
    "config.json",
)
_BYTE_FALLBACK = re.compile(r"<0x([0-9A-Fa-f]{2})>")

# Byte-level BPE writes a printable byte as itself, and the others as the characters from U+0100 on.
_UNPRINTABLE = [*range(0x21), *range(0x7F, 0xA1), 0xAD]
_BYTE_LEVEL_TO_LATIN_1 = {0x100 + index: byte for index, byte in enumerate(_UNPRINTABLE)}


def read_tokenizer_json(path: str | os.PathLike[str], eos: Ends | None) -> Vocabulary:
    file = Path(path)
    if file.is_dir():
        file /= "tokenizer.json"
    text = read_text(file)
    try:
        source = json.loads(text)
        if source.get("truncation") or source.get("padding"):
            text = json.dumps({**source, "truncation": None, "padding": None})
        tokenizer = Tokenizer.from_str(text)
        if hasattr(tokenizer, "compile"):  # since tokenizers 1.0; transformers still pins an older one
            tokenizer = tokenizer.compile()
    except Exception as error:  # tokenizers raises nothing narrower
        raise VocabularyError(f"{file} is not a tokenizer.json: {error}") from None

    pieces, special, markers = _read_tokens(source, _piece_decoder(source, file))
    ids = {pieces[token].decode(errors="replace"): token for token in [*special, *markers]}
    settings = [read_data(beside) for name in _SETTINGS_FILES if (beside := file.with_name(name)).is_file()]
    settings = [setting for setting in settings if isinstance(setting, dict)]
    if eos is None:
        eos = list(_named_tokens(settings, "eos_token", ids, len(pieces)))
        eos += [ids[name] for name in END_NAMES if name in ids and ids[name] in special]
        if not eos:
            raise VocabularyError(
                f"{file} does not say which token ends a text: pass eos= (--eos), or keep its "
                "tokenizer_config.json or generation_config.json beside it"
            )

    leading = tokenizer.encode("a").ids[0]
    adds_bos = leading in special and leading not in tokenizer.encode("a", add_special_tokens=False).ids
    infill = (
        InfillTokens(*map(ids.__getitem__, names)) for names in INFILL_NAMES if ids.keys() >= set(names)
    )
    return Vocabulary(
        pieces,
        eos=eos,
        tokenize=lambda text: tokenizer.encode(text, add_special_tokens=False).ids,
        special=special,
        markers=markers,
        bos=leading if adds_bos else next(_named_tokens(settings, "bos_token", ids, len(pieces)), None),
        adds_bos=adds_bos,
        infill=next(infill, None),
        chat_template=_chat_template(file, settings),
    )


def _read_tokens(
    source: dict[str, Any], decode: Callable[[str], bytes]
) -> tuple[list[bytes], list[int], list[int]]:
    """The bytes or name of each token, the special ones, and the markers."""
    model = source["model"]
    vocab = model["vocab"]
    if isinstance(vocab, list):  # Unigram: pairs of text and score
        vocab = {text: token for token, (text, _) in enumerate(vocab)}
    pieces = {token: decode(text) for text, token in vocab.items()}
    special = {vocab.get(model.get("unk_token"), model.get("unk_id"))} - {None}
    markers = []
    for added in source.get("added_tokens") or []:
        token, name = added["id"], added["content"].encode()
        if added.get("special"):
            special.add(token)
        elif is_marker(name):
            markers.append(token)
        elif "▁" in added["content"]:
            name = decode(added["content"])
        pieces[token] = name
    special.update(token for token, piece in pieces.items() if is_placeholder(piece))
    return [pieces.get(token, b"") for token in range(max(pieces) + 1)], sorted(special), markers


def _piece_decoder(source: dict[str, Any], file: Path) -> Callable[[str], bytes]:
    steps = {
        step["type"]: step for step in _steps(source.get("decoder")) + _steps(source.get("pre_tokenizer"))
    }
    if "ByteLevel" in steps:
        return _decode_byte_level
    if steps.keys() & {"Metaspace", "ByteFallback", "Replace"}:
        return _decode_sentencepiece
    raise VocabularyError(f"{file} is neither byte-level nor SentencePiece, so its tokens have no exact text")


def _steps(step: dict[str, Any] | None) -> list[dict[str, Any]]:
    if not step:
        return []
    inner = step.get("decoders") or step.get("pretokenizers") or []
    return [step, *(found for part in inner for found in _steps(part))]


def _decode_byte_level(text: str) -> bytes:
    try:
        return text.translate(_BYTE_LEVEL_TO_LATIN_1).encode("latin-1")
    except UnicodeEncodeError:  # an added token, which is written as itself
        return text.encode()


def _decode_sentencepiece(text: str) -> bytes:
    byte = _BYTE_FALLBACK.fullmatch(text)
    return bytes.fromhex(byte[1]) if byte else text.replace("▁", " ").encode()


def _named_tokens(settings: list[dict[str, Any]], key: str, ids: dict[str, int], size: int) -> Iterator[int]:
    """The tokens that the settings give for `key`, by name or by id."""
    for setting in settings:
        name = setting.get(key)
        name = name.get("content") if isinstance(name, dict) else name
        if isinstance(name, str) and name in ids:
            yield ids[name]
        tokens = setting.get(f"{key}_id")
        for token in tokens if isinstance(tokens, list) else [tokens]:
            if isinstance(token, int) and 0 <= token < size:
                yield token


def _chat_template(file: Path, settings: list[dict[str, Any]]) -> str | None:
    if (beside := file.with_name("chat_template.jinja")).is_file():
        return read_text(beside)
    for setting in settings:
        template = setting.get("chat_template")
        if isinstance(template, list):
            template = next((entry["template"] for entry in template if entry["name"] == "default"), None)
        if isinstance(template, str):
            return template
    return None
