"""A primary and its members."""

import re
import select
from dataclasses import dataclass

from harness.node import Node, sync
from harness.relay import Relay
from harness.waiting import wait_for

# A replica-ack-timeout that no test reaches, however slowly it runs.
NEVER_MS = 600_000
# Unless a test gives its own. A replica on a busy machine can be silent for lapse's default of a second.
ACK_TIMEOUT_MS = 10_000


def state(node, field):
    return node.info("replication").get(field)


def await_state(node, field, value):
    wait_for(lambda: state(node, field) == value, f"{field}:{value} on port {node.port}")


def await_acknowledgements(primary, *replicas):
    """Beyond sync(): the replicas have the log on disk, and the primary has heard so."""
    goal = state(primary, "master_repl_offset")

    def count():
        links = (
            link for name, link in primary.info("replication").items() if re.fullmatch(r"slave\d+", name)
        )
        return sum(link["state"] == "online" and link["offset"] >= goal for link in links)

    sync(primary, *replicas)
    wait_for(lambda: count() >= len(replicas), "the replicas to acknowledge")


def await_members(primary, *replicas):
    """Returns once the group is at rest: nothing more is logged or sent until a client writes."""
    await_state(primary, "members", len(replicas))
    await_acknowledgements(primary, *replicas)


def await_following(primary, *replicas):
    await_state(primary, "takeover_in_progress", 0)
    sync(primary, *replicas)


def take_over(node):
    assert node.call("REPLICAOF", "NO", "ONE") == "OK"
    await_state(node, "takeover_in_progress", 0)


def begin(node, *words):
    """Sends a command on a new connection, and returns that once the node has read the command."""
    connection = node.connect()
    identity = connection.call("CLIENT", "ID")
    connection.send(*words)
    wait_for(lambda: f"cmd={words[0].lower()} " in node.call("CLIENT", "LIST", "ID", identity).decode())
    return connection


def is_silent(connection):
    """Whether nothing comes for a while. All that has come before must have been read."""
    return not select.select([connection.socket], [], [], 0.05)[0]


@dataclass
class Group:
    """Each replica reaches the first primary through its own relay. All other calls are direct."""

    primary: Node
    replicas: list[Node]
    links: list[Relay]

    def stall(self):
        for link in self.links:
            link.stall()

    def resume(self):
        for link in self.links:
            link.resume()
