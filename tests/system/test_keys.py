"""What the differential test cannot show about keys: cursors, accesses and storage."""

import pytest

from harness import Error, wait_for


@pytest.mark.parametrize("grows", [True, False])
def test_scan_gives_each_lasting_key_once_while_the_table_changes_size(node, grows):
    lasting = [b"lasting:%d" % i for i in range(500)]
    batches = [[f"passing:{i}:{j}" for j in range(1000)] for i in range(20)]

    def add(keys):
        node.call("MSET", *(word for key in keys for word in (key, "")))

    for keys in [lasting] if grows else [lasting, *batches]:
        add(keys)
    cursor, seen = 0, []
    while cursor != b"0":
        cursor, page = node.call("SCAN", cursor, "MATCH", "lasting:*", "COUNT", 20)
        seen += page
        if batches and grows:
            add(batches.pop())
        elif batches:
            node.call("DEL", *batches.pop())
    assert node.call("DBSIZE") > 5000 if grows else not batches
    assert sorted(seen) == sorted(lasting)


def test_scan_filters_by_type_and_ends_at_a_cursor_that_it_never_gave(node):
    node.call("SET", "k", "v")
    assert node.call("SCAN", 0, "TYPE", "String") == [b"0", [b"k"]]
    for words in [(0, "TYPE", "hash"), (2**32,), (2**64 - 1,)]:
        assert node.call("SCAN", *words) == [b"0", []]
    assert node.call("SCAN", -1) == Error("ERR invalid cursor")


def test_scan_filters_by_whether_a_key_has_a_ttl(node):
    node.pipeline([("SET", "timed", "", "EX", 600), ("SET", "lasting", ""), ("HSET", "hash", "field", "")])
    node.call("HEXPIRE", "hash", 600, "FIELDS", 1, "field")
    for options, keys in [
        (("TTL", "YES"), [b"timed"]),
        (("ttl", "no"), [b"hash", b"lasting"]),
        (("TTL", "YES", "TTL", "NO", "TYPE", "string"), [b"lasting"]),
        (("MATCH", "l*", "TTL", "YES"), []),
    ]:
        assert sorted(node.call("SCAN", 0, *options)[1]) == keys
    assert node.call("SCAN", 0, "TTL", 60) == Error("ERR TTL takes YES or NO")
    for words in [("SCAN", 0, "TTL"), ("HSCAN", "hash", 0, "TTL", "YES")]:
        assert node.call(*words) == Error("ERR syntax error")


def test_looking_at_a_key_is_no_access_but_reading_it_is(node):
    node.call("SET", "k", "v")
    looks = [("EXISTS", "k"), ("TYPE", "k"), ("TTL", "k"), ("OBJECT", "IDLETIME", "k")]
    wait_for(lambda: node.pipeline(looks)[-1] >= 1, "the key to go idle")
    assert node.pipeline([("MULTI",), ("GET", "k"), looks[-1], ("EXEC",)])[-1] == [b"v", 0]


def test_object_tells_how_a_value_is_kept_and_lists_its_subcommands(node):
    node.call("MSET", "small", "x" * 8191, "large", "x" * 8192)
    assert [node.call("OBJECT", "ENCODING", key) for key in ("small", "large")] == [b"embstr", b"raw"]
    assert "OBJECT IDLETIME key" in node.call("OBJECT", "HELP")
    assert node.call("object", "x") == Error("ERR unknown subcommand 'x'. Try OBJECT HELP.")
