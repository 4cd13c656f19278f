"""`lapse check`: it is quiet on a healthy group, and it bites on a faulty one.

It gives up a connection after a second of silence, and works by the clock, so a stall voids a run.
"""

import json
import os
import pty
import re
import signal
import subprocess
from contextlib import ExitStack, closing

import pytest

from harness import LAPSE, PATIENCE_S, Authority, encode, run, skew, sync, wait_for
from harness.group import await_members
from harness.programs import assert_no_sanitizer_report
from harness.stalls import void_if_stalled
from harness.tamperer import Tamperer

# Far more than a busy machine needs, and far less than the faults below.
TOLERANCE = ("--tolerance-ms", 150)


def address(server):
    return f"127.0.0.1:{server.port}"


def check(*arguments, **options):
    result = run(LAPSE, "check", "--seconds", 1, "--json", *TOLERANCE, *arguments, **options)
    assert result.stdout, result.stderr
    report = json.loads(result.stdout)
    assert result.returncode == (0 if report["clean"] else 1)
    return report


class RunningCheck:
    def __init__(self, process):
        self.process = process
        assert process.stdout.readline() == "running\n"

    def say(self, line):
        print(line, file=self.process.stdin, flush=True)

    def wait_for_primary(self, node):
        while (line := self.process.stdout.readline()) != f"primary {address(node)}\n":
            assert line.startswith("primary ")

    def finish(self):
        self.process.stdin.close()
        *_, summary, document = self.process.stdout.read().splitlines()
        assert_no_sanitizer_report(self.process.stderr.read())
        report = json.loads(document)
        assert summary.startswith("verdict clean " if report["clean"] else "verdict anomalies ")
        assert self.process.wait(PATIENCE_S) == (0 if report["clean"] else 1)
        return report


@pytest.fixture
def start_check():
    def start(*arguments):
        command = [LAPSE, "check", "--seconds", 100, "--json", "--control", *TOLERANCE, *arguments]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = running.enter_context(subprocess.Popen(map(str, command), text=True, **pipes))
        running.callback(process.kill)
        return RunningCheck(process)

    with ExitStack() as running:
        yield start


@pytest.fixture
def start_group(start_node):
    def start(size=3, **directives):
        primary = start_node(**directives)
        replicas = [start_node(replicaof=("127.0.0.1", primary.port), **directives) for _ in range(size - 1)]
        await_members(primary, *replicas)
        return primary, *replicas

    return start


@pytest.fixture
def start_redis_pair(start_oracle, start_server, start_relay, oracle_program, skew_library, tmp_path):
    def start(skew_ms=0, **directives):
        primary = start_oracle(repl_diskless_sync_delay=0)
        link = start_relay(primary.port)
        directives |= {"bind": "127.0.0.1", "save": "", "replicaof": ("127.0.0.1", link.port)}
        clock = skew.SkewedClock(skew_library, tmp_path / "skew", skew_ms)
        replica = start_server([oracle_program], directives, clock=clock)
        # After a full sync, Redis streams nothing until the replica's first acknowledgement.
        sync(primary, replica)
        primary.call("SET", "streamed", 1)
        wait_for(lambda: replica.call("EXISTS", "streamed") == 1, "the replica")
        return primary, replica, link

    return start


def let_it_write(primary, key_count=300):
    """Waits until the workload has created so many more keys."""

    connection = primary.connect()  # A new one, since Sentinel closes a promoted node's.

    def newest():
        names = (key.rsplit(b":", 1)[-1] for key in connection.call("KEYS", "*") if b"marker" not in key)
        return max((int(name) for name in names if name.isdigit()), default=0)

    goal = newest() + key_count
    wait_for(lambda: newest() >= goal, "the workload")


@void_if_stalled
def test_a_healthy_group_is_found_from_a_replica_and_left_as_it_was(start_group):
    nodes = start_group(requirepass="a secret", masterauth="a secret", notify_keyspace_events="Kg")
    nodes[0].call("SET", "lapse-check:mine", "kept")
    flags = nodes[0].call("CONFIG", "GET", "notify-keyspace-events")
    report = check(f"localhost:{nodes[2].port}", env=os.environ | {"LAPSE_PASSWORD": "a secret"})
    assert (report["anomalies"], report["omissions"], report["lost_writes"]) == ({}, [], 0)
    assert len(report["nodes"]) == 3
    assert report["awaited_events"] > 0
    assert report["expiry_lag"]["samples"] > 0
    assert report["replication_lag"]["samples"] > 0
    sync(*nodes)
    for node in nodes:
        assert node.call("KEYS", "*") == [b"lapse-check:mine"]
        assert node.call("CONFIG", "GET", "notify-keyspace-events") == flags


@void_if_stalled
def test_tls_is_verified(start_node, free_port, certificates, tmp_path):
    port = free_port()
    start_node(tls_port=port)
    client = (f"127.0.0.1:{port}", "--cert", certificates.client.cert, "--key", certificates.client.key)
    assert check(*client, "--cacert", certificates.ca)["clean"]
    for wrong, cause in [
        (("--cacert", Authority(tmp_path / "other").ca), "certificate"),
        (("--cacert", certificates.ca, "--tls-name", "db.example"), "hostname mismatch"),
        (("--cacert", tmp_path / "none"), "No such file"),
    ]:
        result = run(LAPSE, "check", *client, *wrong)
        assert result.returncode == 2
        assert cause in result.stderr


@void_if_stalled
def test_a_promotion_and_a_returning_replica_are_clean(start_group, start_check):
    old, new, other = start_group()
    running = start_check(address(old))
    let_it_write(old)
    running.say("fault promote")
    new.call("REPLICAOF", "NO", "ONE")
    running.wait_for_primary(new)
    other.kill()
    let_it_write(new, 100)
    other.start(replicaof=("127.0.0.1", new.port))
    running.say("heal done")
    let_it_write(new, 100)
    report = running.finish()
    assert (report["anomalies"], report["omissions"], report["failovers"]) == ({}, [], 1)
    assert [(mark["kind"], mark["text"]) for mark in report["marks"]] == [
        ("fault", "promote"),
        ("heal", "done"),
    ]
    roles = {node["address"]: [change["role"] for change in node["roles"]] for node in report["nodes"]}
    assert roles[address(old)][-1] == roles[address(other)][-1] == "replica"
    assert "unreachable" in roles[address(other)]


@void_if_stalled
def test_it_follows_sentinel(start_group, start_sentinel, start_check):
    old, new, other = start_group()
    other.call("CONFIG", "SET", "replica-priority", 0)
    sentinel = start_sentinel(old, requirepass="s")
    wait_for(lambda: sum(b"ok" in each for each in sentinel.call("SENTINEL", "REPLICAS", "group")) == 2)
    running = start_check(address(sentinel), "--sentinel", "group", "--sentinel-password", "s")
    let_it_write(old)
    old.kill()
    running.wait_for_primary(new)
    let_it_write(new, 100)
    report = running.finish()
    assert (report["anomalies"], report["failovers"]) == ({}, 1)
    assert report["downtime_ms"] > 250
    assert f"The final state of {address(old)}: Connection refused" in report["omissions"]


@void_if_stalled
def test_redis_with_a_lagging_replica_and_a_dropped_subscription_is_clean(start_redis_pair, start_check):
    primary, replica, link = start_redis_pair()
    running = start_check(address(primary), address(replica))
    link.stall()
    let_it_write(primary)
    primary.call("CLIENT", "KILL", "TYPE", "pubsub")
    link.resume()
    let_it_write(primary)
    report = running.finish()
    assert report["anomalies"] == {}
    assert report["replication_lag"]["max_ms"] > 250


@pytest.mark.parametrize(("skew_ms", "kind"), [(-2000, "served_late"), (2000, "gone_early")])
@void_if_stalled
def test_a_skewed_redis_replica_is_caught(start_redis_pair, start_check, skew_ms, kind):
    primary, replica, link = start_redis_pair(skew_ms)
    running = start_check(address(primary), address(replica))
    let_it_write(primary)
    link.stall()  # Or the primary's deletes may be too prompt for a slow clock to show.
    let_it_write(primary)
    link.resume()
    anomalies = running.finish()["anomalies"]
    assert set(anomalies) == {kind}
    write, read = anomalies[kind]["examples"][0]
    assert (write["node"], read["node"], read["culprit"]) == (address(primary), address(replica), True)


@void_if_stalled
def test_a_writable_redis_replica_is_caught(start_redis_pair, start_check):
    primary, replica, _ = start_redis_pair(replica_read_only="no")
    running = start_check(address(primary), address(replica))
    let_it_write(replica)
    replica.call("DEL", *(key for key in replica.call("KEYS", "*") if b"marker" not in key))
    assert {"replica_deleted", "nodes_differ"} <= set(running.finish()["anomalies"])


@void_if_stalled
def test_a_promoted_lagging_redis_replica_is_caught(start_redis_pair, start_check):
    primary, replica, link = start_redis_pair(-60_000)
    running = start_check(address(primary), address(replica))
    let_it_write(replica)
    link.stall()
    let_it_write(primary)
    primary.kill()
    replica.call("REPLICAOF", "NO", "ONE")
    running.wait_for_primary(replica)
    report = running.finish()
    assert {"write_lost", "came_back"} <= set(report["anomalies"])
    assert report["lost_writes"] >= 300


def one_event(copies):
    """Key 203 is never renewed, and with the default seed its TTL is short."""
    event = re.compile(rb"\*3\r\n\$7\r\nmessage\r\n.*:203\r\n", re.DOTALL)
    return lambda array: array * copies if event.fullmatch(array) else array


def one_write_skipped(array):
    return encode("PING") if re.search(rb"\nSET\r\n\$\d+\r\n[\w-]+:\w+:0\r\n", array) else array


@pytest.mark.parametrize(
    ("rewrite", "kind"),
    [(one_event(0), "event_missing"), (one_event(2), "event_doubled"), (one_write_skipped, "write_lost")],
)
@void_if_stalled
def test_a_single_fault_is_caught(start_node, start_check, rewrite, kind):
    node = start_node()
    with closing(Tamperer(node.port, rewrite)) as proxy:
        running = start_check(address(proxy))
        let_it_write(node)
        anomalies = running.finish()["anomalies"]
    assert {name: found["keys"] for name, found in anomalies.items()} == {kind: 1}


@void_if_stalled
def test_it_says_what_it_could_not_check(start_oracle):
    server = start_oracle()
    server.call("ACL", "SETUSER", "checker", "on", ">pw", "~lapse-check:*", "&*", "+@all", "-config")
    report = check(address(server), "--user", "checker", "--password", "pw")
    assert report["clean"]
    for subject in ("Replication: no replica", f"Events on {address(server)}: NOPERM", "Missing events"):
        assert any(line.startswith(subject) for line in report["omissions"])


@void_if_stalled
def test_a_group_that_never_comes_back_does_not_pass(start_node, start_check):
    node = start_node()
    running = start_check(address(node), "--patience", 1)
    let_it_write(node, 10)
    node.kill()
    output, errors = running.process.communicate(timeout=PATIENCE_S)
    assert "audited=0" in output
    assert "writes may have been lost" in errors
    assert running.process.returncode == 2


def test_a_check_that_could_not_run_leaves_the_report_as_it_was(free_port, tmp_path):
    old, new = tmp_path / "old.html", tmp_path / "new.html"
    old.write_text("kept")
    for report in (old, new):
        assert run(LAPSE, "check", f"127.0.0.1:{free_port()}", "--report", report).returncode == 2
    assert (old.read_text(), new.exists()) == ("kept", False)


@void_if_stalled
def test_foreign_text_stays_text(start_check, start_node, tmp_path):
    node = start_node()
    hostile = '<script>"\\\x1b[2J'
    with closing(Tamperer(node.port, one_event(2))) as proxy:
        running = start_check(address(proxy), "--prefix", hostile, "--report", tmp_path / "report.html")
        running.say(f"fault {hostile}")
        let_it_write(node)
        report = running.finish()
        command = [LAPSE, "check", address(proxy), "--seconds", "100", "--prefix", hostile]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            let_it_write(node)
            process.send_signal(signal.SIGINT)
            text = process.communicate(timeout=PATIENCE_S)[0]
    shown = hostile.replace("\x1b", "\\x1b")
    assert report["marks"][0]["text"] == shown
    assert f"SET {shown}" in text
    page = (tmp_path / "report.html").read_text()
    assert page.count("&#60;script&#62;") >= 4
    assert not re.search("<script|\x1b|https?:", page + text.replace(shown, ""))


@void_if_stalled
def test_ctrl_c_gives_a_verdict_and_a_terminal_shows_progress(start_node):
    node = start_node()
    terminal, its_end = pty.openpty()
    command = [LAPSE, "check", address(node), "--seconds", "100"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=its_end, text=True) as process:
        shown = b""
        while b"writing" not in shown:
            shown += os.read(terminal, 1000)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=PATIENCE_S)[0].endswith("\nNo anomalies.\n")
    os.close(terminal)
    os.close(its_end)
    assert process.returncode == 0
    assert node.call("DBSIZE") == 0


def test_it_explains_why_it_could_not_run(start_node, free_port, tmp_path):
    locked = address(start_node(requirepass="right"))
    for arguments, cause in [
        ([], "name a node"),
        (["6379"], '"6379" is not HOST:PORT'),
        ([locked, "--seconds", "0"], "from 1 to 3600"),
        ([locked, "--cert", "file"], "--cert and --key go together"),
        ([locked, "--report", tmp_path / "none" / "report.html"], "could not write"),
        ([locked], "NOAUTH"),
        ([locked, "--password", "wrong"], "WRONGPASS"),
        ([locked, "--sentinel", "group"], "could not ask the Sentinel"),
        ([f"127.0.0.1:{free_port()}"], "Connection refused"),
    ]:
        result = run(LAPSE, "check", *arguments)
        assert (result.returncode, result.stdout) == (2, "")
        assert cause in result.stderr
