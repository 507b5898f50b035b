import gc
import weakref

from guided.cache import cached_for


class Thing:
    pass


def test_work_is_kept_for_its_owner_and_goes_with_it():
    owner, other = Thing(), Thing()
    kept = weakref.ref(cached_for(owner, "key", Thing))
    assert cached_for(owner, "key", Thing) is kept() is not cached_for(other, "key", Thing)
    del owner
    gc.collect()
    assert kept() is None


def test_the_least_recently_used_work_is_dropped():
    owner = Thing()
    used, unused = (cached_for(owner, key, Thing) for key in ("used", "unused"))
    for key in range(100):
        cached_for(owner, key, Thing)
        assert cached_for(owner, "used", Thing) is used
    assert cached_for(owner, "unused", Thing) is not unused
