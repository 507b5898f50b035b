"""JSON Schema without tokens: drafts and references, exact rewrites, and validation."""

from guided.schema.validation import Problem, assert_valid, validate, validate_file

__all__ = ["Problem", "assert_valid", "validate", "validate_file"]
