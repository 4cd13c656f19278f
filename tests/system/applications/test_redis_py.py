"""redis-py, in both protocols. Its client-side cache is in test_tracking.py."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import redis

from harness import PATIENCE_S, wait_for

pytestmark = pytest.mark.parametrize("protocol", [2, 3])


def test_what_a_pipeline_writes_is_read_from_the_replica(pair, protocol):
    writer = pair.primary.client(protocol=protocol, client_name="shop", decode_responses=True)
    reader = pair.replica.client(protocol=protocol, decode_responses=True)
    pipeline = writer.pipeline()
    pipeline.set("session", "ann", ex=600).hset("cart", mapping={"tea": 2}).hexpire("cart", 600, "tea")
    pipeline.rpush("recent", "a", "b").sadd("tags", "new").zadd("scores", {"ann": 1.5}).pfadd("seen", "ann")
    assert pipeline.execute() == [True, 1, [1], 2, 1, 1, 1]
    assert reader.get("session") == "ann"
    assert reader.hgetall("cart") == {"tea": "2"}
    assert 0 < reader.httl("cart", "tea")[0] <= 600
    assert reader.lrange("recent", 0, -1) == ["a", "b"]
    assert reader.smembers("tags") == {"new"}
    assert reader.zscore("scores", "ann") == 1.5
    assert reader.pfcount("seen") == 1
    assert "shop" in [client["name"] for client in writer.client_list()]
    assert reader.info("replication")["role"] == "slave"
    with pytest.raises(redis.ReadOnlyError):
        reader.delete("session")


def test_watched_transactions_lose_no_update(pair, protocol):
    client = pair.primary.client(protocol=protocol)

    def increment(pipeline):
        count = int(pipeline.get("count") or 0)
        pipeline.multi()
        pipeline.set("count", count + 1)

    with ThreadPoolExecutor(3) as threads:
        list(threads.map(lambda _: client.transaction(increment, "count"), range(15)))
    assert pair.replica.call("GET", "count") == b"15"


def test_a_lock_admits_one_holder_at_a_time(pair, protocol):
    client = pair.primary.client(protocol=protocol)

    def increment(_):
        with client.lock("lock", timeout=PATIENCE_S, sleep=0.002):
            client.set("count", int(client.get("count") or 0) + 1)

    with ThreadPoolExecutor(3) as threads:
        list(threads.map(increment, range(15)))
    assert pair.replica.call("MGET", "count", "lock") == [b"15", None]


def test_a_lock_is_extended_by_its_holder_and_lost_at_its_deadline(pair, protocol):
    client = pair.primary.client(protocol=protocol)
    first, second = client.lock("lock", timeout=600), client.lock("lock", timeout=600)
    assert first.acquire()
    assert not second.acquire(blocking=False)
    first.extend(600)
    assert pair.replica.call("TTL", "lock") > 600
    first.extend(0.02, replace_ttl=True)
    assert second.acquire(sleep=0.005, blocking_timeout=PATIENCE_S)
    with pytest.raises(redis.exceptions.LockNotOwnedError):
        first.release()
    assert second.owned()


def test_a_subscriber_on_the_replica_hears_the_primary(pair, protocol):
    with pair.replica.client(protocol=protocol).pubsub() as subscriber:
        subscriber.psubscribe("news.*")
        assert wait_for(subscriber.get_message)["type"] == "psubscribe"
        pair.primary.client(protocol=protocol).publish("news.tea", "ready")
        message = wait_for(subscriber.get_message)
    assert (message["channel"], message["data"]) == (b"news.tea", b"ready")
