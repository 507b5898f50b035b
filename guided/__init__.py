"""Fast, always-valid structured output from local language models."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from guided.errors import (
    ConstraintError,
    GrammarError,
    GuidedError,
    IncompleteError,
    InputError,
    InvalidResultError,
    MissingExtraError,
    ModelError,
    PromptTooLongError,
    RequestError,
    ResultError,
    SamplingError,
    TokenNotAllowedError,
    VocabularyError,
)

if TYPE_CHECKING:
    from guided import sampling
    from guided.constraint import Constraint, Mask, Vocabulary, assert_replays, replay, sample
    from guided.engine import Infill, Model, Output, Request, Result, Stream, ToolCall, Usage, load
    from guided.grammar import Grammar
    from guided.schema import assert_valid, validate

__all__ = [
    "Constraint",
    "ConstraintError",
    "Grammar",
    "GrammarError",
    "GuidedError",
    "IncompleteError",
    "Infill",
    "InputError",
    "InvalidResultError",
    "Mask",
    "MissingExtraError",
    "Model",
    "ModelError",
    "Output",
    "PromptTooLongError",
    "Request",
    "RequestError",
    "Result",
    "ResultError",
    "SamplingError",
    "Stream",
    "TokenNotAllowedError",
    "ToolCall",
    "Usage",
    "Vocabulary",
    "VocabularyError",
    "assert_replays",
    "assert_valid",
    "load",
    "replay",
    "sample",
    "sampling",
    "validate",
]


def __getattr__(name: str) -> Any:
    # Packages load on first use, lightest first, so that `guided validate` never waits for NumPy.
    if name == "sampling":
        return import_module("guided.sampling")
    if name in __all__:
        for package in ("schema", "grammar", "constraint", "engine"):
            module = import_module(f"guided.{package}")
            if hasattr(module, name):
                globals()[name] = getattr(module, name)
                return globals()[name]
    raise AttributeError(f"module 'guided' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
