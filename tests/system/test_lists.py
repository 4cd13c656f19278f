"""What test_differential.py cannot judge about lists."""

from harness import NULL_ARRAY, Error, wait_for


def test_a_long_list_is_edited_throughout_and_its_replica_agrees(pair):
    model = [b"x" if number % 2 else b"%d" % number for number in range(60_000)]
    assert pair.primary.call("RPUSH", "list", "first") == 1
    assert pair.primary.call("OBJECT", "ENCODING", "list") == b"packed"
    pair.primary.pipeline([("RPUSH", "list", *model), ("LPOP", "list")])
    assert pair.primary.call("OBJECT", "ENCODING", "list") == b"chunked"
    commands = [
        ("LINDEX", "list", 31_234),
        ("LREM", "list", -29_000, "x"),
        ("LINSERT", "list", "AFTER", 30_000, "new"),
        ("LTRIM", "list", 1000, -10_001),
    ]
    assert pair.primary.pipeline(commands) == [b"31234", 29_000, 31_001, "OK"]
    model = model[:2000] + model[2000::2]
    model.insert(model.index(b"30000") + 1, b"new")
    pair.sync()
    for node in pair.primary, pair.replica:
        assert node.call("LRANGE", "list", 0, -1) == model[1000:-10_000]


def test_a_count_that_cannot_be_negated_is_refused(node):
    lowest = -(2**63)
    refusal = Error(f"ERR value is out of range, value must between {lowest + 1} and {-lowest - 1}")
    assert (
        node.pipeline([("LREM", "list", lowest, "a"), ("LPOS", "list", "a", "RANK", lowest)]) == [refusal] * 2
    )


def test_an_edit_to_a_watched_list_aborts_the_transaction(node):
    watcher = node.connect()
    node.call("RPUSH", "list", "a", "b")
    for edit in ("LPUSH", "list", "c"), ("LSET", "list", 0, "d"), ("RPOP", "list"):
        watcher.call("WATCH", "list")
        node.call(*edit)
        assert watcher.pipeline([("MULTI",), ("EXEC",)])[-1] == NULL_ARRAY


def test_an_expired_list_is_hidden_on_a_replica_and_starts_afresh_on_the_primary(pair):
    writes = [("RPUSH", "list", "a", "b"), ("PEXPIRE", "list", 50), ("RPUSH", "list", "c")]
    pair.primary.pipeline([("MULTI",), *writes, ("CLIENT", "PAUSE", 100_000, "WRITE"), ("EXEC",)])
    pair.sync()
    wait_for(lambda: pair.replica.call("LLEN", "list") == 0 and pair.primary.call("LLEN", "list") == 0)
    reads = [("LRANGE", "list", 0, -1), ("LINDEX", "list", 0), ("LPOS", "list", "a")]
    assert pair.replica.pipeline(reads) == [[], None, None]
    writes = [("CLIENT", "UNPAUSE"), ("LPUSHX", "list", "d"), ("RPUSH", "list", "e")]
    assert pair.primary.pipeline(writes) == ["OK", 0, 1]
    pair.sync()
    assert pair.replica.pipeline([("LRANGE", "list", 0, -1), ("PTTL", "list")]) == [[b"e"], -1]
