"""Debian's prometheus-redis-exporter."""

from contextlib import closing
from http.client import HTTPConnection

import pytest

from harness import PATIENCE_S, wait_for
from harness.ports import is_listening
from harness.programs import find_unpacked


@pytest.fixture
def scrape(start_program, free_port):
    """Gives a node's metrics by name and labels. The exporter must have nothing to complain of."""
    program = find_unpacked("prometheus-redis-exporter")

    def scrape(node, *options):
        port = free_port()
        addresses = f"-redis.addr={node.host}:{node.port}", f"-web.listen-address=127.0.0.1:{port}"
        output = start_program(program, *addresses, *options)
        wait_for(lambda: is_listening(port, "127.0.0.1"), "the exporter to listen")
        with closing(HTTPConnection("127.0.0.1", port, timeout=PATIENCE_S)) as connection:
            connection.request("GET", "/metrics")
            lines = connection.getresponse().read().decode().splitlines()
        assert [line for line in output().splitlines() if "level=info" not in line] == []
        samples = (line.rsplit(" ", 1) for line in lines if line.startswith("redis_"))
        metrics = {name.removeprefix("redis_"): float(value) for name, value in samples}
        assert (metrics["up"], metrics['exporter_last_scrape_error{err=""}']) == (1, 0)
        return metrics

    return scrape


def test_both_roles_export_their_keys_and_their_link(pair, scrape):
    pair.primary.pipeline([("SET", "a", 1), ("SET", "b", 2, "EX", 600), ("GET", "a")])
    primary, replica = scrape(pair.primary), scrape(pair.replica)
    for metrics in (primary, replica):
        assert (metrics['db_keys{db="db0"}'], metrics['db_keys_expiring{db="db0"}']) == (2, 1)
        assert metrics["memory_used_bytes"] > 0
        assert metrics["config_maxclients"] > 0
        assert metrics["slowlog_length"] >= 0
    assert primary['commands_total{cmd="set"}'] == 2
    assert primary["keyspace_hits_total"] == 1
    assert primary["connected_slaves"] == 1
    assert replica[f'master_link_up{{master_host="127.0.0.1",master_port="{pair.link.port}"}}'] == 1


def test_chosen_keys_streams_and_clients_are_exported(pair, scrape):
    pair.primary.pipeline(
        [
            ("SET", "app:visits", 42),
            ("RPUSH", "app:queue", "a", "b"),
            ("XADD", "events", "*", "n", 1),
            ("XGROUP", "CREATE", "events", "workers", 0),
            ("XREADGROUP", "GROUP", "workers", "ann", "STREAMS", "events", ">"),
        ]
    )
    options = "-check-keys=app:*", "-check-streams=events", "-check-key-groups=^(app):", "-export-client-list"
    metrics = scrape(pair.replica, *options)
    assert metrics['key_value{db="db0",key="app:visits"}'] == 42
    assert metrics['key_size{db="db0",key="app:queue"}'] == 2
    assert metrics['key_group_count{db="db0",key_group="app"}'] == 2
    assert metrics['stream_group_messages_pending{db="db0",group="workers",stream="events"}'] == 1
    assert any(name.startswith("connected_clients_details{") for name in metrics)
