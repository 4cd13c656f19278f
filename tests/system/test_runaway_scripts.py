"""Scripts that do not end: BUSY on every loop, and the ways to stop them."""

import pytest

from harness import Error
from harness.group import begin
from harness.waiting import wait_for

FOREVER = "while true do end"


def start_runaway(node, *command):
    runner = node.connect()
    runner.send(*command)
    node.wait_for_log("clients get BUSY")
    return runner


@pytest.mark.parametrize("loops", [1, 3])
@pytest.mark.parametrize("command", ["EVAL", "EVAL_RO"])
def test_old_and_new_clients_on_every_loop_get_busy_until_the_kill(start_node, loops, command):
    node = start_node(io_threads=loops, busy_reply_threshold=20, requirepass="secret")
    clients = [node.connect() for _ in range(loops)]
    runner = start_runaway(node, command, FOREVER, 0)
    clients += [node.connect() for _ in range(loops)]
    for client in clients:
        wait_for(lambda client=client: isinstance(client.call("PING"), Error))
        assert client.call("SET", "k", "v").code == "BUSY"
    assert node.connect(authenticate=False).call("SCRIPT", "KILL").code == "NOAUTH"
    assert clients[0].pipeline([("MULTI",), ("PING",), ("EXEC",)])[-1].code == "EXECABORT"
    clients.pop().close()
    assert clients[0].call("SCRIPT", "KILL") == "OK"
    assert "killed by user" in str(runner.read())
    assert [client.call("GET", "k") for client in clients] == [None] * len(clients)
    assert runner.call("SCRIPT", "KILL").code == "NOTBUSY"


def test_a_client_that_shares_a_turn_with_the_script_can_kill_it(start_node):
    node = start_node(io_threads=1, busy_reply_threshold=1)
    before, runner, after = node.connect(), node.connect(), node.connect()
    assert [client.call("PING") for client in (after, runner, before)] == ["PONG"] * 3
    with node.frozen():
        before.send("PING")
        runner.send("EVAL", FOREVER, 0)
        after.send("PING")
    assert "PONG" in {str(before.read()), str(after.read())}
    assert before.call("SCRIPT", "KILL") == "OK"
    assert "killed by user" in str(runner.read())


def test_a_blocked_reader_never_sees_half_of_a_slow_script(start_node):
    node = start_node(busy_reply_threshold=1)
    reader = begin(node, "XREAD", "BLOCK", 0, "STREAMS", "stream", 0)
    add = "redis.call('XADD', 'stream', '*', 'f', 1)"
    start_runaway(node, "EVAL", f"{add} for i = 1, 2e7 do end {add}", 0)
    node.call("PING")
    assert len(reader.read()[0][1]) == 2


def test_a_script_cannot_catch_its_kill(start_node):
    node = start_node(busy_reply_threshold=1)
    runner, killer = node.connect(), node.connect()
    for call in ["pcall(spin)", "xpcall(spin, spin)", "coroutine.resume(coroutine.create(spin))"]:
        runner.send("EVAL", f"local function spin() {FOREVER} end while true do {call} end", 0)
        wait_for(lambda: killer.call("SCRIPT", "KILL") == "OK")
        assert "killed by user" in str(runner.read())


def test_a_function_is_shown_and_killed_by_its_own_commands(start_node):
    node = start_node(busy_reply_threshold=1)
    node.call(
        "FUNCTION", "LOAD", f"#!lua name=lib\nredis.register_function('spin', function() {FOREVER} end)"
    )
    runner = start_runaway(node, "FCALL", "spin", 0)
    assert node.call("FUNCTION", "STATS")[1][:2] == [b"name", b"spin"]
    assert node.call("SCRIPT", "KILL").code == "BUSY"
    assert node.call("FUNCTION", "KILL") == "OK"
    assert "killed by user" in str(runner.read())


def test_shutdown_nosave_keeps_nothing_of_a_script_that_has_written(start_node):
    node = start_node(busy_reply_threshold=1)
    node.call("SET", "k", "acknowledged")
    start_runaway(node, "EVAL", "redis.call('SET', 'k', 'half') " + FOREVER, 0)
    assert node.call("SCRIPT", "KILL").code == "UNKILLABLE"
    assert node.call("SHUTDOWN").code == "BUSY"
    node.connect().send("SHUTDOWN", "NOSAVE")
    node.wait_for_exit()
    node.start()
    assert node.call("GET", "k") == b"acknowledged"
