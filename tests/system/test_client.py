"""CLIENT."""

from harness import wait_for


def test_bad_arguments_get_the_errors_of_redis(node, oracle):
    script = [
        *("SETNAME é", "KILL 127.0.0.1:1", "KILL ID 0", "KILL TYPE x", "KILL USER x", "KILL SKIPME x"),
        *("LIST ID x", "LIST TYPE x", "LIST x", "PAUSE x", "PAUSE -1", "PAUSE 1 x", "REPLY x", "NO-EVICT x"),
    ]
    commands = [("CLIENT", *line.split()) for line in script]
    assert node.pipeline(commands) == oracle.pipeline(commands)


def test_list_shows_a_clients_state(node):
    other = node.connect()
    setup = ["CLIENT ID", "CLIENT SETNAME other", "CLIENT SETINFO LIB-NAME lib", "WATCH k", "MULTI", "PING"]
    other_id = other.pipeline(line.split() for line in setup)[0]
    (listed,) = node.client().client_list(client_id=[str(other_id)])
    expected = {"name": "other", "lib-name": "lib", "flags": "x", "multi": "1", "watch": "1"}
    assert expected.items() <= listed.items()


def test_killed_client_is_gone_at_once(node):
    victim = node.connect()
    victim_id = victim.call("CLIENT", "ID")
    kill = ("CLIENT", "KILL", "ID", victim_id)
    assert node.pipeline([kill, kill, ("CLIENT", "LIST", "ID", victim_id)]) == [1, 0, b""]
    assert victim.read_until_closed() == b""


def test_silenced_replies_are_dropped(node):
    connection = node.connect()
    connection.send_bytes(b"CLIENT REPLY OFF\nECHO a\nCLIENT REPLY ON\nCLIENT REPLY SKIP\nECHO b\nECHO c\n")
    assert [connection.read(), connection.read()] == ["OK", b"c"]


def test_write_pause_holds_writes_until_it_is_lifted(node):
    writer = node.connect()
    node.call("CLIENT", "PAUSE", 600_000, "WRITE")
    writer.send("SET", "k", "v")
    wait_for(lambda: node.info("clients")["blocked_clients"] == 1)
    assert node.pipeline([("GET", "k"), ("CLIENT", "UNPAUSE")]) == [None, "OK"]
    assert writer.read() == "OK"
