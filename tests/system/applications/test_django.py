"""Django's cache, which writes to its first server and reads from the others."""

import pytest
from django.core.cache.backends.redis import RedisCache

from harness import wait_for


@pytest.fixture
def cache(pair):
    return RedisCache([f"redis://{node.host}:{node.port}" for node in (pair.primary, pair.replica)], {})


def test_the_replica_serves_each_write_at_once(pair, cache):
    cache.set("user", {"name": "ann"})
    assert cache.get("user") == {"name": "ann"}
    assert not cache.add("user", "other")
    cache.set_many({"a": 1, "b": 2})
    assert cache.incr("a", 10) == 11
    assert cache.get_many(["a", "b", "c"]) == {"a": 11, "b": 2}
    assert cache.get_or_set("c", 3) == 3
    cache.delete_many(["a", "b"])
    assert not cache.has_key("a")
    cache.clear()
    assert cache.get("user") is None
    assert pair.replica.info("stats")["keyspace_hits"] >= 4


def test_an_entry_lasts_as_long_as_it_was_last_told_to(cache):
    cache.set_many({"brief": 1, "kept": 2}, timeout=600)
    assert cache.touch("kept", None)
    assert cache.touch("brief", 1)
    wait_for(lambda: cache.get("brief") is None, "the entry to expire")
    assert cache.get("kept") == 2
