"""Patterns for the strings that Pydantic parses. Each admits only what it accepts, and all everyday forms."""

import re
from datetime import UTC, date, datetime, timedelta
from typing import Any

from guided.grammar.json.numbers.digits import whole_numbers
from guided.grammar.python_types.codec import CLOCK, OFFSET, Schema
from guided.schema.formats import FORMATS


def _pattern_of(format_name: str) -> str:
    return FORMATS[format_name].certain.removeprefix("^").removesuffix("$")


def _up_to(most: int) -> str:
    return f"({'|'.join(whole_numbers(0, most))})"


def _whole(pattern: str) -> Schema:
    return {"pattern": f"^({pattern})$"}


_IPV4, _IPV6 = _pattern_of("ipv4"), _pattern_of("ipv6")
_IPV4_INTERFACE, _IPV6_INTERFACE = f"{_IPV4}(/{_up_to(32)})?", f"{_IPV6}(/{_up_to(128)})?"
_LABEL = "[A-Za-z0-9]+(-[A-Za-z0-9]+)*"
_URL_CHARACTER = r"([A-Za-z0-9._~!$&'()*+,;=:@/?-]|%[0-9A-Fa-f]{2})"
_RESERVED_DOMAINS = "arpa|invalid|local|localhost|onion|test"
_NUMBER = r"(0|[1-9]\d{0,14})(\.\d{1,15})?"


def _ipv4_network() -> str:
    """A network's address has no bit set past its prefix."""
    octet = _up_to(255)
    options = []
    for prefix in range(33):
        whole, bits = divmod(prefix, 8)
        partial = [f"({'|'.join(map(str, range(0, 256, 256 >> bits)))})"] if whole < 4 else []
        options.append(r"\.".join([*[octet] * whole, *partial, *"0" * (3 - whole)]) + f"/{prefix}")
    return "|".join(options)


def _ipv6_network() -> str:
    group = "[0-9A-Fa-f]{1,4}:"
    return "|".join(["::/0", f"{_IPV6}/128", *(f"({group}){{1,{n}}}:/{16 * n}" for n in range(1, 8))])


def _base64(letters: str, padding: str) -> str:
    """The bits of the last letter that belong to no byte must be zero."""
    letter = f"[A-Za-z0-9{letters}]"
    return f"({letter}{{4}})*({letter}[AQgw]{padding}{padding}|{letter}{{2}}[AEIMQUYcgkosw048]{padding})?"


BY_FORMAT: dict[str, Schema] = {
    "email": _whole(rf"(?=.{{1,254}}$)[^@]+@({_LABEL}\.)+(?!(?i:{_RESERVED_DOMAINS})$)[A-Za-z]{{2,24}}"),
    "name-email": _whole(r"[A-Za-z]+( [A-Za-z]+)* <\w{1,64}@[A-Za-z0-9]{1,63}\.[a-z]{2,3}>"),
    "ipvanyaddress": _whole(f"{_IPV4}|{_IPV6}"),
    "ipv4interface": _whole(_IPV4_INTERFACE),
    "ipv6interface": _whole(_IPV6_INTERFACE),
    "ipvanyinterface": _whole(f"{_IPV4_INTERFACE}|{_IPV6_INTERFACE}"),
    "ipv4network": _whole(_ipv4_network()),
    "ipv6network": _whole(_ipv6_network()),
    "ipvanynetwork": _whole(f"{_ipv4_network()}|{_ipv6_network()}"),
    "base64": _whole(_base64("+/", "=")),
    "base64url": _whole(_base64("_-", "=")),
    "fraction": _whole(rf"-?({_NUMBER}|\d{{1,15}}/[1-9]\d{{0,14}})"),
}
COMPLEX = f"^-?{_NUMBER}(j|[+-]{_NUMBER}j)?$"


def uuid(version: int) -> str:
    digit = "[0-9A-Fa-f]"
    return f"^{digit}{{8}}-{digit}{{4}}-{version}{digit}{{3}}-[89ABab]{digit}{{3}}-{digit}{{12}}$"


def encoded_bytes(encoding: str, constraints: dict[str, Any]) -> str:
    least, most = constraints.get("min_length", 0), constraints.get("max_length")
    if encoding == "hex":
        return f"^([0-9A-Fa-f]{{2}}){{{least},{'' if most is None else most}}}$"
    letters = f"{-(-least * 4 // 3)},{'' if most is None else -(-most * 4 // 3)}"
    return f"^(?=[^=]{{{letters}}}=*$){_base64('_-', '=')}$"


def url(constraints: dict[str, Any]) -> Schema:
    """A host whose last label starts with a digit would be read as an IP address."""
    schemes = constraints.get("allowed_schemes")
    scheme = "|".join(map(re.escape, schemes)) if schemes else "(?!file:)[a-z][a-z0-9+.-]{0,30}"
    host = rf"(({_LABEL}\.)*(?=[A-Za-z]){_LABEL}|{_IPV4})(:{_up_to(65535)})?"
    user = r"([\w.~-]+(:[\w.~-]+)?@)?"
    path, authority = ("/", "") if schemes == ["file"] else ("[/?]", user + host)
    keywords = _whole(f"({scheme})://{authority}({path}{_URL_CHARACTER}*)?(#{_URL_CHARACTER}*)?")
    if most := constraints.get("max_length"):
        keywords["maxLength"] = most - 1  # Pydantic may add a slash
    return {**keywords, "format": "url"}


def zone(constraint: str | int | None) -> str:
    """What follows a time of day. A number is the one offset allowed, in seconds."""
    if isinstance(constraint, int):
        hours, minutes = divmod(abs(constraint) // 60, 60)
        return rf"\{'-' if constraint < 0 else '+'}{hours:02}:{minutes:02}" if constraint else r"(Z|\+00:00)"
    return {"naive": "", "aware": OFFSET, None: f"{OFFSET}?"}[constraint]


def datetime_in_zone(constraint: str | int) -> str:
    return f"^{_pattern_of('date')}T{CLOCK}{zone(constraint)}$"


def date_bounds(constraints: dict[str, Any]) -> Schema:
    """Bounds on a date or a datetime, as patterns: ISO 8601 texts sort as their moments do."""
    bounds = {name: constraints[name] for name in ("ge", "gt", "le", "lt") if name in constraints}
    now = date.today() if constraints["type"] == "date" else datetime.now(UTC)
    if constraints.get("now_op") == "past":
        bounds["lt"] = now
    elif constraints.get("now_op") == "future":
        bounds["ge"] = now + timedelta(days=1)  # a schema is in use for up to a day
    patterns = [{"pattern": _beyond(bound, name[0] == "g", name[1] == "t")} for name, bound in bounds.items()]
    return {"allOf": patterns} if patterns else {}


def _beyond(bound: date, later: bool, strictly: bool) -> str:
    sign = 1 if later else -1
    if not isinstance(bound, datetime):
        return f"^{_sorting_from((bound + timedelta(sign * strictly)).isoformat(), later)}"
    # Close to the bound only UTC, or no offset, can be compared. Two days cover any two offsets.
    near = (bound.astimezone(UTC) if bound.tzinfo else bound) + timedelta(seconds=sign)
    far = near.date() + timedelta(2 * sign)
    close = _sorting_from(near.isoformat()[:19], later) + (".*Z$" if bound.tzinfo else "[0-9T:.-]*Z?$")
    return f"^({_sorting_from(far.isoformat(), later)}|(?!.{{19,}}-){close})"


def _sorting_from(start: str, later: bool) -> str:
    """The beginnings that equal `start`, or sort after it or before it."""
    options = [start]
    for place, digit in enumerate(start):
        if digit.isdigit() and digit != ("9" if later else "0"):
            options.append(start[:place] + (f"[{int(digit) + 1}-9]" if later else f"[0-{int(digit) - 1}]"))
    return f"({'|'.join(options)})"
