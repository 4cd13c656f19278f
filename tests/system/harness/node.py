"""Server processes: lapse, or the real Redis that it is compared with."""

import os
import re
import signal
import subprocess
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import redis

from harness.ports import is_listening
from harness.programs import assert_no_sanitizer_report
from harness.relay import Relay
from harness.resp import Connection
from harness.waiting import PATIENCE_S, wait_for


def flags(directives):
    """io_threads=3 is --io-threads 3, a tuple is several words, and None leaves the directive out."""
    words = []
    for name, value in directives.items():
        if value is not None:
            words += ["--" + name.replace("_", "-"), *(value if isinstance(value, tuple) else [value])]
    return words


class Node:
    """One server. It keeps its port, folder and log through restarts."""

    def __init__(self, command, directives, folder, clock=None, disk=None, host="127.0.0.1"):
        self.host = host
        self.command = command
        self.directives = directives
        self.port = directives["port"] or directives["tls_port"]
        self.folder = folder
        self.log_file = folder.with_suffix(".log")
        self.process = None
        self.disk = disk
        self._clock = clock
        self._log_start = 0
        self._shared = None
        self._opened = ExitStack()

    def start(self, **changed_directives):
        """Returns once the node has loaded its data."""
        self.launch(**changed_directives)
        wait_for(self._is_ready, f"the node on port {self.port} to be ready")

    def launch(self, **changed_directives):
        """Returns at once."""
        self.directives |= changed_directives
        shim = self._clock or self.disk
        with self.log_file.open("ab") as log:
            self._log_start = log.tell()
            self.process = subprocess.Popen(
                [str(word) for word in (*self.command, *flags(self.directives))],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self.folder,
                env=os.environ | (shim.environment if shim else {}),
            )

    def refusal(self):
        """Expects a start to fail, and returns what it logged."""
        self.launch()
        self.wait_for_exit(1)
        return self.log_of_this_run()

    def stop(self):
        """Sends SIGTERM, and expects a clean exit."""
        self.process.terminate()
        self.wait_for_exit()

    def kill(self):
        self.process.kill()
        self.wait_for_exit(-signal.SIGKILL)

    def restart(self, **changed_directives):
        self.stop()
        self.start(**changed_directives)

    def crash_and_start(self, **changed_directives):
        self.kill()
        self.start(**changed_directives)

    def wait_for_exit(self, expected_status=0):
        process, self.process = self.process, None
        try:
            status = process.wait(PATIENCE_S)
        finally:
            process.kill()
            self._shared = None
            self._opened.close()
        assert_no_sanitizer_report(self.log())
        assert status == expected_status, f"exit status {status}:\n{self.log()}"

    @contextmanager
    def frozen(self):
        """Suspends the process for the length of a with block."""
        self.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.process.pid, os.WSTOPPED)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def skew_clock(self, skew_ms):
        """Steps the wall clock to so far from the truth. The node must have been started with skew_ms."""
        self._clock.set(skew_ms)

    def gain_time(self, gain_ms):
        """Puts its clocks so far ahead, as if they had run fast. It must have been started with skew_ms."""
        self._clock.set(gain_ms, gain_ms)

    def connect(self, protocol=2, *, authenticate=True, port=None, **options):
        """A new Connection, which is closed when the node stops."""
        connection = self._opened.enter_context(
            Connection(port or self.port, **{"host": self.host} | options)
        )
        if authenticate and (password := self.directives.get("requirepass")):
            assert connection.call("AUTH", password) == "OK"
        if protocol != 2:
            assert connection.call("HELLO", protocol)[b"proto"] == protocol
        return connection

    def client(self, **options):
        """A new redis-py client, which is closed when the node stops. It never hides a fault by retrying."""
        defaults = {
            "host": self.host,
            "port": self.port,
            "password": self.directives.get("requirepass"),
            "socket_timeout": PATIENCE_S,
            "retry": redis.retry.Retry(redis.backoff.NoBackoff(), 0),
        }
        return self._opened.enter_context(redis.Redis(**defaults | options))

    def call(self, *words):
        """Runs a command on one lasting RESP2 connection, which pipeline() and info() use too."""
        return self.pipeline([words])[0]

    def pipeline(self, commands):
        self._shared = self._shared or self.connect()
        return self._shared.pipeline(commands)

    def reconnected(self):
        """For after a CLIENT KILL, such as Sentinel's: gives call() a new connection. Returns the node."""
        self._shared = None
        return self

    def info(self, *sections):
        """INFO as a dict. Numbers are converted, and a value like keys=1,expires=0 is a dict too."""
        lines = self.call("INFO", *sections).decode().splitlines()
        fields = (line.split(":", 1) for line in lines if line and not line.startswith("#"))
        return {name: _parse_info_value(value) for name, value in fields}

    def log(self):
        return self.log_file.read_text(errors="replace")

    def log_of_this_run(self):
        return self.log_file.read_bytes()[self._log_start :].decode(errors="replace")

    def wait_for_log(self, pattern):
        """Returns the first match of a regular expression."""
        return wait_for(lambda: re.search(pattern, self.log()), f"{pattern!r} in {self.log_file}")

    def _is_ready(self):
        assert self.process.poll() is None, f"the node did not start:\n{self.log()}"
        log = self.log_of_this_run().lower()
        # Only Sentinel is probed: a probe lingers as a client, and tests count those.
        is_sentinel_up = "sentinel id is" in log and is_listening(self.port, self.host)
        return is_sentinel_up or "ready to accept connections" in log


def _parse_info_value(text):
    if re.fullmatch(r"-?\d{1,20}", text):
        return int(text)
    if re.fullmatch(r"-?\d+\.\d+", text):
        return float(text)
    if re.fullmatch(r"[\w.]+=[^,]*(,[\w.]+=[^,]*)*", text):
        return {name: _parse_info_value(value) for name, value in re.findall(r"([\w.]+)=([^,]*)", text)}
    return text


def sync(primary, *replicas):
    """Waits until the replicas have applied all that the primary has logged so far."""
    goal = primary.info("replication")["master_repl_offset"]

    def has_caught_up(replica):
        state = replica.info("replication")
        return (
            state.get("master_link_status") == "up"
            and state["master_replid"] == primary.info("replication")["master_replid"]
            and state["slave_repl_offset"] >= goal
        )

    wait_for(lambda: all(map(has_caught_up, replicas)), "the replicas to catch up")


@dataclass
class Pair:
    """A primary, and a replica that reaches it through the relay called link."""

    primary: Node
    replica: Node
    link: Relay

    def sync(self):
        sync(self.primary, self.replica)
