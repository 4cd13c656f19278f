"""metrics-port: Prometheus's page, readiness, who may ask, and the alert rules."""

import base64
import re
import select
import socket
from contextlib import ExitStack, closing, suppress
from http.client import HTTPConnection
from pathlib import Path

import pytest

from harness import LAPSE_SERVER, PATIENCE_S, network, run, wait_for
from harness.data import fill
from harness.deadlines import BRIEF_MS, outlive
from harness.group import await_members, await_state
from harness.programs import ROOT, find_unpacked

RULES = ROOT / "deploy/alerts.yaml"
RULE_TESTS = Path(__file__).with_name("alerts.yaml")


@pytest.fixture
def start(start_node, free_port):
    return lambda **directives: start_node(metrics_port=free_port(), **directives)


@pytest.fixture
def node(start):
    return start()


def get(node, path, headers=None, host="127.0.0.1"):
    with closing(HTTPConnection(host, node.directives["metrics_port"], timeout=PATIENCE_S)) as connection:
        connection.request("GET", path, headers=headers or {})
        response = connection.getresponse()
        return response.status, response.read().decode()


def scrape(node):
    """The samples by name and labels, without the prefix."""
    status, page = get(node, "/metrics")
    assert status == 200
    samples = [line.rsplit(" ", 1) for line in page.splitlines() if not line.startswith("#")]
    metrics = {series.removeprefix("lapse_"): float(value) for series, value in samples}
    assert len(metrics) == len(samples), "a series is there twice"
    return metrics


def readiness(node):
    """For reads and for writes."""
    answers = [get(node, path) for path in ("/ready", "/ready/writes")]
    assert all(status == (200 if text == "ready\n" else 503) for status, text in answers)
    return [text.strip() for _, text in answers]


def promtool(*arguments, **options):
    result = run(find_unpacked("promtool"), *arguments, **options)
    assert result.returncode == 0, result.stdout + result.stderr


def dial(node):
    return socket.create_connection(("127.0.0.1", node.directives["metrics_port"]), PATIENCE_S)


def exchange(node, request):
    """All that comes back before the node hangs up."""
    answer = b""
    with dial(node) as connection, suppress(ConnectionError):
        connection.sendall(request)
        while data := connection.recv(1 << 16):
            answer += data
    return answer


class TestPage:
    def test_it_gives_the_figures_of_info_in_base_units(self, node):
        node.pipeline([("SET", "a", 1, "EX", 600), ("SET", "b", 1), ("GET", "a"), ("INCR",), ("SELECT", 3)])
        node.call("SET", "c", 1)
        metrics, info = scrape(node), node.info("all")
        assert metrics["memory_used_bytes"] == info["used_memory"]
        assert metrics["keyspace_hits_total"] == metrics['errors_total{code="ERR"}'] == 1
        assert [metrics[f'keys{{db="{db}"}}'] for db in (0, 3)] == [2, 1]
        assert info["db0"]["avg_ttl"] / 1000 <= metrics['average_ttl_seconds{db="0"}'] <= 600
        assert metrics['command_calls_total{command="set"}'] == 3
        spent_us = metrics['command_duration_seconds_total{command="set"}'] * 1e6
        assert spent_us == pytest.approx(info["cmdstat_set"]["usec"], abs=1)
        assert [metrics[f'confirmation{{state="{state}"}}'] for state in ("off", "on")] == [1, 0]
        assert "last_snapshot_duration_seconds" not in metrics

    def test_each_lag_is_in_the_buckets_from_its_own_upwards(self, start):
        node = start(active_expire_strategy="off")
        node.call("SET", "k", "v", "PX", 1)
        outlive(BRIEF_MS)
        node.call("GET", "k")
        lag_s, metrics = node.info()["expiry_lag_max_ms"] / 1000, scrape(node)
        bounds = re.findall(r'expiry_lag_seconds_bucket{le="(.*?)"}', " ".join(metrics))
        counts = [metrics[f'expiry_lag_seconds_bucket{{le="{bound}"}}'] for bound in bounds]
        assert counts == [lag_s <= float(bound) for bound in bounds]
        assert (counts[0], bounds[-1]) == (0, "+Inf")
        assert (metrics["expiry_lag_seconds_sum"], metrics["expiry_lag_seconds_count"]) == (lag_s, 1)

    def test_a_peer_cannot_forge_a_label(self, node, start_node):
        start_node(replicaof=("127.0.0.1", node.port), replica_announce_ip='a"}\\', replica_announce_port=1)
        await_state(node, "connected_slaves", 1)
        assert r'replica_online{replica="a\"}\\:1"}' in scrape(node)
        promtool("check", "metrics", input=get(node, "/metrics")[1])

    def test_promtool_accepts_both_roles_and_they_serve_all_that_rules_and_docs_name(self, start, start_node):
        primary = start()
        twin = {"replicaof": ("127.0.0.1", primary.port), "replica_announce_port": 1}
        replica, _ = start(**twin), start_node(**twin)
        await_state(primary, "connected_slaves", 2)
        wait_for(lambda: readiness(replica)[0] == "ready")
        primary.pipeline([("SET", "k", 1), ("CLIENT", "ID"), ("NONSENSE",), ("SAVE",)])
        assert 'replica_online{replica="127.0.0.1:1"}' in scrape(primary)
        served = set()
        for each in (primary, replica):
            page = get(each, "/metrics")[1]
            promtool("check", "metrics", input=page)
            served |= set(re.findall(r"(?m)^(?:# TYPE )?(lapse_\w+)", page))
        for file in (RULES, ROOT / "docs/monitoring.md"):
            assert set(re.findall(r"\blapse_\w+", file.read_text())) - served == set(), file


@pytest.mark.slow
class TestRules:
    def test_they_are_valid_and_fire_when_they_should(self):
        promtool("check", "rules", RULES)
        promtool("test", "rules", RULE_TESTS)

    def test_each_is_tested_and_documented(self):
        names = set(re.findall(r"alert: (\w+)", RULES.read_text()))
        assert names == set(re.findall(r"alertname: (\w+)", RULE_TESTS.read_text()))
        assert names == set(re.findall(r"`(Lapse\w+)`", (ROOT / "docs/monitoring.md").read_text()))


class TestReadiness:
    def test_a_node_that_loads_answers_and_is_not_ready(self, start):
        node = start(faulty=True)
        fill(node, 20)
        node.stop()
        with node.disk.fault("holds_reads"):
            node.launch()
            node.disk.wait_for("held_calls")
            assert readiness(node) == ["loading"] * 2
            assert scrape(node)["loading"] == 1
        wait_for(lambda: readiness(node) == ["ready"] * 2)

    def test_a_replica_is_ready_once_it_has_caught_up_and_while_it_serves(
        self, start, start_node, start_relay
    ):
        primary = start_node()
        link = start_relay(primary.port)
        link.stall()
        replica = start(replicaof=("127.0.0.1", link.port))
        assert readiness(replica)[0] == "not yet caught up"
        assert "replication_lag_seconds" not in scrape(replica)
        link.resume()
        wait_for(lambda: readiness(replica) == ["ready", "a replica"])
        primary.kill()
        await_state(replica, "master_link_status", "down")
        assert readiness(replica)[0] == "ready"
        for setting in (
            ("replica-max-staleness-ms", 1),
            ("replica-max-staleness-ms", 0, "replica-serve-stale-data", "no"),
        ):
            replica.call("CONFIG", "SET", *setting)
            wait_for(lambda: readiness(replica)[0] == "too stale")

    def test_a_primary_that_nobody_confirms_is_ready_only_for_reads(self, start, start_node):
        primary = start()
        replicas = [start_node(replicaof=("127.0.0.1", primary.port)) for _ in range(2)]
        await_members(primary, *replicas)
        for replica in replicas:
            replica.kill()
        primary.call("CONFIG", "SET", "replica-ack-timeout", 100)
        primary.connect().send("SET", "k", "v")
        wait_for(lambda: readiness(primary) == ["ready", "too few replicas confirm"])
        metrics = scrape(primary)
        assert metrics['confirmation{state="failing"}'] == 1
        assert [metrics[name] for name in ("members", "needed_members", "present_members")] == [2, 1, 0]

    def test_a_primary_with_a_full_disk_is_ready_only_for_reads(self, start):
        node = start(faulty=True)
        node.call("SET", "old", "x")  # Or the disk may fill before the first file is made.
        with node.disk.fault("is_full"):
            node.connect().send("SET", "k", "v")
            wait_for(lambda: readiness(node) == ["ready", "the disk is failing"])
            assert scrape(node)["log_failing"] == 1
        wait_for(lambda: readiness(node) == ["ready"] * 2)


class TestAccess:
    def test_the_port_is_off_by_default_and_binds_as_the_node_does(self, start_node, node):
        assert start_node().call("CONFIG", "GET", "metrics-port")[1] == b"0"
        with pytest.raises(ConnectionRefusedError):
            get(node, "/ready", host="127.0.0.2")

    def test_a_port_that_is_taken_stops_the_start(self, node, free_port, tmp_path):
        for port, complaint in ((node.port, "clients have port"), (free_port(), "already in use")):
            result = run(LAPSE_SERVER, "--port", port, "--metrics-port", node.port, "--dir", tmp_path)
            assert result.returncode == 1
            assert complaint in result.stdout + result.stderr

    def test_metrics_take_the_right_to_info_and_readiness_takes_none(self, start):
        def status(credentials):
            header = f"Basic {base64.b64encode(credentials.encode()).decode()}"
            return get(node, "/metrics", {"Authorization": header})[0]

        node = start(requirepass="se:same")
        node.call("ACL", "SETUSER", "watcher", "on", ">a", ">ab", ">abc", "+info")
        node.call("ACL", "SETUSER", "app", "on", ">a", "+@all", "-@dangerous")
        admitted = ("default:se:same", ":se:same", "watcher:a", "watcher:ab", "watcher:abc")
        assert {status(each) for each in admitted} == {200}
        refused = ("default:", "watcher:a\0", "watcher\0:a", "app:a", "nobody:a", "se:same", "watcher", "")
        assert {status(each) for each in refused} == {401}
        assert node.info()["acl_access_denied_auth"] == len(refused)
        for header in ("Basic ====", "Basic =", "Basic !", "Basic", "Bearer x"):
            assert get(node, "/metrics", {"Authorization": header})[0] == 401
        assert (get(node, "/metrics")[0], get(node, "/ready")[0]) == (401, 200)


def test_protected_mode_denies_other_machines(request, start):
    if not network.is_isolated(request):
        return
    network.make_bridge()
    node = start(bind="*")
    assert [get(node, path, host="10.0.0.1")[0] for path in ("/metrics", "/ready")] == [403, 403]
    assert get(node, "/metrics")[0] == 200
    node.call("CONFIG", "SET", "protected-mode", "no")
    assert get(node, "/metrics", host="10.0.0.1")[0] == 200


class TestLimits:
    def test_a_connection_gets_one_answer_and_what_is_no_page_gets_an_error(self, node):
        for request, status in (
            (b"GET /ready?a=b HTTP/1.1\r\n\r\n" * 2, 200),
            (b"GET /<b> HTTP/1.1\r\n\r\n", 404),
            (b"POST /metrics HTTP/1.1\r\n\r\n", 501),
            (b"POST /metrics HTTP/1.1\r\nContent-Length: 9999999\r\n\r\n", 413),
            (b"GET /metrics HTTP/1.1\r\nA: " + b"a" * 8200, 400),
            (b"PING\r\n", 400),
        ):
            assert re.findall(rb"HTTP/1.1 (\d+)", exchange(node, request)) == [b"%d" % status]
        assert re.fullmatch(rb"(?s)HTTP/1.1 200.*\r\n\r\n", exchange(node, b"HEAD /ready HTTP/1.1\r\n\r\n"))

    def test_input_without_end_is_cut_off(self, node):
        with dial(node) as connection:
            connection.sendall(b"POST /metrics HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n")
            with pytest.raises(ConnectionError):
                connection.sendall(b"0" * (64 << 20))

    def test_idle_connections_give_way_and_delay_no_stop(self, node):
        with ExitStack() as stack:
            idle = [stack.enter_context(dial(node)) for _ in range(40)]
            assert readiness(node) == ["ready"] * 2
            wait_for(lambda: len(select.select(idle, [], [], 0)[0]) >= 40 - 16)
            node.stop()

    @pytest.mark.slow
    def test_a_request_that_trickles_is_cut_off(self, node):
        with dial(node) as connection:

            def is_closed():
                return select.select([connection], [], [], 0.5)[0] or not connection.send(b"a")

            with suppress(ConnectionError):
                wait_for(is_closed, "the node to hang up")
