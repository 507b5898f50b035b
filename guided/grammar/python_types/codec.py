"""A type's schema together with its way back from JSON, and the codecs of the plain types."""

import re
from collections.abc import Callable, Iterable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from ipaddress import IPv4Address, IPv6Address
from pathlib import Path, PurePath, PurePosixPath, PureWindowsPath
from types import NoneType
from typing import Any, NamedTuple
from uuid import UUID

from guided.errors import GrammarError
from guided.schema.values import canonical

Schema = dict[str, Any]

# Each is stricter than the format of that name, since Python's types cannot hold all that the format allows.
DECIMAL = r"^-?(0|[1-9]\d{0,27})(\.\d{1,28})?$"
CLOCK = r"([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,6})?"
OFFSET = r"(Z|[+-]([01]\d|2[0-3]):[0-5]\d)"
DURATION = r"^P(?=.)(\d{1,6}D)?(T(?=.)(\d{1,5}H)?(\d{1,6}M)?(\d{1,8}(\.\d{1,6})?S)?)?$"

_DURATION_UNITS = {"D": "days", "H": "hours", "M": "minutes", "S": "seconds"}


def _same(value: Any) -> Any:
    return value


class Codec(NamedTuple):
    schema: Schema
    decode: Callable[[Any], Any] = _same


def _string(decode: Callable[[str], Any], **keywords: Any) -> Codec:
    return Codec({"type": "string", **keywords}, decode)


def _timedelta(text: str) -> timedelta:
    amounts = re.findall(r"([\d.]+)([DHMS])", text)
    return timedelta(**{_DURATION_UNITS[unit]: float(amount) for amount, unit in amounts})


PLAIN_TYPES: dict[Any, Codec] = {
    Any: Codec({}),
    object: Codec({}),
    None: Codec({"type": "null"}),
    NoneType: Codec({"type": "null"}),
    bool: Codec({"type": "boolean"}),
    int: Codec({"type": "integer"}, int),
    float: Codec({"type": "number"}, float),
    str: _string(_same),
    bytes: _string(str.encode),
    Decimal: Codec({"type": ["number", "string"], "pattern": DECIMAL}, lambda value: Decimal(str(value))),
    UUID: _string(UUID, format="uuid"),
    date: _string(date.fromisoformat, format="date"),
    datetime: _string(lambda text: datetime.fromisoformat(text.upper()), format="date-time"),
    time: _string(time.fromisoformat, pattern=f"^{CLOCK}{OFFSET}?$"),
    timedelta: _string(_timedelta, pattern=DURATION),
    IPv4Address: _string(IPv4Address, format="ipv4"),
    IPv6Address: _string(IPv6Address, format="ipv6"),
    **{path: _string(path, minLength=1) for path in (Path, PurePath, PurePosixPath, PureWindowsPath)},
}


def one_of(members: Iterable[Any]) -> Codec:
    """For the members of an enum, or the arguments of a `Literal`."""
    values = [(_json_value(member), member) for member in members]
    by_value = {canonical(value): member for value, member in values}
    return Codec({"enum": [value for value, _ in values]}, lambda value: by_value[canonical(value)])


def _json_value(member: Any) -> Any:
    value = member.value if isinstance(member, Enum) else member
    if isinstance(value, tuple | list):
        return [_json_value(item) for item in value]
    if not isinstance(value, str | int | float | dict | None):
        raise GrammarError(f"{member!r} has no JSON value")
    return value
