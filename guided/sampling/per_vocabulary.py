"""A cache for work on a whole vocabulary, which goes when the vocabulary does."""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any, TypeVar
from weakref import WeakKeyDictionary

if TYPE_CHECKING:
    from guided.constraint import Vocabulary

T = TypeVar("T")

_ENTRIES_PER_VOCABULARY = 32
_caches: WeakKeyDictionary[Vocabulary, dict[Hashable, Any]] = WeakKeyDictionary()
_lock = threading.Lock()


def cached(vocabulary: Vocabulary, key: Hashable, build: Callable[[], T]) -> T:
    """What `build` gave for this vocabulary and key. It must not refer to the vocabulary."""
    with _lock:
        cache = _caches.setdefault(vocabulary, {})
        value: T | None = cache.get(key)
    if value is None:
        value = build()  # outside the lock: a slow predicate stalls nobody else
    with _lock:
        cache.pop(key, None)
        cache[key] = value
        if len(cache) > _ENTRIES_PER_VOCABULARY:
            del cache[next(iter(cache))]
    return value
