"""Greetings, passwords, COMMAND and SHUTDOWN."""


def test_session_commands_answer_as_redis_does(start_node, start_oracle):
    script = [
        *("PING", "HELLO 4", "HELLO x", "HELLO 2 AUTH default", "HELLO 2 AUTH default wrong"),
        *("AUTH wrong", "AUTH other secret", "AUTH a b c", "AUTH default secret", "AUTH wrong", "PING a b"),
        *("ECHO hi", "SELECT 16", "SELECT 1", "SET k v", "CLIENT SETNAME me", "MULTI", "RESET", "GET k"),
        *("AUTH secret", "GET k", "CLIENT GETNAME", "SHUTDOWN ABORT", "SHUTDOWN SAVE NOSAVE"),
        *("COMMAND GETKEYS MSET a 1 b 2", "COMMAND GETKEYS PING x", "COMMAND INFO nothing", "QUIT"),
    ]
    ours, theirs = (
        start(requirepass="secret").connect(authenticate=False).pipeline(line.split() for line in script)
        for start in (start_node, start_oracle)
    )
    assert ours == theirs


def test_hello_authenticates_names_and_switches_protocol_at_once(start_node):
    connection = start_node(requirepass="secret").connect(authenticate=False)
    assert connection.call("HELLO", 3).code == "NOAUTH"
    hello = connection.call("HELLO", 3, "AUTH", "default", "secret", "SETNAME", "me")
    assert (hello[b"server"], hello[b"version"], hello[b"proto"]) == (b"redis", b"7.4.0", 3)
    assert connection.call("CLIENT", "GETNAME") == b"me"


def test_command_describes_the_whole_table(node):
    described = node.client().command()
    assert len(described) == node.call("COMMAND", "COUNT") == len(node.connect(3).call("COMMAND", "DOCS"))
    assert (described["mset"]["last_key_pos"], described["mset"]["step_count"]) == (-1, 2)
    assert node.call("COMMAND", "LIST", "FILTERBY", "PATTERN", "CLIENT|K*") == [b"client|kill"]


def test_shutdown_stops_without_a_reply(node):
    connection = node.connect()
    connection.send("SHUTDOWN")
    assert connection.read_until_closed() == b""
    node.wait_for_exit()
