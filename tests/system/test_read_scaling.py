"""Tokens, bounded staleness and redirects."""

import re
import sys
import time
from pathlib import Path

import pytest

from harness import run, sync, wait_for
from harness.group import await_members

POSITION = ("LAPSE.POSITION",)


def write(node, key, value):
    return node.pipeline([("SET", key, value), POSITION])[1]


def wait_until_blocked(node):
    wait_for(lambda: node.info("clients")["blocked_clients"] == 1)


@pytest.fixture
def trio(start_pair, start_node):
    """A pair, and a second member that is linked directly."""
    pair = start_pair()
    direct = start_node(replicaof=("127.0.0.1", pair.primary.port))
    await_members(pair.primary, pair.replica, direct)
    return pair, direct


def test_a_token_holds_a_pipelined_read_until_the_write_arrives(trio):
    pair, _ = trio
    pair.link.stall()
    token = write(pair.primary, "k", "v")
    assert pair.primary.call("LAPSE.WAITFOR", token, 1) == "OK"
    assert pair.replica.call("LAPSE.WAITFOR", token, 20).code == "TIMEOUT"
    assert pair.replica.pipeline([("MULTI",), ("LAPSE.WAITFOR", token, 0), ("EXEC",)])[2][0].code == "TIMEOUT"
    reader = pair.replica.connect()
    reader_id = reader.call("CLIENT", "ID")
    reader.send_bytes(b"LAPSE.WAITFOR %s 0\r\n" % token * 2 + b"GET k\r\n")
    wait_until_blocked(pair.replica)
    assert pair.replica.call("CLIENT", "UNBLOCK", reader_id) == 1
    assert reader.read().code == "TIMEOUT"
    pair.link.resume()
    assert [reader.read(), reader.read()] == ["OK", b"v"]
    assert pair.replica.call(*POSITION).code == "READONLY"


def test_a_token_from_a_transaction_covers_it_and_sorts_later(node):
    before = write(node, "k", 1)
    token = node.pipeline([("MULTI",), ("SET", "k", 2), POSITION, ("EXEC",)])[3][1]
    assert before < token <= node.call(*POSITION)
    assert node.call("LAPSE.WAITFOR", token, 1) == "OK"


def test_a_malformed_token_and_a_foreign_one_get_their_own_errors(pair, node):
    token = write(node, "k", "v")
    for bad in (b"", token[:-1], token + b"0", b"g" + token[1:], token[:50] + b"\0" + token[51:]):
        assert node.call("LAPSE.WAITFOR", bad, 0).code == "BADTOKEN"
    assert node.call("LAPSE.WAITFOR", token, -1).text == "ERR timeout is negative"
    for each in (pair.primary, pair.replica):
        assert each.call("LAPSE.WAITFOR", token, 0).code == "HISTORYLOST"


def test_a_token_for_a_write_that_a_failover_lost_says_so(pair):
    kept = write(pair.primary, "k", "kept")
    pair.sync()
    pair.link.stall()
    lost = write(pair.primary, "k", "lost")
    pair.primary.kill()
    waiter = pair.replica.connect()
    waiter.send("LAPSE.WAITFOR", lost, 0)
    wait_until_blocked(pair.replica)
    pair.replica.pipeline([("REPLICAOF", "NO", "ONE"), ("SET", "k", "longer" * 1000)])
    assert waiter.read().code == "HISTORYLOST"
    assert pair.replica.call("LAPSE.WAITFOR", lost, 0).code == "HISTORYLOST"
    assert pair.replica.call("LAPSE.WAITFOR", kept, 0) == "OK"


def test_a_replica_waits_for_an_epoch_that_it_has_not_heard_of(trio):
    pair, _ = trio
    pair.link.stall()
    pair.primary.restart()
    token = write(pair.primary, "k", "v")
    assert pair.replica.call("LAPSE.WAITFOR", token, 20).code == "TIMEOUT"
    pair.link.resume()
    assert pair.replica.pipeline([("LAPSE.WAITFOR", token, 0), ("GET", "k")]) == ["OK", b"v"]


def test_a_token_from_before_there_was_a_log_works_until_its_write_is_lost(start_node):
    primary = start_node(appendonly="no")
    primary.call("SAVE")
    lost = write(primary, "k", "lost")
    primary.crash_and_start()
    assert primary.call("LAPSE.WAITFOR", lost, 0).code == "HISTORYLOST"
    token = write(primary, "k", "v")
    assert primary.info("replication")["repl_backlog_active"] == 0
    replica = start_node(replicaof=("127.0.0.1", primary.port))
    assert replica.pipeline([("LAPSE.WAITFOR", token, 0), ("GET", "k")]) == ["OK", b"v"]


@pytest.mark.slow
def test_100000_reads_with_tokens_are_never_stale_through_a_failover(trio, start_node, start_relay):
    """The far replica is chained, so that its link lags behind the same relay before and after."""
    pair, heir = trio
    link = start_relay(pair.replica.port)
    far = start_node(replicaof=("127.0.0.1", link.port))
    sync(pair.primary, far)
    primary, keys = pair.primary, range(1000)
    stale_with_tokens = stale_without = 0
    for turn in range(100):
        value = b"%d" % turn
        reader, lagging = (pair.replica, pair.link) if turn <= 50 and turn % 2 == 0 else (far, link)
        lagging.stall()
        writer = primary.connect()
        writer.send_bytes(b"".join(b"SET %d %s\r\nLAPSE.POSITION\r\n" % (key, value) for key in keys))
        tokens = [writer.read() for _ in range(2 * len(keys))][1::2]
        stale_without += sum(read != value for read in reader.call("MGET", *keys))
        if turn == 50:
            sync(primary, heir)  # Replies do not wait for it.
            primary.kill()
            primary = heir
            assert heir.call("REPLICAOF", "NO", "ONE") == "OK"
        with reader.connect() as reads:
            reads.send_bytes(b"".join(b"LAPSE.WAITFOR %s 0\r\nGET %d\r\n" % (tokens[k], k) for k in keys))
            time.sleep(0.002)
            lagging.resume()
            stale_with_tokens += sum((reads.read(), reads.read()) != ("OK", value) for _ in keys)
    print(f"stale reads: {stale_with_tokens} with tokens, {stale_without} without")
    assert stale_with_tokens == 0
    assert stale_without > 0


def test_the_example_in_the_manual_runs(pair):
    page = (Path(__file__).parents[2] / "docs/read-scaling.md").read_text()
    example = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    ports = {"6379": pair.primary.port, "6380": pair.replica.port}
    example = re.sub("6379|6380", lambda port: str(ports[port[0]]), example)
    assert run(sys.executable, "-c", example).stdout == "b'ana'\n"


def test_a_replica_past_its_bound_refuses_reads_until_it_is_fresh(start_pair):
    pair = start_pair(replica_max_staleness_ms=100)
    pair.primary.call("SET", "k", "old")
    wait_for(lambda: pair.replica.call("GET", "k") == b"old")
    pair.link.stall()
    pair.primary.connect().send("SET", "k", "new")
    wait_for(lambda: pair.primary.info("replication")["slave0"]["lag_ms"] > 0)
    time.sleep(0.11)
    assert "replica-max-staleness-ms is 100" in pair.replica.call("GET", "k").text
    assert pair.replica.call("PING") == "PONG"
    assert pair.replica.info("replication")["master_lag_ms"] >= 100
    assert pair.primary.info("replication")["slave0"]["lag_ms"] >= 100
    pair.link.resume()
    assert wait_for(lambda: isinstance(value := pair.replica.call("GET", "k"), bytes) and value) == b"new"
    wait_for(lambda: pair.primary.info("replication")["slave0"]["lag_ms"] == 0)


def test_a_replica_is_not_fresh_for_a_primary_that_it_has_yet_to_meet(start_pair, node, start_relay):
    pair = start_pair(replica_max_staleness_ms=600_000)
    pair.primary.call("SET", "k", "first group")
    node.call("SET", "k", "second group")
    wait_for(lambda: pair.replica.call("GET", "k") == b"first group")
    link = start_relay(node.port)
    link.stall()
    pair.replica.call("REPLICAOF", "127.0.0.1", link.port)
    assert "yet to catch up" in pair.replica.call("GET", "k").text
    assert pair.replica.info("replication")["master_lag_ms"] == -1
    link.resume()
    assert wait_for(lambda: isinstance(value := pair.replica.call("GET", "k"), bytes) and value) == (
        b"second group"
    )


def script_calls(shebang):
    bodies = ["return 1", "return redis.call('ECHO', 'a')", "return redis.pcall('GET', 'k')"]
    return [(command, shebang + body, 0) for body in bodies for command in ("EVAL", "EVAL_RO")]


NO_WRITES, ALLOW_STALE = "#!lua flags=no-writes\n", "#!lua flags=no-writes,allow-stale\n"


def test_scripts_on_a_cut_off_replica_answer_as_on_redis(start_node, start_oracle, free_port):
    calls = script_calls("") + script_calls(NO_WRITES) + script_calls(ALLOW_STALE)
    directives = {"replicaof": ("127.0.0.1", free_port()), "replica_serve_stale_data": "no"}
    ours, theirs = (start(**directives).pipeline(calls) for start in (start_node, start_oracle))
    assert ours == theirs


def test_allow_stale_lets_a_script_begin_past_the_bound_but_not_read(start_node, free_port):
    replica = start_node(replicaof=("127.0.0.1", free_port()), replica_max_staleness_ms=100)
    refused = replica.pipeline(script_calls("") + script_calls(NO_WRITES))
    assert {reply.code for reply in refused} == {"MASTERDOWN"}
    replies = replica.pipeline(script_calls(ALLOW_STALE))
    assert [getattr(reply, "code", reply) for reply in replies[::2]] == [1, b"a", "MASTERDOWN"]
    assert "MASTERDOWN" in replica.pipeline([("MULTI",), ("EVAL", "return 1", 0), ("EXEC",)])[2].text


def test_a_tight_bound_makes_every_link_above_ping_more_often(pair, start_node):
    start_node(replicaof=("127.0.0.1", pair.replica.port), replica_max_staleness_ms=8)

    def bytes_received_in_100_ms():
        before = pair.primary.info("stats")["total_net_repl_input_bytes"]
        time.sleep(0.1)
        return pair.primary.info("stats")["total_net_repl_input_bytes"] - before

    wait_for(lambda: bytes_received_in_100_ms() > 300)


def test_without_stale_data_a_cut_off_replica_answers_as_redis_does(start_node, start_oracle, free_port):
    script = ["GET k", "SET k v", "PING", "DBSIZE", "ECHO a", "PUBLISH c m", "MULTI", "GET k", "EXEC"]
    script += ["CONFIG SET replica-serve-stale-data yes", "GET k", "REPLICAOF NO ONE", "GET k"]
    directives = {"replicaof": ("127.0.0.1", free_port()), "replica_serve_stale_data": "no"}
    ours, theirs = (
        start(**directives).pipeline(map(str.split, script)) for start in (start_node, start_oracle)
    )
    assert ours == theirs
    assert ours[0].code == "MASTERDOWN"


def test_both_ends_report_the_offset_between_their_wall_clocks(start_pair):
    pair = start_pair(replica={"skew_ms": -7000})
    wait_for(lambda: abs(pair.replica.info("replication")["master_clock_offset_ms"] + 7000) < 50)
    wait_for(lambda: abs(pair.primary.info("replication")["slave0"]["clock_offset_ms"] + 7000) < 50)


def test_a_client_that_takes_redirects_is_sent_to_the_primary(pair):
    redirect = f"REDIRECT 127.0.0.1:{pair.link.port}"
    script = {
        "READWRITE": "OK",
        "CLIENT CAPA unknown": "OK",
        "GET a": None,
        "CLIENT CAPA unknown redirect": "OK",
        "GET b": redirect,
        "DBSIZE": redirect,
        "PING": "PONG",
        "READONLY": "OK",
        "GET c": None,
        "SET c v": redirect,
        "RESET": "RESET",
        "GET d": redirect,
    }
    replies = pair.replica.pipeline(map(str.split, script))
    assert [getattr(reply, "text", reply) for reply in replies] == list(script.values())


def test_a_primary_that_steps_down_redirects_transactions_and_blocked_clients(node, free_port):
    queued, blocked, port = node.connect(), node.connect(), free_port()
    queued.pipeline([("CLIENT", "CAPA", "redirect"), ("MULTI",), ("SET", "k", "v")])
    blocked.call("CLIENT", "CAPA", "redirect")
    blocked.send("BLPOP", "list", 0)
    wait_until_blocked(node)
    node.call("REPLICAOF", "127.0.0.1", port)
    assert queued.call("EXEC").text == blocked.read().text == f"REDIRECT 127.0.0.1:{port}"
    assert queued.call("EXEC").text == "ERR EXEC without MULTI"


def test_with_replica_acks_all_every_member_has_a_write_before_its_reply(trio):
    pair, direct = trio
    pair.primary.call("CONFIG", "SET", "replica-acks", "all", "replica-ack-timeout", 30_000)
    for _ in range(50):
        count = b"%d" % pair.primary.call("INCR", "n")
        assert pair.replica.call("GET", "n") == direct.call("GET", "n") == count
