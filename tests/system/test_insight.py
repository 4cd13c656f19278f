"""INFO commandstats and errorstats, SLOWLOG, LATENCY and MONITOR."""


def section(node, name):
    lines = node.call("INFO", name).decode().splitlines()[1:]
    fields = (line.split(":") for line in lines)
    return {name: dict(pair.split("=") for pair in value.split(",")) for name, value in fields}


def test_calls_and_errors_are_counted_exactly_across_loops(node):
    node.call("CONFIG", "RESETSTAT")
    for _ in range(3):
        node.connect().pipeline([("SET", "k", "v"), ("GET", "k")] * 100 + [("GET",), ("LPOP", "k"), ("NO",)])
    node.pipeline([("MULTI",), ("GET", "k"), ("LPOP", "k"), ("EXEC",)])
    stats = section(node, "commandstats")
    counts = {
        name: tuple(int(stats[f"cmdstat_{name}"][f"{kind}calls"]) for kind in ("", "rejected_", "failed_"))
        for name in ("get", "set", "lpop", "exec")
    }
    assert counts == {"get": (301, 3, 0), "set": (300, 0, 0), "lpop": (4, 0, 4), "exec": (1, 0, 0)}
    assert int(stats["cmdstat_get"]["usec"]) > 0
    errors = section(node, "errorstats")
    assert errors == {"errorstat_ERR": {"count": "6"}, "errorstat_WRONGTYPE": {"count": "4"}}
    assert b"cmdstat_" not in node.call("INFO")
    node.call("CONFIG", "RESETSTAT")
    assert section(node, "errorstats") == {}


def test_a_command_that_blocks_counts_once(node):
    node.pipeline([("BLPOP", "k", 0.01), ("BLMPOP", 0.01, 1, "k", "LEFT"), ("WAIT", 1, 10)])
    stats = section(node, "commandstats")
    assert [stats[f"cmdstat_{name}"]["calls"] for name in ("blpop", "blmpop", "wait")] == ["1"] * 3


def test_the_slowlog_is_bounded_and_hides_secrets(start_node):
    node = start_node(slowlog_log_slower_than=0, slowlog_max_len=4)
    node.call("SADD", "s", "x" * 130, *range(40))
    node.call("AUTH", "ana", "secret")
    node.call("HELLO", 2, "AUTH", "ana", "secret")
    node.call("CONFIG", "SET", "masterauth", "secret")
    config, hello, auth, sadd = (entry[3] for entry in node.call("SLOWLOG", "GET", -1))
    assert config == [b"CONFIG", b"SET", b"masterauth", b"(redacted)"]
    assert hello[3:] == auth[1:] == [b"(redacted)"] * 2
    assert (sadd[2], sadd[31:]) == (b"x" * 128 + b"... (2 more bytes)", [b"... (12 more arguments)"])
    assert node.call("SLOWLOG", "LEN") == 4


def test_a_brief_command_that_is_slow_is_found_in_a_pipeline(start_node):
    node = start_node(slowlog_log_slower_than=1000, latency_monitor_threshold=1)
    node.pipeline([("PING",), ("SADD", "s", *range(100_000)), ("PING",)])
    assert b"SADD" in [entry[3][0] for entry in node.call("SLOWLOG", "GET")]
    assert b"fast-command" in [event[0] for event in node.call("LATENCY", "LATEST")]
    assert node.call("LATENCY", "HISTORY", "fast-command")[0][1] >= 1
    assert node.call("LATENCY", "RESET", "fast-command") == 1
    assert node.call("LATENCY", "HISTORY", "fast-command") == []


def test_reading_a_huge_value_is_slow_for_its_own_command(start_node):
    node = start_node(slowlog_log_slower_than=1000)
    node.call("SETRANGE", "k", 64 << 20, "x")
    assert len(node.call("GET", "k")) > 64 << 20
    assert [b"GET", b"k"] in [entry[3] for entry in node.call("SLOWLOG", "GET")]


def test_a_monitor_sees_commands_in_order_without_secrets(node):
    monitor = node.connect()
    assert monitor.call("MONITOR") == "OK"
    node.pipeline(
        [("AUTH", "secret"), ("CONFIG", "GET", "port"), ("MULTI",), ("SET", "k", "\r\n"), ("EXEC",)]
    )
    shown = [monitor.read().partition("] ")[2] for _ in range(4)]
    assert shown == ['"AUTH" "(redacted)"', '"MULTI"', r'"SET" "k" "\r\n"', '"EXEC"']
    assert monitor.call("RESET") == "RESET"
    node.call("GET", "k")
    assert monitor.call("PING") == "PONG"
