"""Whether any string is left in an intersection. An empty terminal would be a dead end in a run."""

import heapq
import math
from itertools import count

from guided.grammar.json.patterns.languages import (
    EMPTY_STRING,
    NOTHING,
    Language,
    both,
    choice,
    repeat,
    sequence,
)
from guided.schema.patterns import charsets
from guided.schema.patterns.charsets import Ranges

_MAX_WORK = 150_000  # expression nodes stepped


def is_empty(language: Language) -> bool:
    """True only when proven: the search for a string, nearest end first, gives up on huge expressions."""
    if language.depth == 0 or _outnumbers_its_exceptions(language):
        return language is NOTHING
    order = count(step=-1)  # among equals, go on from the latest
    waiting = [(language.shortest, next(order), language)]
    seen = {language, NOTHING}
    work = 0
    while waiting:
        *_, state = heapq.heappop(waiting)
        if state.nullable or state.depth == 0 or work > _MAX_WORK:
            return False
        for code in _distinct_characters(state):
            work += state.size
            if (following := _after(state, code)) not in seen:
                seen.add(following)
                heapq.heappush(waiting, (following.shortest, next(order), following))
    return True


def _outnumbers_its_exceptions(language: Language) -> bool:
    if language.kind != "both" or len(language.parts) != 2 or language.parts[1].kind != "not":
        return False
    wanted, unwanted = language.parts[0], language.parts[1].parts[0]
    return wanted.depth == 0 and wanted.longest == math.inf > unwanted.longest


def _distinct_characters(language: Language) -> list[int]:
    """One character for each way to go on."""
    sets = list(_first_sets(language))
    edges = sorted({edge for ranges in sets for low, high in ranges for edge in (low, high + 1)})
    ways = {tuple(charsets.contains(ranges, edge) for ranges in sets): edge for edge in edges}
    return [edge for way, edge in ways.items() if any(way)]


def _first_sets(language: Language) -> set[Ranges]:
    found = {language.ranges} if language.ranges else set()
    for part in language.parts:
        found |= _first_sets(part)
        if language.kind == "sequence" and not part.nullable:
            break
    return found


def _after(language: Language, code: int) -> Language:
    """Brzozowski's derivative: what may follow the character."""
    parts = language.parts
    if language.kind == "chars":
        return EMPTY_STRING if charsets.contains(language.ranges, code) else NOTHING
    if language.kind == "choice":
        return choice(_after(part, code) for part in parts)
    if language.kind == "repeat":
        least, most = language.counts
        return sequence((_after(parts[0], code), repeat(parts[0], max(least - 1, 0), most - 1)))
    if language.kind == "both":
        wanted = [_after(part, code) for part in parts if part.kind != "not"]
        return both(wanted, [_after(part.parts[0], code) for part in parts if part.kind == "not"])
    options = []
    for index, part in enumerate(parts):
        if (head := _after(part, code)) is not NOTHING:
            options.append(sequence((head, *parts[index + 1 :])))
        if not part.nullable:
            break
    return choice(options)
