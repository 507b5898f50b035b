"""Changes a GGUF file's weight type with llama.cpp's own quantiser.

It runs in a child process, because the native call takes seconds to minutes and Ctrl-C cannot stop it.
"""

import subprocess
import sys
from pathlib import Path

from guided.errors import ModelError


def quantize(source: Path, target: Path, file_type: int) -> None:
    """Write `source` to `target` with the `llama_ftype` given."""
    command = [sys.executable, "-P", __file__, str(source), str(target), str(file_type)]
    child = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if child.returncode != 0:
        last_line = child.stderr.strip().rpartition("\n")[2] or f"exit status {child.returncode}"
        raise ModelError(f"llama.cpp could not write the weights into {target.parent}: {last_line}")


def _run(source: str, target: str, file_type: str) -> int:
    import ctypes
    import os

    import llama_cpp

    llama_cpp.llama_backend_init()
    parameters = llama_cpp.llama_model_quantize_default_params()
    parameters.ftype = int(file_type)
    pointer = ctypes.pointer(parameters)
    return int(llama_cpp.llama_model_quantize(os.fsencode(source), os.fsencode(target), pointer))


if __name__ == "__main__":
    sys.exit(_run(*sys.argv[1:]))
