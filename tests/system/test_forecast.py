"""LAPSE.FORECAST as clients see it. tests/unit/store/forecast_test.c judges its sampling."""

from harness import Error, wait_for
from harness.data import fill


def forecast(node, *options):
    reply = node.connect(3).call("LAPSE.FORECAST", *options)
    return {name.decode(): value for name, value in reply.items()}


def test_a_small_keyspace_is_counted_exactly_on_every_node(pair):
    primary = pair.primary
    primary.pipeline([("SET", f"key:{i}", "v" * i, "EX", 600 + 17 * i) for i in range(200)])
    primary.pipeline([("RPUSH", "list", *range(5000)), ("EXPIRE", "list", 900), ("SET", "lasting", "")])
    primary.pipeline([("HSET", "hash", "field", ""), ("HEXPIRE", "hash", 900, "FIELDS", 1, "field")])
    pair.sync()
    for node in (primary, pair.replica):
        reply, due = forecast(node), [[0, 0, 0] for _ in range(60)]
        for key in node.call("KEYS", "*"):
            minute = (node.call("PEXPIRETIME", key) - reply["time-ms"]) // 60_000
            if 0 <= minute < 60:
                due[minute][0] += 1
                due[minute][1] += node.call("MEMORY", "USAGE", key)
        assert sum(keys for keys, _, _ in due) > 170
        del reply["time-ms"]
        assert reply == {
            "interval": 60,
            "keys": 203,
            "covered": 203,
            "exact": 1,
            "overdue": [0] * 3,
            "due": due,
        }


def test_it_covers_the_selected_database_or_all(node):
    node.pipeline([("SET", "a", "", "EX", 1500), ("SELECT", 15), ("SET", "b", "", "EX", 2500)])
    for options, expected in [((), [0, 1, 0]), (("all",), [0, 1, 1])]:
        assert [row[0] for row in forecast(node, *options, "INTERVAL", 1000, "COUNT", 3)["due"]] == expected
    assert node.call("LAPSE.FORECAST", "COUNT", 1, "INTERVAL", 5000)[-2:] == [
        b"due",
        [[1, node.call("MEMORY", "USAGE", "b"), 0]],
    ]


def test_a_sample_says_that_it_is_one(node):
    fill(node, 2000)
    reply = forecast(node, "SAMPLES", 100, "INTERVAL", 10_000, "COUNT", 2)
    assert (reply["exact"], reply["keys"]) == (0, 2000)
    assert 100 <= reply["covered"] < 110
    (keys, _, margin), (later_keys, _, later_margin) = reply["due"]
    assert (keys, later_keys) == (2000, 0)
    assert margin > later_margin > 0


def test_due_keys_that_are_still_stored_are_overdue_and_stay(start_node):
    node = start_node(active_expire_strategy="off")
    node.pipeline([("SET", i, "", "PX", 1) for i in range(10)])
    wait_for(lambda: forecast(node)["overdue"][0] == 10, "the keys to be overdue")
    assert forecast(node)["due"] == [[0, 0, 0]] * 60
    assert node.call("DBSIZE") == 10


def test_each_number_has_its_range(node):
    limits = {"INTERVAL": 10**9, "COUNT": 10_000, "SAMPLES": 10**6}
    node.call("SET", "k", "", "EX", 10**12 + 1000)
    assert forecast(node, *(word for option in limits.items() for word in option))["due"][1000][0] == 1
    for name, most in limits.items():
        for value in (0, -1, most + 1, "x"):
            assert node.call("LAPSE.FORECAST", name, value) == Error(
                f"ERR {name} takes a number from 1 to {most}"
            )
    for words in [("COUNT",), ("SOON", 1), (60,)]:
        assert node.call("LAPSE.FORECAST", *words) == Error("ERR syntax error")
