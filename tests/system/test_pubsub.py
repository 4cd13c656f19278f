"""Channels, patterns and shard channels."""

import pytest

from harness import Push, wait_for


@pytest.mark.parametrize("protocol", [2, 3])
def test_subscriptions_are_confirmed_as_redis_does(node, oracle, protocol):
    script = [
        *("UNSUBSCRIBE", "SUBSCRIBE a", "SUBSCRIBE a", "PSUBSCRIBE a*", "SSUBSCRIBE a", "PING", "PING x"),
        *("GET k", "PUBSUB NUMSUB a b", "UNSUBSCRIBE b", "UNSUBSCRIBE", "PUNSUBSCRIBE", "SUNSUBSCRIBE"),
        *("GET k", "PUBSUB CHANNELS", "PUBSUB CHANNELS a b", "PUBSUB NUMPAT", "PUBLISH a b"),
    ]
    commands = [line.split() for line in script]
    assert node.connect(protocol).pipeline(commands) == oracle.connect(protocol).pipeline(commands)


def test_message_reaches_channel_then_pattern_but_not_shard(node):
    listener = node.connect(3)
    listener.pipeline([("SUBSCRIBE", "news"), ("PSUBSCRIBE", "n*"), ("SSUBSCRIBE", "news")])
    assert node.pipeline([("PUBLISH", "news", "1"), ("SPUBLISH", "news", "2")]) == [2, 1]
    assert listener.read() == Push([b"message", b"news", b"1"])
    assert listener.read() == Push([b"pmessage", b"n*", b"news", b"1"])
    assert listener.read() == Push([b"smessage", b"news", b"2"])


def test_replica_delivers_its_own_messages_and_the_primarys(pair):
    listener = pair.replica.connect()
    listener.call("SUBSCRIBE", "c")
    assert pair.replica.call("PUBLISH", "c", "local") == 1
    assert pair.primary.call("PUBLISH", "c", "relayed") == 0
    assert [listener.read()[2], listener.read()[2]] == [b"local", b"relayed"]


def test_subscriptions_end_with_their_connection(node):
    with node.connect() as listener:
        listener.pipeline([("SUBSCRIBE", channel) for channel in range(2000)])
        assert len(node.call("PUBSUB", "CHANNELS")) == 2000
    wait_for(lambda: node.call("PUBSUB", "CHANNELS") == [])
