"""Bounded caches: for what is derived from users' texts, and from a long-lived object."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from functools import wraps
from threading import Lock
from typing import Any
from weakref import WeakKeyDictionary

_ENTRIES_PER_OWNER = 32

_by_owner: WeakKeyDictionary[Any, dict[Hashable, Any]] = WeakKeyDictionary()
_owners_lock = Lock()


def bounded_cache[**P, R](
    max_entries: int = 256, max_size: int = 16_000_000
) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Like `lru_cache`, but a few huge texts cannot pin much memory.

    An entry's size is the length of the texts among its arguments and its result. The newest entry always
    stays, so that even a huge input is not worked on twice in a row.
    """

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        entries: OrderedDict[Hashable, tuple[R, int]] = OrderedDict()
        lock = Lock()
        total = 0

        @wraps(function)
        def cached(*args: P.args, **kwargs: P.kwargs) -> R:
            nonlocal total
            key = (args, tuple(kwargs.items()))
            with lock:
                if key in entries:
                    entries.move_to_end(key)
                    return entries[key][0]
            result = function(*args, **kwargs)
            size = sum(len(part) for part in (*args, *kwargs.values(), result) if isinstance(part, str))
            with lock:
                if key not in entries:
                    entries[key] = (result, size)
                    total += size
                while len(entries) > 1 and (len(entries) > max_entries or total > max_size):
                    total -= entries.popitem(last=False)[1][1]
            return result

        return cached

    return decorate


def cached_for[R](owner: object, key: Hashable, build: Callable[[], R]) -> R:
    """What `build` gave for this key and owner, such as a vocabulary.

    It goes when the owner does, so it must not refer to the owner.
    """
    with _owners_lock:
        cache = _by_owner.setdefault(owner, {})
        value: R | None = cache.get(key)
    if value is None:
        value = build()  # outside the lock: slow work stalls nobody else
    with _owners_lock:
        cache.pop(key, None)
        cache[key] = value
        if len(cache) > _ENTRIES_PER_OWNER:
            del cache[next(iter(cache))]
    return value
