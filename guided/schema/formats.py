"""The standard's formats, as patterns that the validator and the mask share. Others are annotations."""

import re
from collections.abc import Callable
from typing import NamedTuple

from guided.errors import GrammarError
from guided.schema.patterns import parse_pattern, pattern_matches


class Format(NamedTuple):
    """`possible` matches every valid string, and `check` decides what a pattern cannot.

    `certain` is what is generated: valid strings, less the corners on which validators disagree.
    """

    possible: str
    certain: str
    check: Callable[[str], bool] | None


def is_known_format(name: object) -> bool:
    return isinstance(name, str) and name in FORMATS


def format_matches(name: str, text: str) -> bool:
    if name not in FORMATS:
        return True
    possible, _, check = FORMATS[name]
    return pattern_matches(possible, text) and (check is None or check(text))


def _format(possible: str, certain: str | None = None, check: Callable[[str], bool] | None = None) -> Format:
    return Format(f"^(?:{possible})$", f"^(?:{certain or possible})$", check)


# RFC 3339. There is no year 0, and a century is a leap year if 400 divides it.
_BY_FOUR = "(?:0[48]|[2468][048]|[13579][26])"
_YEAR = r"(?:[1-9]\d{3}|0[1-9]\d\d|00[1-9]\d|000[1-9])"
_MONTH_DAY = r"(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)"
_DATE = rf"(?:{_YEAR}-{_MONTH_DAY}|(?:\d\d{_BY_FOUR}|{_BY_FOUR}00)-02-29)"
_HOUR_MINUTE = r"(?:[01]\d|2[0-3]):[0-5]\d"
_OFFSET = f"(?:[Zz]|[+-]{_HOUR_MINUTE})"
_TIME = rf"{_HOUR_MINUTE}:(?:[0-5]\d|60)(?:\.\d+)?{_OFFSET}"
_USUAL_TIME = rf"{_HOUR_MINUTE}:[0-5]\d(?:\.\d{{1,12}})?{_OFFSET}"


def _leap_second_ends_the_day(text: str) -> bool:
    leap = re.search(r"(\d\d):(\d\d):60[.\d]*(?:([+-])(\d\d):(\d\d))?", text)
    if not leap:
        return True
    hour, minute, sign, offset_hour, offset_minute = leap.groups("0")
    offset = (int(offset_hour) * 60 + int(offset_minute)) * (-1 if sign == "-" else 1)
    return (int(hour) * 60 + int(minute) - offset + 1) % (24 * 60) == 0


def _duration(n: str) -> str:
    time = f"T(?:{n}H(?:{n}M(?:{n}S)?)?|{n}M(?:{n}S)?|{n}S)"
    return f"P(?:(?:{n}Y(?:{n}M(?:{n}D)?)?|{n}M(?:{n}D)?|{n}D)(?:{time})?|{time}|{n}W)"


_HEX = "[0-9A-Fa-f]"
_OCTET = r"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
_IPV4 = rf"{_OCTET}(?:\.{_OCTET}){{3}}"


def _ipv6() -> str:
    group = f"{_HEX}{{1,4}}"
    shortened = [f"(?:(?:{group}:){{0,{most - 1}}}{group})?::" if most else "::" for most in range(8)]
    heads = [f"(?:{group}:){{6}}", *(f"{shortened[most]}(?:{group}:){{{5 - most}}}" for most in range(6))]
    return f"(?:(?:{'|'.join(heads)})(?:{group}:{group}|{_IPV4})|{shortened[6]}{group}|{shortened[7]})"


_IPV6 = _ipv6()

# RFC 1123 and 5321. Hyphens in a label's third and fourth place announce Punycode, which is not generated.
_ALNUM = "[A-Za-z0-9]"
_INNER = "[A-Za-z0-9-]"
_LABEL = f"{_ALNUM}(?:{_INNER}{{0,61}}{_ALNUM})?"
_USUAL_LABEL = (
    f"{_ALNUM}(?:{_INNER}?{_ALNUM}"
    f"|{_INNER}(?:{_ALNUM}{_INNER}{{0,59}}{_ALNUM}|-{_ALNUM}(?:{_INNER}{{0,58}}{_ALNUM})?))?"
)
_WIDE_ALNUM = r"[A-Za-z0-9\x80-\u3001\u3003-\uff0d\uff0f-\uff60\uff62-\u{10ffff}]"  # all but the wide dots
_WIDE_LABEL = f"{_WIDE_ALNUM}(?:(?:{_WIDE_ALNUM}|-){{0,61}}{_WIDE_ALNUM})?"


def _has_idna_form(text: str) -> bool:
    """Python's codec knows IDNA 2003, which allows a few more names than the 2008 edition."""
    try:
        return re.fullmatch(rb"[A-Za-z0-9.-]{1,253}", text.encode("idna")) is not None
    except UnicodeError:
        return False


def _hostname(label: str, dot: str = r"\.") -> str:
    return f"(?=.{{1,253}}$){label}(?:{dot}{label})*"


def _email(domain: str, letters: str = "") -> str:
    atom = f"[A-Za-z0-9!#$%&'*+/=?^_`{{|}}~{letters}-]+"
    quoted = rf'"(?:[ !#-\[\]-~{letters}]|\\[ -~])*"'
    return rf"(?=.{{1,64}}@[^@]*$)(?:{atom}(?:\.{atom})*|{quoted})@(?:{domain}|\[(?:{_IPV4}|IPv6:{_IPV6})\])"


_ATOM = "[A-Za-z0-9!#$%&'*+/=?^_`{|}~-]+"
_HOSTNAME = _hostname(_LABEL)
_USUAL_HOSTNAME = _hostname(_USUAL_LABEL)
_WIDE_HOSTNAME = _hostname(_WIDE_LABEL, r"[.\u3002\uff0e\uff61]")
# Three labels of any length always fit in 253 characters, and so do further short ones.
_MAIL_DOMAIN = rf"{_USUAL_LABEL}(?:\.{_USUAL_LABEL}){{0,2}}(?:\.{_ALNUM}{{1,14}}){{0,4}}"
_USUAL_EMAIL = rf"(?=[^@]{{1,64}}@){_ATOM}(?:\.{_ATOM})*@{_MAIL_DOMAIN}"

# RFC 3986 and 3987.
_PERCENT = f"%{_HEX}{_HEX}"
_PLAIN = r"A-Za-z0-9\-._~!$&'()*+,;="
_WIDE = r"\xa0-\ud7ff\uf900-\ufdcf\ufdf0-\uffef\u{e1000}-\u{efffd}" + "".join(
    rf"\u{{{plane:x}0000}}-\u{{{plane:x}fffd}}" for plane in range(1, 14)
)
_PRIVATE = r"\ue000-\uf8ff\u{f0000}-\u{ffffd}\u{100000}-\u{10fffd}"


def _uri(relative: bool, letters: str = "", in_query: str = "") -> str:
    def char(extra: str) -> str:
        return f"(?:[{_PLAIN}{letters}{extra}]|{_PERCENT})"

    scheme = "[A-Za-z][A-Za-z0-9+.-]*:"
    host = rf"(?:\[(?:{_IPV6}|[Vv]{_HEX}+\.[{_PLAIN}:]+)\]|{char('')}*)"
    path = f"{char(':@/')}*"
    rooted = rf"//(?:{char(':')}*@)?{host}(?::\d*)?(?:/{path})?|/(?:{char(':@')}{path})?|"
    start = f"(?:{scheme}){'?' * relative}(?:{rooted})|{scheme}{char(':@')}{path}"
    if relative:
        start += f"|{char('@')}+(?:/{path})?"
    return rf"(?:{start})(?:\?{char(':@/?' + in_query)}*)?(?:#{char(':@/?')}*)?"


# RFC 6570.
_NAME = rf"(?:\w|{_PERCENT})+"
_VARIABLE = rf"{_NAME}(?:\.{_NAME})*(?::[1-9]\d{{0,3}}|\*)?"


def _uri_template(letters: str, operators: str) -> str:
    return rf"(?:[!#$&(-;=?-\[\]_a-z~{letters}]|{_PERCENT}|\{{[{operators}]?{_VARIABLE}(?:,{_VARIABLE})*\}})*"


_POINTER = "(?:/(?:[^~/]|~[01])*)*"


def _usual_regex(nesting: int) -> str:
    """Regexes are no regular language, but the everyday ones with few nested groups are."""
    escape = r"\\[dDwWsSnrt$()*+./?\[\\\]^{|}]"
    members = rf"\[\^?(?:[A-Za-z0-9 !#$%'*+,./:;<=>?@_()|]|a-[f-z]|A-[F-Z]|[01]-[1-9]|{escape}|\\-)+-?\]"
    atom = rf"[^\x00-\x1f$()*+?\[\\\]^{{|}}]|{escape}|{members}"
    if nesting:
        atom += rf"|\((?:\?:)?{_usual_regex(nesting - 1)}\)"
    count = r"\{(?:\d|[1-9]\d|\d,|[01],[1-9]|\d,[1-9]\d)\}"
    return rf"(?:(?:{atom})(?:(?:[*+?]|{count})\??)?|[$^|]|\\b)*"


def _is_regex(text: str) -> bool:
    try:
        parse_pattern(text)
    except GrammarError:
        return False
    return True


FORMATS = {
    "date": _format(_DATE),
    "time": _format(_TIME, _USUAL_TIME, _leap_second_ends_the_day),
    "date-time": _format(f"{_DATE}[Tt]{_TIME}", f"{_DATE}[Tt]{_USUAL_TIME}", _leap_second_ends_the_day),
    "duration": _format(_duration(r"\d+"), _duration(r"\d{1,9}")),
    "email": _format(_email(_HOSTNAME), _USUAL_EMAIL),
    "idn-email": _format(_email(_WIDE_HOSTNAME, r"\x80-\u{10ffff}"), _USUAL_EMAIL),
    "hostname": _format(_HOSTNAME, _USUAL_HOSTNAME),
    "idn-hostname": _format(_WIDE_HOSTNAME, _USUAL_HOSTNAME, _has_idna_form),
    "ipv4": _format(_IPV4),
    "ipv6": _format(_IPV6),
    "uri": _format(_uri(False)),
    "uri-reference": _format(_uri(True)),
    "iri": _format(_uri(False, _WIDE, _PRIVATE)),
    "iri-reference": _format(_uri(True, _WIDE, _PRIVATE)),
    "uri-template": _format(
        _uri_template(f"'{_WIDE}{_PRIVATE}", "+#./;?&=,!@|"), _uri_template("", "+#./;?&")
    ),
    "uuid": _format(f"{_HEX}{{8}}(?:-{_HEX}{{4}}){{3}}-{_HEX}{{12}}"),
    "json-pointer": _format(_POINTER),
    "relative-json-pointer": _format(
        rf"(?:0|[1-9]\d*)(?:#|{_POINTER})", rf"(?:0|[1-9]\d{{0,8}})(?:#|{_POINTER})"
    ),
    "regex": _format("[^]*", _usual_regex(2), _is_regex),
}
