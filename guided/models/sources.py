"""From what a user calls a model to a GGUF file on this machine."""

import hashlib
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from guided.errors import ModelError
from guided.models import repo_files
from guided.models.cache import cache_folder, create_entry
from guided.models.hub import Repo

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
DEFAULT_WEIGHT_TYPE = "bf16"
WEIGHT_TYPES = ("bf16", "f16", "q8_0", "q4_0", "q4_k_m")
"""What safetensors can be converted to. A repo of GGUF files has its own list."""

_REPO = re.compile(r"(?P<repo>\w[\w.-]*/\w[\w.-]*)(?::(?P<variant>.+))?", re.ASCII)


def pull(name_or_path: str | os.PathLike[str] | None = None, weight_type: str | None = None) -> Path:
    """The GGUF file of a model, downloaded and converted first if need be.

    A model is a GGUF file, a folder of GGUF or safetensors files, `owner/name` or `owner/name:TYPE`.
    Do not resolve the result: the parts of a split model find each other by the names of their links.
    """
    name = DEFAULT_MODEL if name_or_path is None else os.fspath(name_or_path)
    if not name.strip():
        raise ModelError("the model's name is empty")
    path = Path(os.path.expanduser(name))
    try:
        if path.is_file():
            return _from_file(path, weight_type)
        if path.is_dir():
            return _from_folder(path, weight_type)
        match = None if isinstance(name_or_path, os.PathLike) else _REPO.fullmatch(name)
        if match is None or match["repo"].lower().endswith((".gguf", ".safetensors")):
            raise ModelError(f"no such model: {name} is neither a file, a folder nor a repo (owner/name)")
        variant = match["variant"] or weight_type
        if weight_type and variant and variant.lower() != weight_type.lower():
            raise ModelError(f"two weight types were asked for: {variant} and {weight_type}")
        return _from_repo(Repo(match["repo"]), variant)
    except OSError as error:
        raise ModelError(f"cannot get {name}: {error}") from error


def _from_file(path: Path, weight_type: str | None) -> Path:
    if path.suffix.lower() == ".safetensors":
        return _from_folder(path.parent, weight_type)
    with path.open("rb") as file:
        if file.read(4) != b"GGUF":
            raise ModelError(f"{path} is not a GGUF file")
    if weight_type is not None:
        raise ModelError(f"{path} is a GGUF file already, so its weight type cannot be chosen")
    return path


def _from_folder(folder: Path, variant: str | None) -> Path:
    names = _choose(str(folder), sorted(path.name for path in folder.iterdir()), variant)
    if repo_files.is_gguf(names[0]):
        return folder / names[0]
    # The entry's name follows the files, so that a model trained further is converted again.
    folder = folder.resolve()
    stamps = [(name, (stat := (folder / name).stat()).st_size, stat.st_mtime_ns) for name in names]
    digest = hashlib.sha256(repr((str(folder), stamps)).encode()).hexdigest()[:16]
    target = _converted_path(cache_folder() / "folders" / digest, folder.name, variant)
    return _convert(lambda: folder, target, folder.name, variant)


def _from_repo(repo: Repo, variant: str | None) -> Path:
    title = repo.name.partition("/")[2]
    target = _converted_path(repo.cache, title, variant)
    if _is_convertible(variant) and target.is_file():
        return target
    names = repo.select(lambda listing: _choose(repo.name, listing, variant))
    if repo_files.is_gguf(names[0]):
        return repo.download(names) / names[0]

    def fetch() -> Path:
        from guided.models.convert import check_convertible

        # The small files first: a refusal should not cost gigabytes.
        check_convertible(repo.download([name for name in names if not name.endswith(".safetensors")]), title)
        return repo.download(names)

    return _convert(fetch, target, title, variant)


def _choose(model: str, listing: Sequence[str], variant: str | None) -> list[str]:
    """The files to use: ready GGUF ones if they fit, or else those to convert."""
    variants = repo_files.gguf_variants(listing)
    if ready := repo_files.choose_variant(variants, variant):
        return ready
    sources = repo_files.safetensors_model(listing)
    if sources and _is_convertible(variant):
        return sources
    offered = sorted({*variants, *(WEIGHT_TYPES if sources else ())})
    if not offered:
        raise ModelError(f"{model} holds no GGUF model, and no safetensors with a config.json")
    problem = f"has no {variant}" if variant else "holds several models"
    raise ModelError(f"{model} {problem}; choose from: {', '.join(offered)}")


def _is_convertible(variant: str | None) -> bool:
    return _weight_type(variant) in WEIGHT_TYPES


def _weight_type(variant: str | None) -> str:
    return (variant or DEFAULT_WEIGHT_TYPE).lower()


def _converted_path(folder: Path, title: str, variant: str | None) -> Path:
    return folder / f"{title}-{_weight_type(variant)}.gguf"


def _convert(fetch: Callable[[], Path], target: Path, title: str, variant: str | None) -> Path:
    def write(partial: Path) -> None:
        from guided.models.convert import convert

        convert(fetch(), partial, _weight_type(variant), title)

    return create_entry(target, write)
