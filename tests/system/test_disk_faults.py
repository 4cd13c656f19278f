"""A disk that is slow, full or broken."""

import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import NULL_ARRAY, encode, wait_for
from harness.data import contents, fill
from harness.deadlines import BRIEF_MS, outlive
from harness.group import is_silent


def wait_for_log_status(node, status):
    wait_for(lambda: node.info("persistence")["aof_last_write_status"] == status, f"the status {status}")


@pytest.mark.parametrize(("policy", "fault"), [("everysec", "holds_writes"), ("always", "holds_syncs")])
def test_a_slow_disk_delays_the_reply_to_a_write_and_nothing_else(start_node, policy, fault):
    node = start_node(faulty=True, appendfsync=policy, io_threads=1)
    node.call("SET", "old", "x")
    writer = node.connect()
    with node.disk.fault(fault):
        writer.send("SET", "k", "v")
        node.disk.wait_for("held_calls")
        assert node.call("PING") == "PONG"
        assert node.info("persistence")["loading"] == 0
        assert is_silent(writer)
    assert writer.read() == "OK"


def test_a_slow_disk_makes_a_pipeline_wait_rather_than_fill_the_memory(start_node):
    node = start_node(faulty=True)
    writer = node.connect()
    megabyte = 1 << 20

    def send_all_and_shut():
        for _ in range(60):
            writer.send("SET", "k", bytes(megabyte))
        writer.socket.shutdown(socket.SHUT_WR)

    with ThreadPoolExecutor() as pool, node.disk.fault("holds_writes"):
        pool.submit(send_all_and_shut)
        wait_for(lambda: node.info("clients")["blocked_clients"] == 1, "the writer to wait")
        assert is_silent(writer)
        assert node.info("persistence")["aof_buffer_length"] < 35 * megabyte
        assert node.info("stats")["total_net_input_bytes"] < 36 * megabyte
        assert node.call("STRLEN", "k") == megabyte
    assert writer.read_until_closed() == b"+OK\r\n" * 60


def test_a_slow_sync_delays_only_save_under_everysec(start_node):
    node = start_node(faulty=True, io_threads=1)
    node.call("SET", "old", "x")
    saver = node.connect()
    with node.disk.fault("holds_syncs"):
        saver.send("SAVE")
        node.disk.wait_for("held_calls")
        assert node.pipeline([("SET", "k", "v"), ("GET", "k")]) == ["OK", b"v"]
        assert is_silent(saver)
    assert saver.read() == "OK"


@pytest.mark.parametrize(
    ("policy", "delay", "fault", "cause"),
    [
        ("everysec", "holds_writes", "is_full", "No space left"),
        ("always", "holds_syncs", "fails_syncs", "output error"),
    ],
)
def test_a_failing_disk_refuses_writes_serves_reads_and_recovers(start_node, policy, delay, fault, cause):
    node = start_node(faulty=True, appendfsync=policy, active_expire_strategy="off")
    node.pipeline([("SET", "old", "x"), ("SET", "brief", "x", "PX", BRIEF_MS)])
    writer, queuer = node.connect(), node.connect()
    assert queuer.pipeline([("MULTI",), ("SET", "refused", 1)]) == ["OK", "QUEUED"]
    with node.disk.fault(fault):
        with node.disk.fault(delay):
            writer.send("SET", "unwritten", "y")
            wait_for(lambda: node.call("EXISTS", "unwritten"))
        wait_for_log_status(node, "err")
        offset = node.info("replication")["master_repl_offset"]
        refusal = node.call("SET", "refused", 1)
        assert refusal.code == "MISCONF"
        assert cause in refusal.text
        assert "MISCONF" in queuer.call("EXEC").text
        outlive(BRIEF_MS)
        assert node.pipeline([("PING",), ("MGET", "old", "brief"), ("PUBLISH", "c", "m")]) == [
            "PONG",
            [b"x", None],
            0,
        ]
        assert node.info("replication")["master_repl_offset"] == offset
        assert is_silent(writer)
    assert writer.read() == "OK"
    wait_for(lambda: node.call("SET", "new", "z") == "OK")
    node.crash_and_start()
    assert node.call("MGET", "old", "unwritten", "refused", "new") == [b"x", b"y", None, b"z"]


def test_what_a_failed_sync_dropped_is_written_again_before_it_counts(start_node):
    node = start_node(faulty=True)
    writer = node.connect()
    assert writer.pipeline([("SET", "old", "x"), ("WAITAOF", 1, 0, 0)]) == ["OK", [1, 0]]
    with node.disk.fault("fails_syncs"):
        with node.disk.fault("holds_syncs"):
            assert writer.call("SET", "k", "v") == "OK"
        writer.send("WAITAOF", 1, 0, 0)
        node.disk.wait_for("failed_syncs")
        assert is_silent(writer)
    assert writer.read() == [1, 0]
    node.crash_and_start()
    assert node.call("GET", "k") == b"v"


def test_a_crash_on_a_full_disk_keeps_what_was_acknowledged(start_node):
    node = start_node(faulty=True)
    fill(node, 10)
    before = contents(node)
    with node.disk.fault("is_full"):
        node.connect().send("SET", "unwritten", "y" * 1000)
        wait_for_log_status(node, "err")
        node.kill()
    node.start()
    assert contents(node) == before


def test_a_stop_that_cannot_keep_the_data_fails(start_node):
    node = start_node(faulty=True, appendonly="no", save="3600 1")
    node.call("SET", "k", "v")
    with node.disk.fault("is_full"):
        node.process.terminate()
        node.wait_for_exit(1)
    assert "No space left" in node.log()


def test_a_replica_with_a_full_disk_serves_reads_and_catches_up(start_pair):
    pair = start_pair(replica={"faulty": True})
    pair.primary.call("SET", "old", "x")
    pair.sync()
    with pair.replica.disk.fault("is_full"):
        fill(pair.primary, 10)
        wait_for_log_status(pair.replica, "err")
        assert pair.replica.call("GET", "old") == b"x"
    assert pair.primary.call("WAITAOF", 0, 1, 0)[1] == 1
    pair.link.stall()
    pair.replica.crash_and_start()
    assert contents(pair.replica) == contents(pair.primary)


def test_a_failed_snapshot_stops_writes_only_with_save_points(start_node):
    node = start_node(faulty=True, appendonly="no")
    assert node.pipeline([("SET", "k", 1), ("SAVE",)]) == ["OK"] * 2

    def write_with(*settings):
        return node.pipeline([("CONFIG", "SET", *settings), ("SET", "k", 2)])[1]

    with node.disk.fault("is_full"):
        assert write_with("save", "") == "OK"
        assert "No space left" in node.call("SAVE").text
        assert node.info("persistence")["rdb_last_bgsave_status"] == "err"
        assert write_with("save", "") == "OK"
        assert write_with("save", "3600 1", "stop-writes-on-bgsave-error", "no") == "OK"
        refusal = write_with("stop-writes-on-bgsave-error", "yes")
        assert refusal.code == "MISCONF"
    assert node.pipeline([("SAVE",), ("SET", "k", 3)]) == ["OK"] * 2


def test_a_served_pop_waits_for_a_full_disk_and_an_empty_answer_does_not(start_node):
    node = start_node(faulty=True)
    node.call("SET", "old", "x")  # Or the disk may fill before the first file is made, and refuse the push.
    served, dismissed = node.connect(), node.connect()
    dismissed_id = dismissed.call("CLIENT", "ID")
    served.send("BLPOP", "jobs", 0)
    dismissed.send("BLPOP", "idle", 0)
    wait_for(lambda: node.info("clients")["blocked_clients"] == 2)
    with node.disk.fault("is_full"):
        node.connect().send("RPUSH", "jobs", "first", "second")
        wait_for_log_status(node, "err")
        assert node.call("CLIENT", "UNBLOCK", dismissed_id) == 1
        assert dismissed.read() == NULL_ARRAY
        assert is_silent(served)
    assert served.read() == [b"jobs", b"first"]
    node.crash_and_start()
    assert node.call("LRANGE", "jobs", 0, -1) == [b"second"]


def test_a_pop_that_a_full_disk_put_off_is_logged_when_it_is_served(start_node):
    node = start_node(faulty=True)
    node.call("SET", "old", "x")  # Or the disk may fill before the first file is made, and refuse the push.
    waiter = node.connect()
    waiter.send("BLPOP", "jobs", 0)
    wait_for(lambda: node.info("clients")["blocked_clients"] == 1)
    commands = [("MULTI",), ("RPUSH", "jobs", 1, 2), ("CLIENT", "PAUSE", 60_000, "WRITE"), ("EXEC",)]
    with node.disk.fault("is_full"):
        node.connect().send_bytes(b"".join(encode(*command) for command in commands))
        wait_for_log_status(node, "err")
        assert node.pipeline([("CLIENT", "UNPAUSE"), ("LLEN", "jobs")]) == ["OK", 2]
    wait_for(lambda: node.pipeline([("CONFIG", "SET", "hz", 10), ("LLEN", "jobs")])[1] == 1)
    assert waiter.read() == [b"jobs", b"1"]
    node.crash_and_start()
    assert node.call("LRANGE", "jobs", 0, -1) == [b"2"]


def test_eviction_waits_for_a_full_disk(start_node):
    node = start_node(faulty=True, maxmemory_policy="allkeys-random")
    fill(node, 100)
    with node.disk.fault("is_full"):
        node.connect().send("SET", "unwritten", "y")
        wait_for_log_status(node, "err")
        assert node.pipeline([("CONFIG", "SET", "maxmemory", 1), ("DBSIZE",)]) == ["OK", 101]
    wait_for(lambda: node.call("DBSIZE") == 0)
    node.restart()
    assert node.call("DBSIZE") == 0
