"""Whether a key costs the same among 20 million as among 2 million: tests/bench/run scale [FEW MANY]

It needs two idle cores, 5 GB of memory and 4 GB of disk, and fails if a target is missed.
"""

import re
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from servers import SET, kinds_of, poll

MAX_RATIO = 1.5
MAX_STALL_MS = 10
SMALL_ROUNDS = 3


def peak_bytes(server):
    return int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())[1]) * 1024


@contextmanager
def phase(costs, name, keys, server):
    """Notes the time that a with block takes, and the most that the server holds meanwhile."""
    Path(f"/proc/{server.process.pid}/clear_refs").write_text("5")  # Forgets the peak so far.
    start = time.perf_counter()
    yield
    costs[f"{name}: time per key (ns)"] = (time.perf_counter() - start) * 1e9 / keys
    costs[f"{name}: peak memory per key (bytes)"] = peak_bytes(server) / keys


def ping_while(server, condition):
    """Returns the slowest, in milliseconds."""
    slowest_s = 0
    while condition():
        start = time.perf_counter()
        server.call("PING")
        slowest_s = max(slowest_s, time.perf_counter() - start)
        time.sleep(0.001)
    return slowest_s * 1000


def measure_on_disk(kind, keys, costs):
    on_disk = {"appendonly": "yes", "auto_aof_rewrite_percentage": 0}
    with kind.start(**on_disk) as primary:
        with phase(costs, "Load", keys, primary):
            primary.fill(SET, keys)
        with phase(costs, "Snapshot", keys, primary):
            primary.call("SAVE")
        with kind.start(cores="1", **on_disk) as replica:
            with phase(costs, "Full sync, at the replica", keys, replica):
                replica.follow(primary)
            assert replica.call("DBSIZE") == keys
        with phase(costs, "Restart", keys, primary):
            primary.close()
            primary.launch()
        assert primary.call("DBSIZE") == keys


def measure_in_memory(kind, keys, costs):
    """The keys fall due as they come, and stay until expiry is turned on. Returns the table's worst stall."""
    with kind.start(active_expire_strategy="off") as server:
        command = server.load_command(
            keys, "SET key:{key} {v32} PX 1", keys=keys, order="sequential", connections=4, pipeline=64
        )
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as load:
            stall_ms = ping_while(server, lambda: load.poll() is None)
        assert server.call("DBSIZE") == keys
        with phase(costs, "Mass expiry", keys, server):
            server.call("CONFIG", "SET", "active-expire-strategy", "deadline")
            poll(lambda: server.call("DBSIZE") == 0)
    return stall_ms


def measure(kind, keys):
    costs = {}
    stall_ms = measure_in_memory(kind, keys, costs)
    measure_on_disk(kind, keys, costs)
    return costs, stall_ms


def main(few=2_000_000, many=20_000_000):
    with kinds_of([]) as (kind,):
        rounds, stalls_ms = zip(*(measure(kind, few) for _ in range(SMALL_ROUNDS)), strict=True)
        large, stall_ms = measure(kind, many)
    print(f"| | {few:,} keys | {many:,} keys | Ratio |\n|---|---|---|---|")
    ratios = []
    for label, cost in large.items():
        small = statistics.median(costs[label] for costs in rounds)
        ratios.append(cost / small)
        print(f"| {label} | {small:.0f} | {cost:.0f} | {ratios[-1]:.2f} |")
    print(f"| Slowest PING while the table grows (ms) | {max(stalls_ms):.1f} | {stall_ms:.1f} | |")
    if max(ratios) > MAX_RATIO or max(*stalls_ms, stall_ms) >= MAX_STALL_MS:
        sys.exit(f"missed: a ratio may be at most {MAX_RATIO}, and a stall must be under {MAX_STALL_MS} ms")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
