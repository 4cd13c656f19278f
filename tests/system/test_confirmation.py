"""Replies wait for replicas, and what a primary does when those fall silent."""

import pytest

from harness import Error, encode, wait_for
from harness.deadlines import ExpiredEvents
from harness.group import NEVER_MS, await_members, await_state, begin, is_silent, state


@pytest.fixture
def patient(start_group):
    return start_group(2, replica_ack_timeout=NEVER_MS)


@pytest.mark.parametrize(("acks", "needed"), [(None, 1), ("all", 2)])
def test_a_reply_waits_until_enough_replicas_have_the_write(start_group, acks, needed):
    group = start_group(replica_acks=acks, replica_ack_timeout=NEVER_MS)
    group.stall()
    writer = begin(group.primary, "SET", "k", "v")
    for link in group.links[:needed]:
        assert is_silent(writer)
        link.resume()
    assert writer.read() == "OK"
    assert [replica.call("GET", "k") for replica in group.replicas[:needed]] == [b"v"] * needed
    group.resume()


def test_only_what_reveals_an_unconfirmed_write_waits(patient):
    primary = patient.primary
    primary.call("MSET", *(word for i in range(4) for word in (i, "old")))
    popper = begin(primary, "BLPOP", "list", 0)
    patient.stall()
    held = [begin(primary, *words) for words in (("RPUSH", "list", "x"), ("SET", "k", "v"))]
    held += [popper, begin(primary, "GET", "k"), begin(primary, "DBSIZE")]
    assert all(map(is_silent, held))
    # Any one key may share its mark with a written one.
    readers = [begin(primary, "GET", i) for i in range(4)]
    wait_for(lambda: not all(map(is_silent, readers)), "an old key to be read")
    assert primary.call("PING") == "PONG"
    patient.resume()
    assert [each.read() for each in held] == [1, "OK", [b"list", b"x"], b"v", 5]


def test_an_event_waits_for_its_change_and_a_message_does_not(patient):
    primary = patient.primary
    events, listener = ExpiredEvents(primary), primary.connect()
    listener.call("SUBSCRIBE", "news")
    patient.stall()
    begin(primary, "SET", "brief", "x", "PX", 1)
    wait_for(lambda: primary.info("stats")["expired_keys"] == 1)
    assert primary.call("PUBLISH", "news", "now") == 1
    assert listener.read() == [b"message", b"news", b"now"]
    assert is_silent(events.subscriber)
    patient.resume()
    assert events.next_key() == b"brief"


def test_a_pipeline_stops_running_once_much_is_held(patient):
    primary = patient.primary
    primary.call("SET", "large", "x" * 200_000)
    patient.stall()
    client = primary.connect()
    client.send_bytes((encode("INCR", "n") + encode("GET", "large")) * 50)
    reader = wait_for(
        lambda: "keys=2" in primary.call("INFO", "keyspace").decode() and begin(primary, "GET", "n")
    )
    assert is_silent(client)
    patient.resume()
    assert int(reader.read()) < 10
    assert [client.read() for _ in range(100)][::2] == list(range(1, 51))


def test_one_of_two_nodes_goes_on_alone_and_then_waits_again(start_group):
    group = start_group(2)
    group.primary.call("CONFIG", "SET", "replica-ack-timeout", 100)
    group.stall()
    assert group.primary.call("SET", "k", "v") == "OK"
    assert state(group.primary, "confirmation") == "alone"
    assert "going on alone" in group.primary.log()
    group.primary.call("CONFIG", "SET", "replica-ack-timeout", NEVER_MS)
    group.resume()
    await_state(group.primary, "confirmation", "on")
    group.stall()
    assert is_silent(begin(group.primary, "SET", "k", "w"))
    group.resume()


def test_one_of_three_nodes_refuses_writes_until_a_replica_is_back(start_group):
    group = start_group()
    primary = group.primary
    primary.call("CONFIG", "SET", "replica-ack-timeout", 100)
    group.stall()
    for cause in ("outcome unknown", "LAPSE.FORGET"):
        writer = primary.connect()
        error = writer.call("INCR", "n")
        assert (error.code, cause in error.text, writer.read_until_closed()) == ("NOREPLICAS", True, b"")
    primary.call("CONFIG", "SET", "replica-ack-timeout", NEVER_MS)
    group.resume()
    await_state(primary, "confirmation", "on")
    assert primary.call("INCR", "n") == 2


def test_forget_drops_only_members_that_are_away(start_group):
    group = start_group()
    primary, (first, second) = group.primary, group.replicas
    assert primary.call("LAPSE.FORGET") == 0
    assert "only the primary" in first.call("LAPSE.FORGET").text
    assert "host and port" in primary.call("LAPSE.FORGET", "127.0.0.1", 65536).text
    first.kill()
    second.kill()
    await_state(primary, "connected_slaves", 0)
    assert primary.call("LAPSE.FORGET", "127.0.0.1", first.port) == 1
    assert state(primary, "member0") == {"ip": "127.0.0.1", "port": second.port, "state": "away"}
    assert primary.pipeline([("LAPSE.FORGET",), ("SET", "k", "v")]) == [1, "OK"]
    assert state(primary, "confirmation") == "off"
    first.start()
    await_members(primary, first)


def test_a_replica_that_stops_says_goodbye(patient):
    patient.replicas[0].stop()
    assert patient.primary.call("SET", "k", "v") == "OK"
    assert state(patient.primary, "members") == 0


def test_min_replicas_to_write_refuses_once_the_lag_is_over(start_pair):
    pair = start_pair(min_replicas_to_write=1, min_replicas_max_lag=600)
    await_state(pair.primary, "min_slaves_good_slaves", 1)
    assert pair.primary.pipeline([("SET", "k", 1), ("WAIT", 1, 0)]) == ["OK", 1]
    pair.link.stall()
    pair.primary.call("CONFIG", "SET", "min-replicas-max-lag", 1)
    await_state(pair.primary, "min_slaves_good_slaves", 0)
    refusal = Error("NOREPLICAS Not enough good replicas to write.")
    assert pair.primary.pipeline([("SET", "k", 2), ("GET", "k")]) == [refusal, b"1"]
    pair.link.resume()
    wait_for(lambda: pair.primary.call("SET", "k", 3) == "OK")


def test_a_stopping_primary_lets_its_replica_catch_up_and_held_replies_leave(patient):
    primary, (replica,) = patient.primary, patient.replicas
    patient.stall()
    writer = begin(primary, "SET", "early", 1)
    primary.process.terminate()
    primary.wait_for_log("waiting up to 10 s")
    begin(primary, "SET", "late", 1)
    patient.resume()
    assert writer.read() == "OK"
    primary.wait_for_exit()
    assert replica.call("KEYS", "*") == [b"early"]


@pytest.mark.parametrize("end", [("SHUTDOWN", "NOW"), ("SHUTDOWN",)], ids=["now", "timeout"])
def test_a_shutdown_can_be_aborted_or_cut_short(start_pair, end):
    pair = start_pair(shutdown_timeout=600)
    pair.link.stall()
    pair.primary.call("SET", "k", 1)
    stopper, writer = begin(pair.primary, "SHUTDOWN"), begin(pair.primary, "INCR", "k")
    assert is_silent(writer)
    assert pair.primary.call("SHUTDOWN", "ABORT") == "OK"
    assert (stopper.read(), writer.read()) == (Error("ERR Errors trying to SHUTDOWN. Check logs."), 2)
    if "NOW" not in end:
        pair.primary.call("CONFIG", "SET", "shutdown-timeout", 0)
    stopper.send(*end)
    pair.primary.wait_for_exit()


def test_an_announced_address_must_be_a_host(node):
    for bad in ("a,port=1", "a\r\nrole:master", "x" * 256):
        assert "must be a host" in node.call("CONFIG", "SET", "replica-announce-ip", bad).text
