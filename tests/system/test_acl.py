"""Users, their rules and their files."""

import pytest

from harness import Error, wait_for


def log_in(node, rules, name="ana"):
    assert node.call("ACL", "SETUSER", name, "on", ">secret", *rules.split()) == "OK"
    connection = node.connect()
    assert connection.call("AUTH", name, "secret") == "OK"
    return connection


# Each takes every key and channel in turn.
CALLS = """GET {0};SET {0} v;SET {0} v GET;MSET {0} v {1} v;MGET {0} {1};DEL {0} {1};EXISTS {0}
STRLEN {0};INCR {0};PFADD {0} m;PFCOUNT {0} {1};PFMERGE {0} {1}
GETDEL {0};GETEX {0};APPEND {0} v;EXPIRE {0} 1;TTL {0};RENAME {0} {1};COPY {0} {1};LPUSH {0} v;LPOP {0}
LMOVE {0} {1} LEFT LEFT;BLPOP {0} {1} 1;LMPOP 2 {0} {1} LEFT;BLMPOP 1 2 {0} {1} LEFT;SMOVE {0} {1} m;SPOP {0}
SINTERSTORE {0} {1};SINTERCARD 2 {0} {1};ZUNIONSTORE {0} 1 {1};ZRANGESTORE {0} {1} 0 1;ZDIFF 2 {0} {1}
ZADD {0} 1 m;ZINCRBY {0} 1 m;HSET {0} f v;HINCRBY {0} f 1;BITOP AND {0} {1};SETBIT {0} 0 1;LCS {0} {1}
SORT {0} STORE {1};SORT {0} STORE rw STORE {1};EVAL return 2 {0} {1};EVAL_RO return 1 {0};WATCH {0}
XADD {0} * a b;XLEN {0};XRANGE {0} - +;XDEL {0} 1;XTRIM {0} MAXLEN 1;XSETID {0} 1;XACK {0} g 1;XPENDING {0} g
XREAD STREAMS {0} {1} 0 0;XINFO STREAM {0};XGROUP CREATE {0} g 0;XGROUP DESTROY {0} g
XREADGROUP GROUP streams c STREAMS rw rw > >;XREADGROUP GROUP streams c STREAMS {0} none > >
XREAD COUNT 1 STREAMS {0} {1} 0 0;XADD {0} * f v;XLEN {0}
XGROUP CREATE {0} g 0;XINFO STREAM {0};XACK {0} g 1-1;DUMP {0};RESTORE {0} 0 x
MEMORY USAGE {0};OBJECT FREQ {0};BITFIELD {0} GET u4 0;BITFIELD {0} GET u4 0 INCRBY u4 0 1
PUBLISH {0} m;SUBSCRIBE {0} {1};PSUBSCRIBE {0};SPUBLISH {0} m;UNSUBSCRIBE {0}"""


def test_keys_and_channels_are_judged_as_redis_does(node, start_oracle):
    names = ("r", "w", "rw", "none")
    calls = CALLS.replace("\n", ";").split(";")
    trials = sorted({call.format(a, b) for call in calls for a in names for b in names})
    verdicts = []
    for server in (node, start_oracle()):
        assert server.call("ACL", "SETUSER", "ana", "+@all", "%R~r", "%W~w", "~rw", "&rw") == "OK"
        replies = server.pipeline([("ACL", "DRYRUN", "ana", *trial.split()) for trial in trials])
        assert not [reply for reply in replies if isinstance(reply, Error)]
        verdicts.append({trial for trial, reply in zip(trials, replies, strict=True) if reply == "OK"})
    assert verdicts[0] == verdicts[1]


def test_a_call_must_fit_one_selector(node):
    ana = log_in(node, "+@read -strlen +config|get +sort ~a* (+mget +set ~b*)")
    allowed = ["GET a", "SET b v", "MGET b b", "CONFIG GET port", "SORT a BY nosort GET #"]
    denied = ["GET b", "SET a v", "MGET a b", "STRLEN a", "CONFIG SET hz 1", "SORT a GET a*", "SORT a BY a*"]
    denied += ["XREAD COUNT streams STREAMS a b 0 0"]
    assert not [call for call in allowed if isinstance(ana.call(*call.split()), Error)]
    assert [ana.call(*call.split()).code for call in denied] == ["NOPERM"] * len(denied)


def test_transactions_and_scripts_are_checked_as_they_run(node):
    ana = log_in(node, "+@all ~a ~b")
    assert "ACL failure in script" in ana.call("EVAL", "return redis.call('SET', 'c', 1)", 0).text
    assert ana.call("EVAL", "return redis.acl_check_cmd('GET', 'c')", 0) is None
    assert ana.pipeline([("MULTI",), ("SET", "c", 1), ("EXEC",)])[2].code == "EXECABORT"
    ana.pipeline([("MULTI",), ("SET", "a", 1), ("SET", "b", 1)])
    node.call("ACL", "SETUSER", "ana", "resetkeys", "~a")
    assert ana.call("EXEC") == ["OK", Error("NOPERM No permissions to access a key")]
    ana.pipeline([("MULTI",), ("ACL", "DELUSER", "ana"), ("DEL", "a")])
    assert ana.call("EXEC")[1].code == "NOPERM"
    assert node.call("KEYS", "*") == [b"a"]
    logged = [(entry[5], entry[7]) for entry in node.call("ACL", "LOG")]
    assert logged == [(b"multi", b"del"), (b"multi", b"b"), (b"multi", b"c"), (b"lua", b"c")]


def test_a_lost_right_ends_waits_subscriptions_and_monitors(node):
    waiter, subscriber, monitor, other = (log_in(node, "+@all ~* &*") for _ in range(4))
    waiter.send("BLPOP", "jobs", 0)
    subscriber.call("SUBSCRIBE", "news")
    wait_for(lambda: int(node.info()["blocked_clients"]) == 1, "the client to block")
    monitor.call("MONITOR")
    node.call("ACL", "SETUSER", "ana", "resetkeys", "resetchannels", "-monitor")
    assert waiter.read().code == "NOPERM"
    assert subscriber.read_until_closed() == monitor.read_until_closed() == b""
    assert other.call("ACL", "WHOAMI") == b"ana"
    assert node.call("CLIENT", "KILL", "USER", "ana") == 2


def test_a_bad_rule_changes_nothing_and_no_secret_is_repeated(node):
    before = node.call("ACL", "LIST")
    for rule in ("secret", "<secret", "#secret", "(>secret)", "(+get", "+nothing", "%X~k", "+select|0"):
        assert "secret" not in node.call("ACL", "SETUSER", "default", "off", rule).text
    assert node.call("ACL", "LIST") == before
    assert node.call("AUTH", "secret", "ana").code == "WRONGPASS"
    assert "secret" not in str(node.call("ACL", "LOG")) + node.log()


def test_users_outlast_a_restart_by_either_file(start_node, tmp_path):
    settings, users = tmp_path / "lapse.conf", tmp_path / "users.acl"
    settings.write_text("user old on nopass +get\n")
    users.write_text("user old on nopass +get\r\n")
    for node, save in ((start_node(settings), "CONFIG REWRITE"), (start_node(aclfile=users), "ACL SAVE")):
        log_in(node, "+@hash -hset %R~\"a' &c (+get ~b)")
        assert node.call("ACL", "DELUSER", "old") == 1
        listed = node.call("ACL", "LIST")
        assert node.call(*save.split()) == "OK"
        node.restart()
        assert node.call("ACL", "LIST") == listed
    users.write_text("user bob on\nuser eve >secret +nothing\n")
    assert "users.acl:2" in node.call("ACL", "LOAD").text
    assert node.call("ACL", "LIST") == listed
    node.stop()
    assert "users.acl:2" in node.refusal()


@pytest.mark.parametrize("default", ["off nopass +@all", "on >other +@all", "on nopass +@all -@admin"])
def test_a_replica_needs_a_user_that_may_psync(start_node, default):
    primary = start_node()
    log_in(primary, "+@all -psync")
    log_in(primary, "+psync", name="peer")
    admin = log_in(primary, "+@all ~*", name="admin")
    admin.call("ACL", "SETUSER", "default", "reset", *default.split())
    replica = start_node(replicaof=("127.0.0.1", primary.port))
    wait_for(lambda: "needs a password" in replica.log(), "a refusal")
    replica.restart(masteruser="ana", masterauth="secret")
    wait_for(lambda: "may not run psync" in replica.log(), "a refusal")
    replica.restart(masteruser="peer")
    wait_for(lambda: replica.info()["master_link_status"] == "up", "the link")


def test_a_selector_that_would_not_read_back_is_refused(node):
    assert node.call("ACL", "SETUSER", "p", "(~job(1) +get)").text.endswith("Syntax error")
    assert node.call("ACL", "USERS") == [b"default"]
