"""INFO."""

import re

from harness import wait_for
from harness.deadlines import BRIEF_MS, outlive


def test_sections_come_once_and_in_order(node):
    def titles(*sections):
        return re.findall(r"# (\w+)", node.call("INFO", *sections).decode())

    assert titles("CPU", "server", "cpu", "nothing") == ["Server", "CPU"]
    assert titles() == titles("default") != titles("nothing") == []
    assert [title for title in titles("all") if title != "Commandstats"] == titles() != titles("all")


def test_counters_follow_the_commands(node):
    node.pipeline([("SET", "a", 1, "EX", 600), ("SET", "b", 1), ("GET", "a"), ("GET", "c"), ("GET", "c")])
    info = node.client().info()
    assert (info["keyspace_hits"], info["keyspace_misses"]) == (1, 2)
    assert (info["db0"]["keys"], info["db0"]["expires"]) == (2, 1)
    assert 0 < info["db0"]["avg_ttl"] <= 600_000


def test_expiries_are_counted_by_their_way_and_overdue_keys_until_then(start_pair):
    def counts(node):
        info = node.info("stats")
        names = ("overdue_keys", "hidden_reads", "expired_lazy_keys", "expired_active_keys", "expired_keys")
        return [info[name] for name in names]

    pair = start_pair(active_expire_strategy="off")
    pair.primary.pipeline(("SET", key, "value", "PX", BRIEF_MS) for key in range(10))
    pair.sync()
    outlive(BRIEF_MS)
    assert pair.replica.call("MGET", 0, 0, 1, "absent") == [None] * 4
    assert counts(pair.replica) == [10, 3, 0, 0, 0]
    pair.primary.pipeline([("GET", 0), ("GET", 0), ("INCR", 1)])
    assert counts(pair.primary) == [8, 1, 2, 0, 2]
    pair.primary.call("CONFIG", "SET", "active-expire-strategy", "deadline")
    wait_for(lambda: counts(pair.primary) == [0, 1, 2, 8, 10])
    pair.sync()
    assert counts(pair.replica) == [0, 3, 0, 0, 10]


def test_sentinel_finds_the_replica_and_reads_its_role_first(pair):
    assert pair.primary.info()["slave0"]["port"] == pair.replica.port
    fields = list(pair.replica.info())
    after_role = set(fields[fields.index("role") :])
    assert {"master_host", "master_link_status", "slave_priority", "slave_repl_offset"} <= after_role


def test_text_cannot_forge_a_field(start_node, tmp_path):
    file = tmp_path / "a=b,c\r\nrole:slave"
    file.touch()
    assert start_node(file).info("server")["config_file"].endswith("a?b;c??role:slave")
