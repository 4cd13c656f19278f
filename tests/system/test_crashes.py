"""kill -9 at random points under load. LAPSE_CRASH_ROUNDS and LAPSE_CRASH_SEED give a longer or other run."""

import os
import random
import threading
import time
from contextlib import suppress

import pytest

from harness import Connection, encode, sync, wait_for
from harness.data import contents, fill, wipe

ROUNDS = int(os.environ.get("LAPSE_CRASH_ROUNDS", 6))
SEED = int(os.environ.get("LAPSE_CRASH_SEED", 1))
FAR_MS = 4_000_000_000_000


class Writer:
    """Writes its own keys without pause, and knows each state that they may be found in."""

    def __init__(self, name, seed):
        self._prefix = f"{name}:".encode()
        self._random = random.Random(seed)
        self._state = {}
        self._in_flight = []  # The states after each write that is not yet acknowledged.
        self._surprise = None
        self.acknowledged = 0

    def start(self, port):
        self._thread = threading.Thread(target=self._run, args=(Connection(port),))
        self._thread.start()

    def join(self):
        self._thread.join()
        assert self._surprise is None

    def check(self, found):
        own = {key: entry for key, entry in found.items() if key.startswith(self._prefix)}
        if own not in self._in_flight:
            assert own == self._state
        self._state, self._in_flight = own, []

    def _run(self, connection):
        with connection, suppress(OSError):
            while self._surprise is None:
                self._write_batch(connection)

    def _write_batch(self, connection):
        state, writes = self._state, []
        for _ in range(self._random.randint(1, 12)):
            state = dict(state)
            writes.append(self._draw_write(state))
            self._in_flight.append(state)
        connection.send_bytes(b"".join(encode(*words) for write in writes for words in write))
        for write in writes:
            replies = [connection.read() for _ in write]
            if not isinstance(replies[-1], str | int | list):
                self._surprise = replies
            self._state = self._in_flight.pop(0)
            self.acknowledged += 1

    def _draw_write(self, state):
        """One command, or a transaction, which must be found whole or not at all."""
        if self._random.random() < 0.8:
            return [self._draw_command(state)]
        return [("MULTI",), *(self._draw_command(state) for _ in range(3)), ("EXEC",)]

    def _draw_command(self, state):
        draw = self._random
        key = self._prefix + b"%d" % draw.randrange(30)
        text = draw.randbytes(draw.choices([8, 300, 70_000], [60, 39, 1])[0])
        deadline = FAR_MS + draw.randrange(10**9)
        value, old_deadline = state.get(key, (b"", -1))
        match draw.choice(["SET", "SET", "APPEND", "PEXPIREAT", "DEL"]):
            case "SET":
                state[key] = (text, deadline)
                return ("SET", key, text, "PXAT", deadline)
            case "APPEND":
                state[key] = (value + text, old_deadline)
                return ("APPEND", key, text)
            case "PEXPIREAT" if key in state:
                state[key] = (value, deadline)
                return ("PEXPIREAT", key, deadline)
        state.pop(key, None)
        return ("DEL", key)


def count_acknowledged(writers):
    return sum(writer.acknowledged for writer in writers)


def disturb(draw, primary, replica):
    """Starts what a crash may then fall into."""
    match draw.choice(["nothing", "snapshot", "full sync", "resume"]):
        case "snapshot":
            for node in (primary, replica):
                node.call("BGREWRITEAOF")
        case "full sync":
            replica.kill()
            wipe(replica.folder)
            replica.start()
        case "resume":
            replica.crash_and_start()


@pytest.mark.parametrize("policy", ["everysec", "always"])
def test_no_crash_loses_an_acknowledged_write(start_node, policy):
    draw = random.Random(f"{SEED} {policy}")
    settings = {"appendfsync": policy, "auto_aof_rewrite_min_size": "300kb", "repl_backlog_size": "256kb"}
    primary = start_node(**settings)
    fill(primary, 500, "ballast", 2000)
    ballast = contents(primary)
    replica = start_node(replicaof=("127.0.0.1", primary.port), **settings)
    writers = [Writer(f"writer{i}", draw.random()) for i in range(3)]
    for _ in range(ROUNDS // 2):
        before = count_acknowledged(writers)
        for writer in writers:
            writer.start(primary.port)
        try:
            wait_for(lambda before=before: count_acknowledged(writers) > before, "a write")
            time.sleep(draw.uniform(0, 0.05))
            disturb(draw, primary, replica)
            for node in draw.choice([[primary], [replica, primary], [primary, replica]]):
                time.sleep(draw.expovariate(1 / 0.015))
                node.kill()
        finally:
            if primary.process:
                primary.kill()
            for writer in writers:
                writer.join()
        primary.start()
        if not replica.process:
            replica.start()
        found = contents(primary)
        assert found.items() >= ballast.items()
        for writer in writers:
            writer.check(found)
        sync(primary, replica)
        assert contents(replica) == found
