"""lapse status finds a group from any of its nodes, and says what is wrong with it."""

import fcntl
import json
import os
import pty
import re
import select
import signal
import socket
import struct
import subprocess
import termios
import threading
from contextlib import contextmanager

import pytest

from harness import LAPSE, PATIENCE_S, run, sync, wait_for
from harness.group import NEVER_MS, await_following, await_members, await_state, take_over
from harness.programs import assert_no_sanitizer_report

PATIENT = ("--timeout", PATIENCE_S * 500)


def name(node):
    return f"127.0.0.1:{node.port}"


def status(node, *options):
    result = run(LAPSE, "status", node if isinstance(node, str) else name(node), "--json", *PATIENT, *options)
    report = json.loads(result.stdout)
    has_answers = any(each["role"] != "unreachable" for each in report["nodes"])
    assert result.returncode == (0 if report["healthy"] else 1 if has_answers else 2)
    return report


def screen(node, *options, locale="C"):
    return run(LAPSE, "status", name(node), *PATIENT, *options, env=os.environ | {"LC_ALL": locale}).stdout


def layout(report):
    return {each["address"]: (each["role"], each.get("follows")) for each in report["nodes"]}


def warnings(report):
    """Without those that may come and go on a busy machine."""
    fickle = ("lag", "clock", "members_away")
    return {(each["kind"], each["node"]) for each in report["warnings"] if each["kind"] not in fickle}


def await_warning(kind, *arguments):
    wait_for(
        lambda: kind in [each["kind"] for each in status(*arguments)["warnings"]], f"a warning of {kind}"
    )


@contextmanager
def watching(node, *options, **how):
    command = [str(word) for word in (LAPSE, "status", name(node), "--watch", *options)]
    with subprocess.Popen(command, **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | how) as process:
        try:
            yield process
        finally:
            process.kill()
        assert_no_sanitizer_report(process.stderr.read().decode())


@contextmanager
def impostor(info):
    """The address of a server that gives one client this text for every request."""

    def serve(listener):
        with listener.accept()[0] as peer:
            while peer.recv(1000):
                peer.sendall(b"$%d\r\n%s\r\n" % (len(info), info))

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, args=(listener,), daemon=True).start()
        yield f"127.0.0.1:{listener.getsockname()[1]}"


def await_report(process, condition):
    wait_for(lambda: condition(json.loads(process.stdout.readline())), "a report that fits")


@pytest.fixture
def start_trio(start_node):
    def start(**every):
        primary = start_node(**every)
        replicas = [start_node(replicaof=("127.0.0.1", primary.port), **every) for _ in range(2)]
        await_members(primary, *replicas)
        return primary, *replicas

    return start


def test_any_node_leads_to_the_whole_group_and_its_chains(start_trio, start_node):
    primary, middle, other = start_trio(replica_ack_timeout=NEVER_MS)
    last = start_node(replicaof=("127.0.0.1", middle.port))
    primary.pipeline(
        [("SET", "a", ""), ("SET", "b", "", "EX", 630), ("SELECT", 9), ("SET", "c", "", "EX", 630)]
    )
    sync(primary, middle, other, last)
    for node in (primary, other, last):
        report = status(node)
        assert layout(report) == {
            name(primary): ("primary", None),
            name(middle): ("replica", name(primary)),
            name(other): ("replica", name(primary)),
            name(last): ("replica", name(middle)),
        }
        assert report["primary"] == report["nodes"][0]["address"] == name(primary)
        assert {(each["keys"], each["keys_without_ttl"]) for each in report["nodes"]} == {(3, 1)}
        assert report["forecast"]["exact"]
        assert sum(column["keys"] for column in report["forecast"]["due"]) == 2
    assert report["nodes"][0]["used_memory"] == primary.info()["used_memory"]
    assert re.search(rf"^  {name(middle)} +replica .* 3 +33%\n    {name(last)} +replica", screen(last), re.M)
    wait_for(lambda: status(primary)["healthy"], "a report without warnings")


def test_a_node_with_several_addresses_is_shown_once(start_group):
    group = start_group(replica_ack_timeout=NEVER_MS)
    report = status(f"localhost:{group.primary.port}")
    assert [each["role"] for each in report["nodes"]] == ["primary", "replica", "replica"]
    assert {each["follows"] for each in report["nodes"][1:]} == {f"localhost:{group.primary.port}"}
    assert warnings(report) == set()


def test_a_dead_primary_is_shown_and_a_replica_gives_the_forecast(start_trio):
    primary, *replicas = start_trio()
    primary.kill()
    for replica in replicas:
        await_state(replica, "master_link_status", "down")
    report = status(replicas[0])
    unlinked = {("unlinked", name(replica)) for replica in replicas}
    assert warnings(report) == {("no_primary", None), ("unreachable", name(primary))} | unlinked
    assert report["forecast"]["node"] in map(name, replicas)
    assert layout(status(primary)) == {name(primary): ("unreachable", None)}


def test_a_silent_node_does_not_hold_up_the_rest(start_trio):
    primary, silent, other = start_trio()
    expected = {
        name(primary): ("primary", None),
        name(other): ("replica", name(primary)),
        name(silent): ("unreachable", None),
    }
    with silent.frozen():
        wait_for(lambda: layout(status(primary, "--timeout", 300)) == expected, "the others to be shown")
        assert "is unreachable: no answer in 300 ms" in screen(silent, "--timeout", 300)


def test_a_watch_follows_a_failover_of_the_node_that_it_was_given(start_trio):
    primary, heir, other = start_trio()
    with watching(primary, "--json", "--interval", 20, *PATIENT) as process:
        await_report(process, lambda report: len(report["nodes"]) == 3)
        primary.kill()
        await_report(process, lambda report: ("no_primary", None) in warnings(report))
        take_over(heir)
        await_report(process, lambda report: layout(report)[name(other)] == ("replica", name(heir)))
        primary.start()
        await_following(heir, primary, other)
        await_report(process, lambda report: report["healthy"] and len(report["nodes"]) == 3)
        assert other.call("REPLICAOF", "NO", "ONE", "DETACH") == "OK"
        await_report(process, lambda report: set(layout(report)) == {name(heir), name(primary)})
        process.stdout.close()
        assert process.wait(PATIENCE_S) == 2


def test_it_warns_of_writes_that_are_refused_or_unconfirmed(start_trio):
    primary, *replicas = start_trio(replica_ack_timeout=100)
    for replica in replicas:
        replica.kill()
    primary.connect().send("SET", "k", "v")
    await_state(primary, "confirmation", "failing")
    report = status(primary)
    assert ("writes_refused", name(primary)) in warnings(report)
    assert report["forecast"] is None
    primary.call("LAPSE.FORGET", "127.0.0.1", replicas[0].port)
    await_warning("writes_unconfirmed", primary)


def test_it_warns_of_a_member_that_it_was_not_given_and_of_a_takeover_that_waits(start_trio):
    primary, heir, other = start_trio()
    other.kill()
    await_warning("members_away", primary, name(heir))
    primary.kill()
    heir.call("REPLICAOF", "NO", "ONE")
    assert ("takeover", name(heir)) in warnings(status(heir))


def test_it_warns_of_a_node_that_loads_and_of_a_full_disk(start_node):
    node = start_node(faulty=True)
    node.call("SET", "old", "x")
    node.stop()
    with node.disk.fault("holds_reads"):
        node.launch()
        node.disk.wait_for("held_calls")
        assert ("loading", name(node)) in warnings(status(node))
    wait_for(lambda: node.call("DBSIZE") == 1)
    with node.disk.fault("is_full"):
        node.connect().send("SET", "k", "v")
        await_warning("disk", node)
    wait_for(lambda: status(node)["healthy"], "the disk to recover")


def test_it_warns_of_a_full_sync(start_node, free_port):
    """A real one may be over before the tool looks."""
    info = start_node(replicaof=("127.0.0.1", free_port())).call("INFO")
    with impostor(info.replace(b"master_sync_in_progress:0", b"master_sync_in_progress:1")) as address:
        assert ("syncing", address) in warnings(status(address))


def test_it_warns_of_keys_that_stay_past_their_deadlines(start_node):
    node = start_node(active_expire_strategy="off")
    node.call("EVAL", "for i = 1, 20000 do redis.call('SET', i, '', 'PX', 1) end", 0)
    await_warning("overdue", node)


def test_it_warns_of_lag_and_of_a_wrong_clock(start_pair):
    pair = start_pair(replica={"skew_ms": -60_000})
    wait_for(lambda: -61_000 < status(pair.primary)["nodes"][1]["clock_offset_ms"] < -59_000, "the offset")
    await_warning("clock", pair.primary)
    pair.link.stall()
    pair.primary.call("SET", "k", "v")
    await_warning("lag", pair.primary, name(pair.replica))
    pair.link.resume()


def test_it_warns_of_two_primaries_and_of_memory_that_cannot_be_freed(start_node):
    node, other = start_node(), start_node()
    assert [kind for kind, _ in warnings(status(node, name(other)))] == ["second_primary"]
    node.call("SET", "k", "v" * 1_000_000)
    limit = node.info()["used_memory"] + 1000
    for policy, is_stuck in [("noeviction", True), ("volatile-lru", True), ("allkeys-lru", False)]:
        assert node.call("CONFIG", "SET", "maxmemory", limit, "maxmemory-policy", policy) == "OK"
        assert warnings(status(node)) == ({("memory", name(node))} if is_stuck else set())


def test_an_avalanche_is_named_and_drawn_but_spread_deadlines_are_not_one(node):
    now_ms = int(node.call("TIME")[0]) * 1000
    node.pipeline([("SET", f"spread:{i}", "", "PXAT", now_ms + 600_000 + i * 120) for i in range(3000)])
    assert status(node)["healthy"]
    node.pipeline([("SET", f"burst:{i}", "", "PXAT", now_ms + 1_859_000) for i in range(2000)])
    report = status(node)
    avalanche = report["forecast"]["avalanche"]
    assert warnings(report) == {("avalanche", None)}
    assert (avalanche["keys"], avalanche["duration_s"]) == (2000, 2)
    assert 1700 < avalanche["start_s"] < 1860
    assert status(node, "--horizon", 20)["healthy"]
    for locale, top in [("C", r"2.0k \| {28,30}#"), ("C.UTF-8", "2.0k │ {28,30}█")]:
        text = screen(node, locale=locale)
        assert re.search(top + "\n", text)
        assert max(map(len, text.splitlines())) <= 80
        assert "\033" not in text


def test_it_takes_a_password_and_tls(start_node, free_port, certificates):
    ports = [free_port(), free_port()]
    primary = start_node(tls_port=ports[0], requirepass="secret")
    sync(primary, start_node(tls_port=ports[1], replicaof=("127.0.0.1", primary.port), requirepass="secret"))
    first, second = (f"127.0.0.1:{port}" for port in ports)
    tls = ["--cacert", certificates.ca, "--cert", certificates.client.cert, "--key", certificates.client.key]
    report = status(second, first, *tls, "--password", "secret")
    assert layout(report) == {first: ("primary", None), second: ("replica", first)}
    assert "name every node" in str(status(first, *tls, "--password", "secret")["warnings"])
    assert "NOAUTH" in status(primary)["nodes"][0]["problem"]


def test_a_user_who_may_not_forecast_sees_the_rest(node):
    node.call("ACL", "SETUSER", "watcher", "on", ">secret", "+info")
    report = status(node, "--user", "watcher", "--password", "secret")
    assert (report["primary"], report["forecast"]) == (name(node), None)
    assert "NOPERM" in report["forecast_problem"]


def test_a_server_that_is_not_lapse_is_said_to_be_none(oracle):
    assert status(oracle)["nodes"][0]["problem"] == "it is not a lapse node"


def test_a_servers_text_stays_text_and_its_figures_break_nothing():
    info = b"lapse_version:1\nrole:slave\nmaster_link_down_reason:\033[2J\xff\nslave0:ip=\033,port=1\n"
    info += b"used_memory:-5\nmaster_lag_ms:%d\ndb0:keys=%d,expires=x\n" % (2**63 - 1, 2**63 - 1)
    with impostor(info) as address:
        result = run(LAPSE, "status", address, *PATIENT)
    assert result.returncode == 1
    assert r"has lost its link: \x1b[2J\xff" in result.stdout
    assert "\033" not in result.stdout


def test_a_watch_fits_its_terminal_and_redraws_when_that_is_resized(node):
    node.call("SET", "k", "", "EX", 600)
    master, terminal = pty.openpty()

    def next_screen(rows):
        text = b""
        while not text.endswith(b"\033[?7h"):
            assert select.select([master], [], [], PATIENCE_S)[0]
            text += os.read(master, 1 << 16)
        assert text.count(b"\n") < rows
        return text.decode()

    def resize(rows, columns):
        fcntl.ioctl(master, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    resize(24, 80)
    options = ("--interval", 3_600_000, *PATIENT)
    with watching(node, *options, stdout=terminal, env=os.environ | {"TERM": "xterm"}) as process:
        assert "keys per" in next_screen(24)
        resize(10, 50)
        process.send_signal(signal.SIGWINCH)
        small = next_screen(10)
        assert name(node) in small
        assert "keys per" not in small
        assert max(map(len, re.sub("\033.*?[a-zA-Z]", "", small).splitlines())) <= 50
    os.close(master)
    os.close(terminal)


@pytest.mark.parametrize("words", [(), ("nowhere",), ("127.0.0.1:1", "--horizon", 0), ("127.0.0.1:1", "--x")])
def test_a_wrong_command_line_gets_the_usage(words):
    result = run(LAPSE, "status", *words)
    assert (result.returncode, result.stdout) == (2, "")
    assert "Usage: lapse status" in result.stderr
