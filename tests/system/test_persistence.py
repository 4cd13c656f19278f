"""Restarts of one node, and the commands and settings of its disk."""

import pytest

from harness import Error, Node, wait_for
from harness.data import contents, fill, wait_for_snapshots
from harness.deadlines import BRIEF_MS, LONG_MS, act_before_deadline, counting_down, outlive, unix_ms

ENDINGS = pytest.mark.parametrize("end", [Node.stop, Node.kill], ids=["stop", "crash"])


@ENDINGS
@pytest.mark.parametrize("policy", ["always", "everysec", "no"])
def test_values_and_exact_deadlines_come_back(start_node, end, policy):
    node = start_node(appendfsync=policy)
    fill(node, 50)
    assert node.call("SAVE") == "OK"
    node.pipeline(
        [("DEL", "key:1"), ("APPEND", "key:2", "x"), ("RENAME", "key:3", "b"), ("MOVE", "key:4", 5)]
    )
    assert node.call("SET", "far", "x", "PXAT", 4102444800123) == "OK"
    before = contents(node)
    end(node)
    node.start()
    assert contents(node) == before
    assert node.pipeline([("SELECT", 5), ("KEYS", "*")]) == ["OK", [b"key:4"]]


@ENDINGS
def test_downtime_counts_and_the_primary_deletes_after_loading(start_node, end):
    node = start_node(active_expire_strategy="off")
    with counting_down() as countdown:
        node.pipeline([("SET", "long", "x", "PX", LONG_MS), ("SET", "brief", "x", "PX", BRIEF_MS)])
    end(node)
    outlive(BRIEF_MS)
    node.start()
    countdown.check(node, "long")
    assert (node.call("DBSIZE"), node.info("stats")["expired_keys"]) == (2, 0)
    assert node.pipeline([("GET", "brief"), ("DBSIZE",)]) == [None, 1]
    node.restart()
    assert (node.call("DBSIZE"), node.info("stats")["expired_keys"]) == (1, 0)


def test_keys_that_fell_due_in_the_downtime_go_unasked(start_node):
    node = start_node(active_expire_strategy="off")
    node.call("SET", "k", "v", "PX", BRIEF_MS)
    outlive(BRIEF_MS)
    node.restart(active_expire_strategy=None)
    wait_for(lambda: node.info("stats")["expired_keys"] == 1)


def test_a_deadline_in_the_snapshot_expires_nothing_if_the_log_lifts_it(node):
    def save_and_persist(ttl_ms):
        commands = [("SET", "k", 70, "PX", ttl_ms), ("SAVE",), ("INCRBY", "k", 5), ("PERSIST", "k")]
        return node.pipeline(commands) == ["OK", "OK", 75, 1]

    outlive(act_before_deadline(save_and_persist))
    node.restart()
    assert contents(node) == {b"k": (b"75", -1)}


def test_a_clock_set_back_in_the_downtime_revives_nothing(start_node):
    node = start_node(skew_ms=0, active_expire_strategy="off")
    node.call("SET", "k", "v", "PX", BRIEF_MS)
    outlive(BRIEF_MS)
    node.call("SET", "later", "v")
    node.kill()
    node.skew_clock(-3_600_000)
    node.start()
    assert node.call("MGET", "k", "later") == [None, b"v"]


def test_the_log_is_compacted_as_it_grows(start_node):
    node = start_node(auto_aof_rewrite_min_size="100kb")
    for _ in range(30):
        fill(node, 10, value_bytes=2000)
    wait_for(lambda: (info := node.info())["aof_rewrites"] > 0 and info["aof_current_size"] < 200_000)
    before = contents(node)
    node.crash_and_start()
    assert contents(node) == before


def test_info_and_lastsave_follow_a_snapshot(start_node):
    node = start_node(faulty=True)
    fill(node, 7)
    before = node.info("persistence")
    assert (before["aof_enabled"], before["rdb_changes_since_last_save"]) == (1, 7)
    started_s = unix_ms() // 1000
    with node.disk.fault("holds_syncs"):
        assert node.call("BGREWRITEAOF") == "Background append only file rewriting started"
        assert node.info("persistence")["aof_rewrite_in_progress"] == 1
        assert node.call("BGSAVE") == Error("ERR Background save already in progress")
        assert node.call("BGSAVE", "SCHEDULE") == "Background saving scheduled"
    wait_for_snapshots(node)
    after = node.info("persistence")
    assert (after["rdb_changes_since_last_save"], after["rdb_last_bgsave_status"]) == (0, "ok")
    assert after["rdb_saves"] > before["rdb_saves"]
    assert after["aof_current_size"] >= after["aof_base_size"] > 0
    assert started_s <= node.call("LASTSAVE") == after["rdb_last_save_time"] <= unix_ms() // 1000


def test_bad_arguments_are_answered_as_redis_does(node, oracle):
    commands = [("BGSAVE", "NOW"), ("BGSAVE", "SCHEDULE", "X"), ("MULTI",), ("SAVE",), ("EXEC",)]
    commands += [("CONFIG", "SET", *pair) for pair in (("save", "1"), ("save", "a b"), ("appendfsync", "no"))]
    assert node.pipeline(commands) == oracle.pipeline(commands)


@pytest.mark.parametrize(
    ("save", "shutdown", "is_kept"),
    [("", (), False), ("", ("SAVE",), True), ("3600 1", (), True), ("3600 1", ("NOSAVE",), False)],
)
def test_without_the_log_shutdown_saves_as_redis_does(start_node, save, shutdown, is_kept):
    node = start_node(appendonly="no", save=save)
    assert node.pipeline([("SET", "saved", 1), ("SAVE",), ("SET", "late", 2)]) == ["OK"] * 3
    node.connect().send("SHUTDOWN", *shutdown)
    node.wait_for_exit()
    node.start()
    assert node.call("MGET", "saved", "late") == [b"1", b"2" if is_kept else None]


def test_a_save_point_needs_both_its_time_and_its_changes(start_node):
    reached, unreached = (start_node(appendonly="no", save=save) for save in ("3600 1 1 3", "3600 1 1 4"))
    for node in (unreached, reached):
        fill(node, 3)
    wait_for(lambda: reached.info("persistence")["rdb_changes_since_last_save"] == 0)
    for node in (unreached, reached):
        node.crash_and_start()
    assert (reached.call("DBSIZE"), unreached.call("DBSIZE")) == (3, 0)


def test_the_log_can_be_turned_on_and_off_while_the_node_runs(start_node):
    node = start_node(appendonly="no")
    for turn in range(2):
        fill(node, 5, f"unlogged{turn}")
        assert node.call("CONFIG", "SET", "appendonly", "yes") == "OK"
        fill(node, 5, f"logged{turn}")
        wait_for_snapshots(node)
        node.crash_and_start(appendonly="yes")
        assert node.call("DBSIZE") == 10 * (turn + 1)
        assert node.call("CONFIG", "SET", "appendonly", "no") == "OK"
        assert node.info("persistence")["aof_enabled"] == 0


def test_the_files_of_redis_are_looked_for_under_their_configured_names(start_node):
    node = start_node(appendonly="no", dbfilename="cache.rdb")
    node.stop()
    (node.folder / "cache.rdb").write_bytes(b"REDIS0010")
    assert "cache.rdb: at byte 9: the data ends too soon" in node.refusal()


class TestLoading:
    @pytest.fixture
    def stopped(self, start_node):
        node = start_node(faulty=True, save="3600 1")
        fill(node, 20)
        node.stop()
        return node

    def test_only_commands_that_need_no_data_are_served(self, stopped):
        node = stopped
        with node.disk.fault("holds_reads"):
            node.launch()
            node.disk.wait_for("held_calls")
            refused = node.pipeline([("PING",), ("GET", "key:1"), ("SET", "k", 1), ("SAVE",), ("DBSIZE",)])
            assert refused == [Error("LOADING Redis is loading the dataset in memory")] * 5
            assert node.pipeline([("PUBLISH", "c", "m"), ("CONFIG", "SET", "hz", 20)]) == [0, "OK"]
            info = node.info("persistence")
            assert info["loading"] == 1
            assert info["loading_loaded_bytes"] < info["loading_total_bytes"]
        wait_for(lambda: node.call("DBSIZE") == 20)
        assert node.info("persistence")["loading"] == 0

    def test_a_stop_in_the_middle_loses_nothing(self, stopped):
        node = stopped
        with node.disk.fault("holds_reads"):
            node.launch()
            node.disk.wait_for("held_calls")
            connection = node.connect()
            connection.send("SHUTDOWN", "SAVE")
            assert connection.read_until_closed() == b""
        node.wait_for_exit()
        node.start()
        assert node.call("DBSIZE") == 20


class TestWaitaof:
    def test_it_counts_only_disks_that_have_synced(self, start_pair):
        pair = start_pair(faulty=True)
        primary = pair.primary
        primary.call("SET", "old", "x")
        with pair.replica.disk.fault("holds_syncs"):
            with primary.disk.fault("holds_syncs"):
                assert primary.pipeline([("SET", "k", "v"), ("WAITAOF", 1, 0, 20)]) == ["OK", [0, 0]]
            assert primary.pipeline([("WAITAOF", 1, 0, 0), ("WAITAOF", 1, 1, 20)]) == [[1, 0], [1, 0]]
        assert primary.call("WAITAOF", 1, 1, 0) == [1, 1]

    def test_a_node_without_a_log_never_counts(self, start_pair):
        pair = start_pair(appendonly="no")
        replies = pair.primary.pipeline([("SET", "k", "v"), ("WAIT", 1, 0), ("WAITAOF", 0, 1, 20)])
        assert replies == ["OK", 1, [0, 0]]
        assert "appendonly is disabled" in pair.primary.call("WAITAOF", 1, 0, 0).text
        assert "cannot be used with replica" in pair.replica.call("WAITAOF", 0, 0, 0).text

    def test_counts_out_of_range_are_refused(self, node):
        for arguments in ((2, 0, 0), (0, -1, 0), (0, 0, -1), ("x", 0, 0)):
            assert node.call("WAITAOF", *arguments).code == "ERR"
