"""Reading a trace, which may have been edited or cut short. docs/traces.md describes the format."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast, get_args

from guided.errors import InputError
from guided.files import FilePath, JsonSyntaxError, parse_json, read_lines
from guided.limits import MAX_TRACE_VOCABULARY
from guided.trace.steps import Candidate, Origin, Step
from guided.trace.trace import Trace, VocabularyRecord
from guided.trace.writing import FORMAT, VERSION

Record = dict[str, Any]

_KIND_NAMES = {str: "a string", int: "a whole number", list: "a list", dict: "an object"}


def is_trace(path: FilePath) -> bool:
    """Whether a file says that it is a trace, of whatever version."""
    try:
        _, header = next(_records(path))
    except InputError, StopIteration:
        return False
    return header.get("format") == FORMAT


def read_trace(path: FilePath) -> Trace:
    records = _records(path)
    try:
        first, header = next(records, (1, {}))
    except JsonSyntaxError as error:
        raise InputError(f"{path} is not a trace, or is damaged: line {error.line}: {error.cause}") from None
    with _at_line(path, first):
        _check_format(header)
        vocabulary = _vocabulary(_field(header, "vocabulary", dict))
        details = _details(header)
        texts = {token: {b"", name.encode()} for token, name in vocabulary.names.items()}
    steps: list[Step] = []
    for number, record in records:
        with _at_line(path, number):
            if "finish_reason" in record:
                details |= _ending(record, len(steps))
                break
            steps.append(step := _step(record, vocabulary.size))
            if step.data not in texts.setdefault(step.token, {step.data} - {b""}):
                raise ValueError(f"token {step.token} has no text, or another than before")
    else:
        raise InputError(f"{path} is cut short: it has {len(steps)} tokens and no closing line")
    for number, _ in records:
        raise InputError(f"{path}:{number}: more follows the trace's closing line")
    with _at_line(path, first):
        return Trace(vocabulary, steps=steps, grammar_steps=_grammar_steps(header, len(steps)), **details)


def _records(path: FilePath) -> Iterator[tuple[int, Record]]:
    for number, line in read_lines(path):
        record = parse_json(line, path, number)
        if not isinstance(record, dict):
            raise InputError(f"{path}:{number}: each line of a trace is a JSON object")
        yield number, record


@contextmanager
def _at_line(path: FilePath, number: int) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise InputError(f"{path}:{number}: {error}") from None


def _check_format(header: Record) -> None:
    if header.get("format") != FORMAT:
        raise ValueError("this is not a trace; `guided generate --trace FILE` records one")
    if (version := _field(header, "version", int)) != VERSION:
        raise ValueError(f"the trace has version {version}, and this guided reads version {VERSION}")


def _details(header: Record) -> Record:
    grammar = _optional(header, "grammar", dict)
    if grammar is not None:
        _field(grammar, "kind", str)
        _optional(grammar, "options", dict)
    return {
        "grammar": grammar,
        "model": _optional(header, "model", str),
        "prompt": header.get("prompt"),
        "options": _optional(header, "options", dict) or {},
    }


def _vocabulary(record: Record) -> VocabularyRecord:
    size = _within(record.get("size"), "size", MAX_TRACE_VOCABULARY)
    ends = [_within(end, "an end", size - 1) for end in _field(record, "ends", list)]
    if not ends:
        raise ValueError('"ends" is empty')
    names = _field(record, "names", dict)
    by_id = {
        _within(int(key) if key.isdecimal() else None, 'a key of "names"', size - 1): _field(names, key, str)
        for key in names
    }
    return VocabularyRecord(_field(record, "fingerprint", str), size, ends, by_id)


def _grammar_steps(header: Record, count: int) -> tuple[int, int] | None:
    match header.get("grammar_steps"):
        case None:
            return None
        case [int(start), int(end)] if 0 <= start <= end <= count:
            return start, end
    raise ValueError(f'"grammar_steps" must be a start and an end within the {count} tokens')


def _step(record: Record, size: int) -> Step:
    is_text = "bytes" not in record
    data = _field(record, "text", str).encode() if is_text else bytes.fromhex(_field(record, "bytes", str))
    if record.get("origin") not in get_args(Origin):
        raise ValueError(f'"origin" must be one of {", ".join(get_args(Origin))}')
    preferred = record.get("preferred")
    return Step(
        _within(record.get("token"), "token", size - 1),
        data,
        record["origin"],
        _probability(record),
        tuple(_candidate(candidate, size) for candidate in _optional(record, "top", list) or ()),
        _within(record.get("allowed"), "allowed", size),
        None if preferred is None else _candidate(preferred, size),
    )


def _candidate(record: object, size: int) -> Candidate:
    if not isinstance(record, dict):
        raise ValueError("an alternative must be an object")
    token = _within(record.get("token"), "token", size - 1)
    return Candidate(token, _field(record, "text", str), _probability(record))


def _ending(record: Record, count: int) -> Record:
    if (stated := _field(record, "tokens", int)) != count:
        raise ValueError(f"the run had {stated} tokens, but the file holds {count}")
    return {
        "finish_reason": _field(record, "finish_reason", str),
        "usage": _optional(record, "usage", dict) or {},
        "error": _optional(record, "error", str),
    }


def _field[T](record: Record, key: str, kind: type[T]) -> T:
    if type(record.get(key)) is not kind:
        raise ValueError(f'"{key}" must be {_KIND_NAMES[kind]}')
    return cast(T, record[key])


def _optional[T](record: Record, key: str, kind: type[T]) -> T | None:
    return None if record.get(key) is None else _field(record, key, kind)


def _within(value: object, name: str, highest: int) -> int:
    if type(value) is not int or not 0 <= value <= highest:
        raise ValueError(f"{name} must be a whole number from 0 to {highest:,}")
    return value


def _probability(record: Record) -> float:
    value: Any = record.get("probability")
    if type(value) not in (int, float) or not 0 <= value <= 1:
        raise ValueError('"probability" must be a number from 0 to 1')
    return float(value)
