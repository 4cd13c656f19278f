"""The limits package, whose strategies are Lua scripts."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from limits import RateLimitItemPerSecond, RateLimitItemPerYear
from limits.storage import RedisStorage
from limits.strategies import STRATEGIES

from harness import wait_for


def limiter(strategy, node):
    return STRATEGIES[strategy](RedisStorage(f"redis://{node.host}:{node.port}"))


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_rivals_get_no_more_than_the_limit_and_the_replica_knows_it(pair, strategy):
    primary, replica = limiter(strategy, pair.primary), limiter(strategy, pair.replica)
    limit = RateLimitItemPerYear(10)
    with ThreadPoolExecutor(3) as threads:
        assert sum(threads.map(lambda _: primary.hit(limit, "ann"), range(25))) == 10
    assert primary.hit(limit, "bob")
    assert replica.get_window_stats(limit, "ann").remaining == 0
    assert replica.get_window_stats(limit, "bob").remaining == 9
    assert replica.get_window_stats(limit, "ann").reset_time > time.time()
    primary.storage.reset()
    assert replica.test(limit, "ann")


def test_a_window_opens_again_when_its_key_expires(pair):
    primary, replica = limiter("fixed-window", pair.primary), limiter("fixed-window", pair.replica)
    limit = RateLimitItemPerSecond(1)
    assert primary.hit(limit)
    wait_for(lambda: replica.test(limit), "the window to end")
    wait_for(lambda: primary.hit(limit), "the primary to agree")
