"""Fixtures. Whatever a test starts is stopped after it, and must then exit cleanly.

Directives are keyword arguments: start_node(io_threads=1, replicaof=("localhost", 6379), bind=None).
"""

import itertools
import os
import shutil
from contextlib import ExitStack, closing

import pytest

pytest.register_assert_rewrite("harness")

from harness import LAPSE_SERVER, Authority, Node, Pair, Relay, faults, preload, skew, wait_for  # noqa: E402
from harness.group import ACK_TIMEOUT_MS, Group, await_members  # noqa: E402
from harness.ports import Ports  # noqa: E402
from harness.programs import ROOT  # noqa: E402


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    """The Authority whose node certificate every node has by default."""
    return Authority(tmp_path_factory.mktemp("certificates"))


@pytest.fixture(scope="session")
def skew_library(tmp_path_factory):
    return preload.build_library(ROOT / "deploy/stack/skew.c", tmp_path_factory.mktemp("skew"))


@pytest.fixture(scope="session")
def faults_library(tmp_path_factory):
    return preload.build_library(ROOT / "tests/system/harness/faults.c", tmp_path_factory.mktemp("faults"))


@pytest.fixture(scope="session")
def oracle_program(tmp_path_factory):
    """LAPSE_ORACLE, or the server in redis-tools, which acts by the name that it is called by."""
    program = shutil.which(os.environ.get("LAPSE_ORACLE", "redis-check-rdb"))
    assert program, "no Redis to compare with: install redis-tools, or set LAPSE_ORACLE to a redis-server"
    link = tmp_path_factory.mktemp("oracle") / "redis-server"
    link.symlink_to(os.path.abspath(program))
    return link


@pytest.fixture
def free_port():
    """free_port() reserves a port for this test; free_port(3) reserves the next two as well."""
    with closing(Ports()) as ports:
        yield ports.reserve


@pytest.fixture
def start_server(tmp_path, free_port):
    numbers = itertools.count(1)

    def finish(node):
        print(f"--- {node.log_file}\n{node.log()[-8000:]}")  # Shown if the test fails.
        if node.process:
            node.stop()

    def start(command, directives, **shims):
        folder = tmp_path / f"node{next(numbers)}"
        folder.mkdir()
        directives = {"port": free_port(), "dir": folder} | directives
        node = Node(command, directives, folder, **shims)
        running.callback(finish, node)
        node.start()
        return node

    with ExitStack() as running:
        yield start


@pytest.fixture
def start_node(request, tmp_path, start_server, certificates):
    """Starts a lapse Node. Positional arguments, such as a configuration file, precede the directives.

    identity=None gives it no certificate. With skew_ms, even 0, its wall clock is off and can be stepped.
    With faulty=True instead, node.disk is a FaultyDisk.
    """
    numbers = itertools.count(1)

    def start(*arguments, identity=certificates.node, skew_ms=None, faulty=False, **directives):
        clock = disk = None
        if skew_ms is not None:
            library = request.getfixturevalue("skew_library")
            clock = skew.SkewedClock(library, tmp_path / f"skew{next(numbers)}", skew_ms)
        elif faulty:
            library = request.getfixturevalue("faults_library")
            disk = faults.FaultyDisk(library, tmp_path / f"faults{next(numbers)}")
        defaults = {"io_threads": 3, "replica_ack_timeout": ACK_TIMEOUT_MS}
        defaults |= identity.directives() if identity else {}
        return start_server([LAPSE_SERVER, *arguments], defaults | directives, clock=clock, disk=disk)

    return start


@pytest.fixture
def start_oracle(start_server, oracle_program):
    return lambda **directives: start_server([oracle_program], {"bind": "127.0.0.1", "save": ""} | directives)


@pytest.fixture
def start_relay():
    with ExitStack() as running:
        yield lambda target_port: running.enter_context(closing(Relay(target_port)))


@pytest.fixture
def start_pair(start_node, start_relay):
    """Starts a Pair that is at rest. primary and replica are dicts of options for that node alone.

    Unless replica_acks is given, replies do not wait for the replica, so that a test can let it lag.
    """

    def start(primary=None, replica=None, **both):
        both = {"replica_acks": 0} | both
        primary_node = start_node(**both | (primary or {}))
        link = start_relay(primary_node.port)
        replica_node = start_node(replicaof=("127.0.0.1", link.port), **both | (replica or {}))
        await_members(primary_node, replica_node)
        return Pair(primary_node, replica_node, link)

    return start


@pytest.fixture
def start_group(start_node, start_relay):
    """Starts a Group whose replicas are all members. heir is a dict of options for the first replica."""

    def start(size=3, heir=None, **every):
        primary = start_node(**every)
        links = [start_relay(primary.port) for _ in range(size - 1)]
        options = [every | (heir or {})] + [every] * (size - 2)
        replicas = [
            start_node(replicaof=("127.0.0.1", link.port), **own)
            for link, own in zip(links, options, strict=True)
        ]
        await_members(primary, *replicas)
        return Group(primary, replicas, links)

    return start


@pytest.fixture
def start_sentinel(start_server, oracle_program, tmp_path):
    """Starts a real Sentinel that watches a primary as "group" and decides alone, once it knows the replicas.

    Further arguments are lines for its file. wrapper is a command that it is run by.
    """

    numbers = itertools.count(1)

    def start(primary, *lines, down_after_ms=1000, wrapper=(), host="127.0.0.1", **directives):
        file = tmp_path / f"sentinel{next(numbers)}.conf"
        lines = (
            f"sentinel monitor group {primary.host} {primary.port} 1",
            f"sentinel down-after-milliseconds group {down_after_ms}",
            "sentinel failover-timeout group 3000",
            *lines,
        )
        file.write_text("\n".join(lines))
        command = [*wrapper, oracle_program, file, "--sentinel"]
        sentinel = start_server(command, {"bind": host} | directives, host=host)
        count = primary.info("replication")["connected_slaves"]
        wait_for(lambda: sentinel.log().count("+slave slave") == count, "Sentinel to find the replicas")
        return sentinel

    return start


@pytest.fixture
def node(start_node):
    return start_node()


@pytest.fixture
def oracle(start_oracle):
    return start_oracle()


@pytest.fixture
def pair(start_pair):
    return start_pair()
