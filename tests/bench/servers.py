"""Starts lapse or a peer on given cores, loads it, and reads what that costs it."""

import ctypes
import json
import os
import subprocess
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness import LAPSE_SERVER, Authority, Connection, Error
from harness.node import flags
from harness.ports import Ports
from harness.programs import BUILD

KEYS = 2_000_000
SET = "SET key:{key} {v32} EX {3000..9000}"


@dataclass(frozen=True)
class Kind:
    name: str
    program: Path
    certificates: Authority

    @property
    def is_lapse(self):
        return self.name == "lapse"

    @contextmanager
    def start(self, cores="0", **directives):
        """In memory and with asynchronous replication, unless the directives say otherwise."""
        with ExitStack() as stack:
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="lapse-bench-"))
            ports = stack.enter_context(closing(Ports()))
            defaults = {"bind": "127.0.0.1", "port": ports.reserve(), "dir": folder, "appendonly": "no"}
            defaults |= self.certificates.node.directives() | {"tls_port": ports.reserve()}
            if self.is_lapse:
                defaults |= {"replica_acks": 0}
            else:
                defaults |= {"save": "", "repl_diskless_sync_delay": 0, "tls_replication": "yes"}
                defaults |= {"client_output_buffer_limit": "replica 0 0 0"}
            yield stack.enter_context(closing(Server(self, cores, defaults | directives)))


@contextmanager
def kinds_of(peers):
    """lapse, and then the peers' programs. This process, and so the load, moves to the second core."""
    os.sched_setaffinity(0, {1})
    with tempfile.TemporaryDirectory() as folder:
        certificates = Authority(Path(folder, "certificates"))
        names = ["lapse", *(peer.name.removesuffix("-server") for peer in peers)]
        yield [Kind(*each, certificates) for each in zip(names, [LAPSE_SERVER, *peers], strict=True)]


def poll(condition, timeout_s=120):
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout_s} s for {condition}")
        time.sleep(0.005)
    return value


class Server:
    def __init__(self, kind, cores, directives):
        self.command = [str(word) for word in ("taskset", "-c", cores, kind.program, *flags(directives))]
        self.port = directives["port"]
        self.tls_port = directives["tls_port"]
        self.launch()

    def launch(self):
        self.process = subprocess.Popen(self.command, stdout=subprocess.DEVNULL)
        self.connection = poll(self._connect_once_loaded)

    def _connect_once_loaded(self):
        assert self.process.poll() is None, f"{self.command} exited"
        try:
            connection = Connection(self.port)
            return None if isinstance(connection.call("DBSIZE"), Error) else connection
        except OSError:
            return None

    def close(self):
        self.process.kill()
        self.process.wait()

    def call(self, *words):
        reply = self.connection.call(*words)
        assert not isinstance(reply, Error), reply
        return reply

    def info(self, section):
        lines = self.call("INFO", section).decode().splitlines()
        return dict(line.split(":", 1) for line in lines if ":" in line)

    def follow(self, primary):
        self.call("REPLICAOF", "127.0.0.1", primary.tls_port)
        self.catch_up_with(primary)

    def catch_up_with(self, primary):
        goal = int(primary.info("replication")["master_repl_offset"])

        def has_caught_up():
            state = self.info("replication")
            return state["master_link_status"] == "up" and int(state["slave_repl_offset"]) >= goal

        poll(has_caught_up)

    def load_command(
        self,
        operations,
        *commands,
        keys=KEYS,
        pipeline=32,
        connections=50,
        order="random",
        tls=False,
        resp3=False,
        limit_ms=None,
    ):
        words = [BUILD / "bench-load", "-p", self.tls_port if tls else self.port, "-s", self.process.pid]
        words += ["-c", connections, "-P", pipeline, "-n", operations, "-k", keys, "-o", order]
        words += ["-t"] * tls + ["-3"] * resp3 + (["-m", limit_ms] if limit_ms else [])
        return [str(word) for word in (*words, *commands)]

    def load(self, *arguments, **options):
        return json.loads(subprocess.check_output(self.load_command(*arguments, **options)))

    def fill(self, command=SET, keys=KEYS):
        self.load(keys, command, keys=keys, order="sequential")

    def cpu_seconds(self):
        """Of all its threads, and of the children that it has waited for."""
        clock = ctypes.c_int()
        ctypes.CDLL(None).clock_getcpuclockid(self.process.pid, ctypes.byref(clock))
        ticks = Path(f"/proc/{self.process.pid}/stat").read_text().rsplit(")", 1)[1].split()[13:15]
        return time.clock_gettime(clock.value) + sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")

    def memory_bytes(self):
        """Resident anonymous memory, that of its forks too, with shared pages counted once."""
        own = Path(f"/proc/{self.process.pid}")
        children = [pid for file in own.glob("task/*/children") for pid in file.read_text().split()]
        total = 0
        for process in (own, *(Path("/proc", pid) for pid in children)):
            try:
                lines = (process / "smaps_rollup").read_text().splitlines()
            except OSError:
                continue
            total += sum(int(line.split()[1]) * 1024 for line in lines if line.startswith("Pss_Anon"))
        return total
