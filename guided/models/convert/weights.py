"""The tensors of a Llama checkpoint, under llama.cpp's names and in its layout."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from gguf import GGMLQuantizationType, dequantize
from gguf.utility import LocalTensor, SafetensorsLocal
from numpy.typing import NDArray

from guided.errors import ModelError
from guided.models.convert.architecture import Architecture
from guided.models.convert.settings import UnsupportedModelError
from guided.models.repo_files import weight_files

_DTYPES = {"BF16": "<u2", "F16": "<f2", "F32": "<f4"}  # NumPy has no bfloat16


@dataclass(frozen=True)
class Tensor:
    """One tensor of the GGUF file. It is read only when it is written, so memory holds one at a time."""

    name: str
    shape: tuple[int, ...]
    type: GGMLQuantizationType
    load: Callable[[], NDArray[Any]]

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(_DTYPES[self.type.name])

    @property
    def size(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize


class _Expected(NamedTuple):
    source_name: str
    name: str
    shape: tuple[int, ...]
    rotary_heads: int = 0


def plan_tensors(folder: Path, architecture: Architecture) -> list[Tensor]:
    stored = _read_headers(folder)
    has_output = "lm_head.weight" in stored or not architecture.ties_embeddings
    tensors = []
    for expected in _expected(architecture, has_output):
        source = stored.pop(f"{expected.source_name}.weight", None)
        if source is None:
            raise ModelError(f"the weights in {folder} lack {expected.source_name}; is a file missing?")
        if source.dtype not in _DTYPES or source.shape != expected.shape:
            raise UnsupportedModelError(
                f"{expected.source_name} is {source.dtype} {source.shape}, not floats {expected.shape}"
            )
        # llama.cpp wants the norms' weights in single precision.
        kind = GGMLQuantizationType[source.dtype if len(source.shape) > 1 else "F32"]
        load = partial(_load, source, expected.rotary_heads)
        tensors.append(Tensor(f"{expected.name}.weight", expected.shape, kind, load))
    if unknown := [name for name in stored if not name.endswith("rotary_emb.inv_freq")]:
        raise UnsupportedModelError(f"it has a tensor that Llama has not, {unknown[0]}")
    if (divisors := architecture.rope_divisors()) is not None:
        tensors.append(Tensor("rope_freqs.weight", divisors.shape, GGMLQuantizationType.F32, divisors.copy))
    return tensors


def _read_headers(folder: Path) -> dict[str, LocalTensor]:
    stored: dict[str, LocalTensor] = {}
    for name in weight_files([path.name for path in folder.iterdir()]):
        path = folder / name
        try:
            tensors = SafetensorsLocal(path).tensors
        except ValueError as error:
            raise ModelError(f"{path} is not a safetensors file: {error}") from error
        ends = (tensor.data_range.offset + tensor.data_range.size for tensor in tensors.values())
        if max(ends, default=0) > path.stat().st_size:
            raise ModelError(f"{path} is truncated")
        if stored.keys() & tensors.keys():
            raise ModelError(f"{path} repeats tensors of another file: the folder mixes two checkpoints")
        stored |= tensors
    return stored


def _expected(model: Architecture, has_output: bool) -> Iterator[_Expected]:
    width, wide = model.width, model.feed_forward_width
    queries, keys = model.heads * model.head_width, model.key_heads * model.head_width
    yield _Expected("model.embed_tokens", "token_embd", (model.vocabulary_size, width))
    for layer in range(model.layers):
        for source_name, name, shape, rotary_heads in (
            ("input_layernorm", "attn_norm", (width,), 0),
            ("self_attn.q_proj", "attn_q", (queries, width), model.heads),
            ("self_attn.k_proj", "attn_k", (keys, width), model.key_heads),
            ("self_attn.v_proj", "attn_v", (keys, width), 0),
            ("self_attn.o_proj", "attn_output", (width, queries), 0),
            ("post_attention_layernorm", "ffn_norm", (width,), 0),
            ("mlp.gate_proj", "ffn_gate", (wide, width), 0),
            ("mlp.up_proj", "ffn_up", (wide, width), 0),
            ("mlp.down_proj", "ffn_down", (width, wide), 0),
        ):
            yield _Expected(f"model.layers.{layer}.{source_name}", f"blk.{layer}.{name}", shape, rotary_heads)
    yield _Expected("model.norm", "output_norm", (width,))
    if has_output:
        yield _Expected("lm_head", "output", (model.vocabulary_size, width))


def _load(source: LocalTensor, rotary_heads: int) -> NDArray[Any]:
    where = source.data_range
    values = np.fromfile(where.filename, _DTYPES[source.dtype], math.prod(source.shape), offset=where.offset)
    if len(source.shape) == 1:
        return dequantize(values.view(np.uint8), GGMLQuantizationType[source.dtype])
    if rotary_heads:
        # transformers rotates a head's row i with row i + half; llama.cpp rotates neighbouring rows.
        return values.reshape(rotary_heads, 2, -1, source.shape[1]).swapaxes(1, 2).reshape(source.shape)
    return values.reshape(source.shape)
