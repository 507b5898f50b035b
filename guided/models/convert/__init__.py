"""Converts Llama-architecture safetensors to GGUF, without torch. What would not be exact is refused."""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import gguf
from tqdm import tqdm

from guided.errors import ModelError
from guided.models.convert.architecture import Architecture
from guided.models.convert.settings import UnsupportedModelError
from guided.models.convert.tokenizer import Tokenizer
from guided.models.convert.weights import Tensor, plan_tensors


def check_convertible(folder: Path, title: str) -> None:
    """Refuse a model by its settings alone, before its weights are fetched."""
    with _refusals(title):
        Tokenizer(folder, Architecture(folder).vocabulary_size)


def convert(folder: Path, target: Path, weight_type: str, title: str) -> None:
    """Write the model in `folder` to `target`, with scratch files beside it."""
    from guided.backends.llama_quantize import quantize

    with _refusals(title):
        architecture = Architecture(folder)
        tokenizer = Tokenizer(folder, architecture.vocabulary_size)
        tensors = plan_tensors(folder, architecture)
    stored_types = {tensor.type.name for tensor in tensors if len(tensor.shape) > 1}
    is_as_stored = stored_types == {weight_type.upper()}
    file_type = gguf.LlamaFileType[f"MOSTLY_{weight_type.upper()}"]
    _require_room(target.parent, sum(tensor.size for tensor in tensors) * (1 if is_as_stored else 2))

    # The weights are first copied bit for bit; llama.cpp then rounds them as it would anyone's.
    exact = target if is_as_stored else target.with_suffix(".exact")
    with closing(gguf.GGUFWriter(exact, "llama")) as writer:
        writer.add_name(title)
        writer.add_file_type(file_type)
        writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
        architecture.describe(writer)
        tokenizer.describe(writer)
        _write(writer, tensors, title)
    with _refusals(title):
        tokenizer.check(exact)
    if not is_as_stored:
        with tqdm(desc=f"Quantising to {weight_type}", bar_format="{desc}", disable=None, leave=False):
            quantize(exact, target, file_type)


def _write(writer: gguf.GGUFWriter, tensors: list[Tensor], title: str) -> None:
    for tensor in tensors:
        writer.add_tensor_info(tensor.name, tensor.shape, tensor.dtype, tensor.size, raw_dtype=tensor.type)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    for tensor in tqdm(tensors, desc=f"Converting {title}", unit="tensor", disable=None, leave=False):
        values = tensor.load()
        try:
            writer.write_tensor_data(values)
        except OSError as error:  # NumPy's message has only the counts of bytes
            raise OSError(f"writing the converted file failed; is the disk full? ({error})") from error


def _require_room(folder: Path, size: int) -> None:
    free = shutil.disk_usage(folder).free
    if free < size:
        raise ModelError(
            f"not enough disk space in {folder.parent}: converting needs {size / 1e6:,.0f} MB and "
            f"{free / 1e6:,.0f} MB are free (GUIDED_CACHE chooses another folder)"
        )


@contextmanager
def _refusals(title: str) -> Iterator[None]:
    try:
        yield
    except UnsupportedModelError as error:
        raise ModelError(
            f"cannot convert {title} exactly: {error}. Use a ready GGUF file instead; most models have a "
            f"repo of them, named like OWNER/{title}-GGUF"
        ) from error
    except (KeyError, TypeError, ValueError, AttributeError, IndexError, ZeroDivisionError) as error:
        raise ModelError(f"cannot convert {title}: its files are malformed ({error!r})") from error
