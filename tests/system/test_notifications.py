"""Keyspace events."""

SCRIPT = [
    *("SET a 1", "SET a 2 EX 600", "PERSIST a", "EXPIRE a 600", "INCR a", "INCRBYFLOAT a 1", "APPEND a 0"),
    *("SETRANGE b 1 x", "RENAME a b", "COPY b c", "COPY b c REPLACE", "MOVE c 1", "DEL b", "GET b"),
]


def listen(node, classes):
    assert node.call("CONFIG", "SET", "notify-keyspace-events", classes) == "OK"
    listener = node.connect()
    listener.call("PSUBSCRIBE", "*")
    return listener


def run_script(node, script):
    node.pipeline([line.split() for line in (*script, "PUBLISH end end")])


def heard(listener):
    return list(iter(lambda: listener.read()[2:], [b"end", b"end"]))


def test_events_are_those_of_redis(node, oracle):
    ours, theirs = listen(node, "KEAnm"), listen(oracle, "KEAnm")
    run_script(node, SCRIPT)
    run_script(oracle, SCRIPT)
    assert heard(ours) == heard(theirs)


def test_replica_announces_what_the_primary_does(pair):
    on_primary, on_replica = listen(pair.primary, "KEAn"), listen(pair.replica, "KEAn")
    run_script(pair.primary, SCRIPT)
    events = heard(on_primary)
    assert [b"__keyevent@1__:move_to", b"c"] in events
    assert heard(on_replica) == events


def test_only_the_chosen_classes_are_announced(node):
    listener = listen(node, "Eg")
    run_script(node, ["SET a 1", "DEL a"])
    assert heard(listener) == [[b"__keyevent@0__:del", b"a"]]
