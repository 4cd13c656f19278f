"""The faults. Each does its harm, undoes it, and returns. The group may then still be healing."""

import time

from deployment import GROUP, SETTLING_S, ask
from harness import wait_for


def kill(_, node, duration_s):
    node.kill()
    time.sleep(duration_s)
    node.start()


def restart(_, node, duration_s):
    node.stop()
    time.sleep(duration_s)
    node.start()


def freeze(_, node, duration_s):
    with node.frozen():
        time.sleep(duration_s)


def stall_links(deployment, node, duration_s):
    deployment.doors[node].stall()
    time.sleep(duration_s)
    deployment.doors[node].resume()


def cut_links(deployment, node, duration_s):
    """What was sent in the last moments is lost."""
    if node is not deployment.primary:
        ask(node, "CLIENT", "KILL", "TYPE", "master")
    deployment.doors[node].stall()
    time.sleep(duration_s)
    deployment.doors[node].cut()
    deployment.doors[node].resume()


def clock_ahead(_, node, duration_s):
    node.skew_clock(int(duration_s * 600_000))


def clock_behind(_, node, duration_s):
    node.skew_clock(int(duration_s * -2000))


def rewrite_log(_, node, __):
    ask(node, "BGREWRITEAOF")


def planned_failover(deployment, *_):
    """Sentinel would take over 20 s to accept one that it did not make, so it is told."""
    assert ask(deployment.primary, "FAILOVER") == "OK"
    primary = wait_for(deployment.find_primary, "FAILOVER to end", SETTLING_S, pause_s=0.2)
    deployment.point_sentinels_at(primary)


def sentinel_failover(deployment, *_):
    def is_begun():
        return ask(deployment.sentinels[0], "SENTINEL", "FAILOVER", GROUP) == "OK"

    wait_for(is_begun, "Sentinel to find a replica to promote", SETTLING_S, pause_s=0.2)


ENDING_A_PROCESS = (kill, restart)
OF_THE_PRIMARY = (planned_failover, sentinel_failover)
FAULTS = (
    *ENDING_A_PROCESS,
    *OF_THE_PRIMARY,
    freeze,
    stall_links,
    cut_links,
    clock_ahead,
    clock_behind,
    rewrite_log,
)


def draw(deployment, random):
    """Yields (fault, node, duration_s) without end, in rounds that have each fault once.

    The first node is never ended, or no leak could grow for long.
    """
    while True:
        for fault in random.sample(FAULTS, len(FAULTS)):
            # Either side of the second after which replicas are given up and Sentinels act.
            duration_s = random.uniform(0.1, 4)
            aims_at_primary = random.random() < 0.6 or fault in OF_THE_PRIMARY
            replicas = deployment.replicas[:: random.choice((1, -1))]
            targets = [deployment.primary, *replicas] if aims_at_primary else replicas
            spared = deployment.nodes[0] if fault in ENDING_A_PROCESS else None
            yield fault, next(node for node in targets if node is not spared), duration_s
