"""`Constraint` as a logits processor in other libraries' decode loops. Each library loads on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from guided.integrations.llama_cpp import LlamaProcessor
    from guided.integrations.transformers import TransformersProcessor

__all__ = ["LlamaProcessor", "TransformersProcessor"]

_MODULES = {"LlamaProcessor": "llama_cpp", "TransformersProcessor": "transformers"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
