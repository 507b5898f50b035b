"""The llama.cpp library itself: one-time set-up, its log, and loading model files."""

import logging
import os
import threading
import weakref
from functools import cache
from pathlib import Path
from typing import Any

# Otherwise an abort inside llama.cpp starts gdb.
os.environ.setdefault("GGML_NO_BACKTRACE", "1")

import llama_cpp

from guided.errors import ModelError

_GGML_ERROR = 4
_log = logging.getLogger("guided.llama")
_thread = threading.local()


@llama_cpp.llama_log_callback  # type: ignore[untyped-decorator]
def _on_log(level: int, text: bytes, _user_data: object) -> None:
    message = text.decode(errors="replace").strip()
    if level == _GGML_ERROR:
        _thread.errors = [*getattr(_thread, "errors", [])[-3:], message]
    _log.debug("%s", message)


@cache
def _initialise() -> None:
    # Our own callback, because llama-cpp-python's quiet mode hides errors too.
    llama_cpp.llama_log_set(_on_log, None)
    llama_cpp.llama_backend_init()


def last_error() -> str:
    """The errors that llama.cpp has logged on this thread since the last call."""
    errors, _thread.errors = getattr(_thread, "errors", []), []
    return "; ".join(errors)


class ModelHandle:
    """Owns a `llama_model`, and frees it on `close` or when it is collected."""

    def __init__(self, pointer: Any) -> None:
        self.pointer = pointer
        self._free = weakref.finalize(self, llama_cpp.llama_model_free, pointer)
        # At exit another thread may still be using it.
        self._free.atexit = False

    def close(self) -> None:
        self._free()


def load_model(path: str | os.PathLike[str], *, vocab_only: bool = False, **model_params: Any) -> ModelHandle:
    """Load a GGUF file; `model_params` are fields of `llama_model_params`."""
    _check_is_gguf(Path(path))
    _initialise()
    params = llama_cpp.llama_model_default_params()
    for name, value in {"vocab_only": vocab_only, **model_params}.items():
        if not hasattr(params, name):
            raise ModelError(f"llama.cpp has no model parameter {name!r}")
        setattr(params, name, value)
    last_error()
    pointer = llama_cpp.llama_model_load_from_file(os.fsencode(path), params)
    if not pointer:
        cause = last_error().split("; ")[0]
        raise ModelError(f"cannot load {path}: the file is truncated, damaged or unsupported ({cause})")
    return ModelHandle(pointer)


def _check_is_gguf(path: Path) -> None:
    try:
        with path.open("rb") as file:
            magic = file.read(4)
    except OSError as error:
        raise ModelError(f"cannot read {path}: {error.strerror}") from None
    if magic != b"GGUF":
        raise ModelError(f"{path} is not a GGUF file")
