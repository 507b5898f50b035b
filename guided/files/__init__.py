"""Reads files as people save them: the same result as a clean file, or an error with the cause and line."""

from guided.files.data import read_data
from guided.files.json_text import JsonSyntaxError, parse_json
from guided.files.schemas import read_schema, unwrap_schema
from guided.files.text import FilePath, decode, iter_lines, read_lines, read_text

__all__ = [
    "FilePath",
    "JsonSyntaxError",
    "decode",
    "iter_lines",
    "parse_json",
    "read_data",
    "read_lines",
    "read_schema",
    "read_text",
    "unwrap_schema",
]
