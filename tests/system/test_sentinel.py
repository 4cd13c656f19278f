"""A real Sentinel supervises a group."""

import time
from contextlib import closing, suppress

import redis

from harness import LAPSE_SERVER, PATIENCE_S, Authority, network, wait_for
from harness.data import contents, fill
from harness.group import await_following, await_members
from harness.stalls import void_if_stalled


def start_replicas(start_node, primary, *options):
    replicas = [start_node(replicaof=(primary.host, primary.port), **own) for own in options]
    await_members(primary, *replicas)
    return replicas


def await_choice(sentinel, port):
    def choice():
        return int(sentinel.call("SENTINEL", "GET-MASTER-ADDR-BY-NAME", "group")[1])

    wait_for(lambda: choice() == port, f"Sentinel to name port {port}")


def listed_replicas(sentinel):
    listed = [
        dict(zip(each[::2], each[1::2], strict=True))
        for each in sentinel.call("SENTINEL", "REPLICAS", "group")
    ]
    return {int(each[b"port"]): each for each in listed}


@void_if_stalled
def test_a_dead_primary_is_replaced_by_priority_and_returns_as_a_replica(start_node, start_sentinel):
    password = {"requirepass": "secret", "masterauth": "secret"}
    old = start_node(**password)
    other, heir = start_replicas(start_node, old, password, password | {"replica_priority": 10})
    sentinel = start_sentinel(old, "sentinel auth-pass group secret")
    fill(old, 100)
    expected = contents(old)
    old.kill()
    await_choice(sentinel, heir.port)
    sentinel.wait_for_log(r"\+switch-master")
    old.start()
    await_following(heir.reconnected(), old, other.reconnected())
    assert (contents(heir), heir.info("stats")["sync_full"]) == (expected, 0)
    wait_for(lambda: listed_replicas(sentinel)[old.port][b"master-link-status"] == b"ok")


@void_if_stalled
def test_a_healthy_group_fails_over_to_an_announced_address(start_node, start_sentinel, start_relay):
    old, door = start_node(), start_relay(None)
    heir = start_node(replica_announce_port=door.port, replica_announce_ip="127.0.0.1")
    door.target_port = heir.port
    heir.call("REPLICAOF", old.host, old.port)
    hidden = start_node(replicaof=(old.host, old.port), replica_priority=0, replica_announced="no")
    await_members(old, heir, hidden)
    sentinel = start_sentinel(old, down_after_ms=10_000)
    wait_for(lambda: list(listed_replicas(sentinel)) == [door.port])
    wait_for(lambda: sentinel.call("SENTINEL", "FAILOVER", "group") == "OK")
    acknowledged = 0
    with suppress(redis.RedisError):
        client = old.client()
        while True:
            acknowledged = client.incr("n")
    await_choice(sentinel, door.port)
    sentinel.wait_for_log(r"\+switch-master")
    await_following(heir.reconnected(), old.reconnected(), hidden.reconnected())
    assert int(heir.call("GET", "n") or 0) - acknowledged in (0, 1)


@void_if_stalled
def test_a_client_leaves_a_primary_that_is_cut_off(request, tmp_path, start_server, start_sentinel):
    """The client can reach every node throughout, and no write that it saw succeed is lost."""
    if not network.is_isolated(request):
        return
    network.make_bridge()
    island, mainland = network.Host(2), network.Host(3)
    identity = Authority(tmp_path / "certificates", island.address, mainland.address).node

    def start_node(host=mainland, **directives):
        directives |= identity.directives() | {"bind": host.address, "protected_mode": "no", "io_threads": 1}
        return start_server([*host.wrapper, LAPSE_SERVER], directives, host=host.address)

    with closing(island), closing(mainland):
        old = start_node(island)
        heir, other = start_replicas(start_node, old, {}, {"replica_priority": 0})
        sentinel = start_sentinel(old, wrapper=mainland.wrapper, host=mainland.address)
        sentinels = redis.Sentinel([(sentinel.host, sentinel.port)], socket_timeout=PATIENCE_S)
        with sentinels.sentinels[0], sentinels.master_for("group") as client:
            client.set("before", 1)
            island.cut_from(mainland)
            cut_at = time.monotonic()

            def writes():
                with suppress(redis.RedisError):
                    return client.set("after", 1)

            wait_for(writes, "a write to succeed")
            print(f"The client wrote again {time.monotonic() - cut_at:.1f} s after the cut.")
        assert heir.reconnected().call("MGET", "before", "after") == [b"1", b"1"]
        island.rejoin(mainland)
        sentinel.wait_for_log(r"\+switch-master")
        await_following(heir, old.reconnected(), other.reconnected())
