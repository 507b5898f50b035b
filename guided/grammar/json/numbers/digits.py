"""Regexes for runs of digits between two values. Each function returns alternatives."""

from collections.abc import Iterator


def whole_numbers(low: int, high: int) -> list[str]:
    """The numbers from `low` to `high`, which are not negative, with no leading zeros."""
    options = []
    while low <= high:
        width = len(str(low))
        full_widths = len(str(high + 1)) - width if str(low) == "1".ljust(width, "0") else 0
        if full_widths:
            options.append(f"[1-9]{_any_digits(width - 1, width + full_widths - 2)}")
            low *= 10**full_widths
            continue
        blocks = _blocks(low, min(high, 10**width - 1), width)
        options += [
            stem + _digit(first, last) + _any_digits(free, free) for stem, first, last, free in blocks
        ]
        low = 10**width
    return options


def decimals(low: int, high: int, places: int) -> list[str]:
    """The numbers with 1 to `places` decimals from `low` to `high`, which are in units of the last place."""
    if low > high:
        return []
    unit = 10**places
    first_full, last_full = -(-low // unit), (high + 1) // unit - 1
    options = []
    if wholes := whole_numbers(first_full, last_full):
        options.append(rf"({'|'.join(wholes)})\.{_any_digits(1, places)}")
    for whole in dict.fromkeys((low // unit, high // unit)):
        if not first_full <= whole <= last_full:
            fractions = _fractions(max(low - whole * unit, 0), min(high - whole * unit, unit - 1), places)
            options.append(rf"{whole}\.({'|'.join(fractions)})")
    return options


def _fractions(low: int, high: int, places: int) -> Iterator[str]:
    for stem, first, last, free in _blocks(low, high, places):
        yield stem + _digit(first, last) + _any_digits(0, free)
        if first == 0 and stem:  # the block's lowest value may drop its trailing zeros
            significant = stem.rstrip("0") or "0"
            yield f"{significant}0{{0,{len(stem) - len(significant)}}}"


def _blocks(low: int, high: int, width: int) -> Iterator[tuple[str, int, int, int]]:
    """Cover the range with blocks: fixed digits, then one digit from first to last, then some free ones."""
    while low <= high:
        free = 0
        while free < width - 1 and low % 10 ** (free + 1) == 0 and low + 10 ** (free + 1) - 1 <= high:
            free += 1
        head = str(low // 10**free).zfill(width - free)
        first = int(head[-1])
        count = min(10 - first, (high - low + 1) // 10**free)
        yield head[:-1], first, first + count - 1, free
        low += count * 10**free


def _digit(first: int, last: int) -> str:
    return str(first) if first == last else f"[{first}-{last}]"


def _any_digits(least: int, most: int) -> str:
    return f"[0-9]{{{least},{most}}}" if most else ""
