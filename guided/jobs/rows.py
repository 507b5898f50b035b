"""The rows of a JSON Lines or CSV file, one at a time."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Collection, Generator, Iterator
from itertools import chain
from pathlib import Path
from string import digits
from typing import Any, NamedTuple

import jiter

from guided.errors import InputError
from guided.files import iter_lines, parse_json, read_lines

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"
_DECLARED_SEPARATOR = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)  # Excel's first line
_LONGEST_CELL = 2**31 - 1  # csv's own limit of 128 KB is less than a long prompt


class Row(NamedTuple):
    """`number` counts rows from 1. A row that cannot be read has a `problem` instead of columns."""

    number: int
    columns: dict[str, Any]
    problem: str | None = None
    from_csv: bool = False

    @property
    def id(self) -> Any:
        given = self.columns.get("id")
        return self.number if given in (None, "") else given


def canonical_name(column: str) -> str:
    """Spreadsheets write "ID" and "Prompt"."""
    return column.lower() if column.lower() in ("id", "prompt") else column


def read_rows(path: Path, check_columns: Callable[[Collection[str]], None]) -> Generator[Row]:
    """The extension tells the format. `check_columns` may refuse a CSV file by its header."""
    if path.suffix.lower() in (".csv", ".tsv"):
        return _csv_rows(path, check_columns)
    return _json_rows(path)


def _json_rows(path: Path) -> Generator[Row]:
    for number, (line_number, line) in enumerate(read_lines(path), 1):
        if number == 1:
            _check_is_json_lines(path, line.strip())
        try:
            columns = parse_json(line, first_line=line_number)
            if not isinstance(columns, dict):
                raise InputError(f'line {line_number}: a row is an object, like {{"prompt": "Hi"}}')
            yield Row(number, {canonical_name(name): value for name, value in columns.items()} | columns)
        except InputError as error:
            yield Row(number, _id_in(line), str(error))


def _id_in(line: str) -> dict[str, Any]:
    """A row that is cut short, or holds a NaN, may still show whose it is."""
    try:
        found = jiter.from_json(line.rstrip(digits).encode(), partial_mode=True)["id"]
    except ValueError, LookupError, TypeError:
        return {}
    return {"id": found} if isinstance(found, str | int) else {}


def _check_is_json_lines(path: Path, first: str) -> None:
    """Another format would give nothing but error rows, none of which names the cause."""
    is_named_so = path.suffix.lower() in (".jsonl", ".ndjson")
    if first in ("[", "{") or not (is_named_so or first.startswith("{")):
        raise InputError(
            f"{path} is not JSON Lines (one whole object on each line); a CSV file must be named .csv"
        )


def _csv_rows(path: Path, check_columns: Callable[[Collection[str]], None]) -> Generator[Row]:
    records = _records(path)
    line, header = next(records, (0, None))
    if header is None:
        return
    try:
        names = _column_names(header)
        check_columns(names)
    except InputError as error:
        raise InputError(f"{path}, line {line} (the header): {error}") from None
    needed = max(index for index, name in enumerate(names, 1) if name)
    for number, (line, cells) in enumerate(records, 1):
        if isinstance(cells, csv.Error):
            yield Row(number, {}, f"line {line}: {cells}")
            continue
        columns = {name: cell for name, cell in zip(names, cells, strict=False) if name}
        problem = None
        if len(cells) < needed or any(cells[len(names) :]):
            problem = f"line {line}: {len(cells)} cells, but the header has {needed}"
        yield Row(number, columns, problem, from_csv=True)


def _column_names(header: list[str] | csv.Error) -> list[str]:
    if isinstance(header, csv.Error):
        raise InputError(str(header))
    names = [canonical_name(name.strip()) for name in header]
    for name, times in Counter(names).items():
        if name and times > 1:
            raise InputError(f"{times} columns are named {name!r}")
    return names


def _records(path: Path) -> Iterator[tuple[int, list[str] | csv.Error]]:
    """Each record that is not blank, with its first line."""
    lines = iter_lines(path)
    skipped, first = next(((index, line) for index, line in enumerate(lines) if line.strip()), (0, ""))
    if declared := _DECLARED_SEPARATOR.fullmatch(first):
        separator, first = declared[1], "\n"
    else:
        separator = _separator_of(first)
    csv.field_size_limit(_LONGEST_CELL)
    reader = csv.reader(chain([first], lines), delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        line = skipped + reader.line_num + 1
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            if skipped + reader.line_num > line:  # it has swallowed rows, and nobody can say how many
                raise InputError(f"{path}, line {line}: a quote that opens here is never closed") from None
            yield line, csv.Error(f"a quote is out of place ({error})")
        else:
            if any(cell.strip() for cell in cells):
                yield line, cells


def _separator_of(header: str) -> str:
    """A header of one column names no separator, and then a comma in a prompt is just a comma."""
    outside_quotes = "".join(header.split('"')[::2])
    likeliest = max(_SEPARATORS, key=outside_quotes.count)
    return likeliest if likeliest in outside_quotes else _NO_SEPARATOR
