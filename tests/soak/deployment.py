"""Three nodes and three Sentinels on loopback."""

import shutil
from contextlib import closing
from http.client import HTTPConnection, HTTPException

from harness import LAPSE_SERVER, PATIENCE_S, Authority, Connection, Node, Relay, preload, wait_for
from harness.ports import Ports
from harness.programs import ROOT
from harness.skew import SkewedClock

HOST = "127.0.0.1"
GROUP = "soak"
SENTINEL_SETTINGS = {"down-after-milliseconds": 1000, "failover-timeout": 3000}
# A Sentinel that was starved of CPU does nothing for 30 s.
SETTLING_S = 90

# Small, so that memory and disk are as large as they will get within seconds.
NODE_SETTINGS = {
    "io_threads": 2,
    "notify_keyspace_events": "Ex",
    "repl_backlog_size": "2mb",
    "auto_aof_rewrite_min_size": "2mb",
}


def ask(server, *words):
    """On a connection of its own, since Sentinel closes those that it finds."""
    with Connection(server.port) as connection:
        return connection.call(*words)


def metrics(node):
    with closing(HTTPConnection(HOST, node.directives["metrics_port"], timeout=PATIENCE_S)) as connection:
        connection.request("GET", "/metrics")
        lines = connection.getresponse().read().decode().splitlines()
    samples = (line.removeprefix("lapse_").rsplit(" ", 1) for line in lines if not line.startswith("#"))
    return {series: float(value) for series, value in samples}


class Deployment:
    """Nodes and Sentinels reach a node through its door, which is a Relay. Clients reach it directly."""

    def __init__(self, folder, stack):
        self._folder, self._stack = folder, stack
        self._ports = stack.enter_context(closing(Ports()))
        self._certificates = Authority(folder / "certificates")
        self._skew = preload.build_library(ROOT / "deploy/stack/skew.c", folder)
        self.doors = {}
        self.nodes = [self._start_node(f"node{number}") for number in (1, 2, 3)]
        self.primary = self.nodes[0]
        for node in self.replicas:
            assert ask(node, "REPLICAOF", HOST, self.doors[self.primary].port) == "OK"
        self.sentinels = []
        self.settle()
        self.sentinels = [self._start_sentinel(f"sentinel{number}") for number in (1, 2, 3)]
        self.point_sentinels_at(self.primary)
        self.settle()

    @property
    def replicas(self):
        return [node for node in self.nodes if node is not self.primary]

    def point_sentinels_at(self, primary):
        settings = [word for setting in SENTINEL_SETTINGS.items() for word in setting]
        for sentinel in self.sentinels:
            ask(sentinel, "SENTINEL", "REMOVE", GROUP)
        for sentinel in self.sentinels:
            assert ask(sentinel, "SENTINEL", "MONITOR", GROUP, HOST, self.doors[primary].port, 2) == "OK"
            assert ask(sentinel, "SENTINEL", "SET", GROUP, *settings) == "OK"

    def settle(self):
        """Waits until the group is whole, and every Sentinel knows that. Faults must come singly."""
        self.primary = wait_for(self._find_agreed_primary, "the group to heal", SETTLING_S, pause_s=0.2)

    def find_primary(self):
        """The primary, if both the others follow it and confirm."""
        for node in self.nodes:
            assert node.process.poll() is None, f"{node.folder.name} has died: see {node.log_file}"
        try:
            states = {node: metrics(node) for node in self.nodes}
        except (OSError, HTTPException):
            return None
        primaries = [node for node, state in states.items() if state["primary"]]
        if len(primaries) != 1:
            return None
        lead = states.pop(primaries[0])
        is_whole = lead["present_members"] == 2 and lead['confirmation{state="on"}']
        is_steady = not lead["takeover_in_progress"] and lead['planned_failover{state="no-failover"}']
        follow = all(
            state.get("chain_depth") == 1 and state.get("replication_lag_seconds", 1) < 1
            for state in states.values()
        )
        return primaries[0] if is_whole and is_steady and follow else None

    def _find_agreed_primary(self):
        primary = self.find_primary()
        return primary if primary and all(self._agrees(each, primary) for each in self.sentinels) else None

    def _agrees(self, sentinel, primary):
        words = [word.decode() for word in ask(sentinel, "SENTINEL", "MASTER", GROUP)]
        view = dict(zip(words[::2], words[1::2], strict=True))
        seen = [view[name] for name in ("port", "flags", "num-slaves", "num-other-sentinels")]
        return seen == [str(self.doors[primary].port), "master", "2", "2"]

    def _start(self, name, command, directives, clock=None):
        (self._folder / name).mkdir()
        server = Node(command, directives | {"dir": self._folder / name}, self._folder / name, clock)
        self._stack.callback(lambda: server.process and server.process.kill())
        server.start()
        return server

    def _start_node(self, name):
        port = self._ports.reserve()
        door = self._stack.enter_context(closing(Relay(port)))
        directives = NODE_SETTINGS | self._certificates.node.directives()
        directives |= {"port": port, "metrics_port": self._ports.reserve()}
        directives |= {"replica_announce_ip": HOST, "replica_announce_port": door.port}
        clock = SkewedClock(self._skew, self._folder / f"{name}.skew", 0)
        node = self._start(name, [LAPSE_SERVER], directives, clock)
        self.doors[node] = door
        return node

    def _start_sentinel(self, name):
        # The server in redis-tools acts by the name that it is called by.
        program, file = self._folder / f"redis-{name}", self._folder / f"{name}.conf"
        program.symlink_to(shutil.which("redis-check-rdb"))
        file.touch()
        return self._start(name, [program, file], {"port": self._ports.reserve(), "bind": HOST})
