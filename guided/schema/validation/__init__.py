"""Checks values against the schema as the user wrote it."""

import os
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from guided.cache import bounded_cache
from guided.files import FilePath
from guided.schema.validation.documents import read_documents
from guided.schema.validation.problems import Problem

if TYPE_CHECKING:
    from guided.schema.validation.validator import Validator

__all__ = ["Problem", "assert_valid", "validate", "validate_file", "validator_for"]

_PROBLEMS_SHOWN = 20


def validate(schema: Any, value: Any) -> list[Problem]:
    """What is wrong with a JSON value; an empty list if it is valid.

    `schema` is a dict, a boolean, JSON text or the `Path` of a file. A malformed one raises GrammarError.
    """
    return _validator(schema).problems(value)


def assert_valid(schema: Any, value: Any) -> None:
    """For tests: raise AssertionError with a line for each problem."""
    __tracebackhide__ = True
    if problems := validate(schema, value):
        lines = [f"  {problem}" for problem in problems[:_PROBLEMS_SHOWN]]
        if len(problems) > _PROBLEMS_SHOWN:
            lines.append(f"  and {len(problems) - _PROBLEMS_SHOWN} more")
        raise AssertionError("\n".join(["the value does not fit the schema:", *lines]))


def validate_file(schema: Any, path: FilePath) -> Iterator[Problem]:
    """The problems of a JSON, JSON Lines or YAML file, each with its line. Text that is not JSON is one."""
    validator = _validator(schema)
    for document in read_documents(path):
        if isinstance(document, Problem):
            yield document
        elif problems := validator.problems(document.value):
            lines = document.lines_of({problem.pointer for problem in problems})
            placed = [replace(problem, file=str(path), line=lines[problem.pointer]) for problem in problems]
            yield from sorted(placed, key=lambda problem: problem.line or 0)


@bounded_cache(max_size=4_000_000)
def validator_for(source: str) -> Validator:
    """The validator of a schema's JSON text. Threads may share it."""
    from guided.schema.validation.validator import Validator  # jsonschema is slow to import

    return Validator(source)


def _validator(schema: Any) -> Validator:
    from guided.schema.source import schema_file_text, schema_text

    return validator_for(schema_file_text(schema) if isinstance(schema, os.PathLike) else schema_text(schema))
