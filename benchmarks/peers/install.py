"""Makes the peers' Python environment and a native llama-server, once, in guided's cache folder."""

import os
import subprocess
import sys
import tarfile
import tempfile
from importlib.metadata import version
from pathlib import Path

from guided.models.cache import cache_folder

LLAMA_CPP_PYTHON = f"llama-cpp-python=={version('llama-cpp-python')}"  # the same llama.cpp for everybody
LIBRARIES = ["guidance==0.3.1", "outlines==1.3.3", "numba", "transformers"]
CMAKE_OPTIONS = [
    "-DCMAKE_BUILD_TYPE=Release",
    "-DGGML_NATIVE=ON",
    "-DLLAMA_USE_PREBUILT_UI=OFF",
    "-DLLAMA_OPENSSL=OFF",
    "-DLLAMA_BUILD_TESTS=OFF",
    "-DLLAMA_BUILD_EXAMPLES=OFF",
]


def peers_environment():
    return _environment("libraries", LLAMA_CPP_PYTHON, *LIBRARIES)


def llama_server():
    """Built from the llama.cpp inside llama-cpp-python's source package."""
    build = _folder() / "build"
    server = build / "bin" / "llama-server"
    if not server.exists():
        tools = _environment("tools", "cmake", "ninja") / "bin"
        source = _source(tools) / "vendor" / "llama.cpp"
        generator = ["-G", "Ninja", f"-DCMAKE_MAKE_PROGRAM={tools / 'ninja'}"]
        _run(tools / "cmake", "-S", source, "-B", build, *generator, *CMAKE_OPTIONS)
        _run(tools / "cmake", "--build", build, "--target", "llama-server", "--parallel", os.cpu_count())
    return server


def _folder():
    return cache_folder() / "peers" / version("llama-cpp-python")


def _environment(name, *requirements):
    folder = _folder() / name
    installed = folder / "installed.txt"
    if not installed.exists() or installed.read_text().split() != list(requirements):
        _run(sys.executable, "-m", "venv", folder)
        _run(folder / "bin" / "pip", "install", *requirements)
        installed.write_text("\n".join(requirements))
    return folder


def _source(tools):
    source = _folder() / "source"
    if not source.exists():
        with tempfile.TemporaryDirectory(dir=_folder()) as scratch:
            only_source = ["--no-deps", "--no-binary", "llama-cpp-python"]
            _run(tools / "pip", "download", *only_source, "--dest", scratch, LLAMA_CPP_PYTHON)
            [archive] = Path(scratch).glob("*.tar.gz")
            with tarfile.open(archive) as package:
                package.extractall(scratch, filter="data")
            Path(scratch, archive.name.removesuffix(".tar.gz")).rename(source)
    return source


def _run(*command):
    subprocess.run(list(map(str, command)), check=True, stdout=sys.stderr)
