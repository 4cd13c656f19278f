"""Each measure is a generator of rows for one kind of server. The kinds' generators are advanced in step."""

import math
import shutil
import statistics
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness import Connection
from servers import KEYS, SET, poll

GET = "GET key:{key}"
RATE_LIMITER = (
    "local n=redis.call('INCR',KEYS[1]) if n==1 then redis.call('PEXPIRE',KEYS[1],ARGV[1]) end return n"
)
MEASURES = {}


@dataclass
class Row:
    label: str
    figure: float | Callable[[], float]  # A function is one round, of which the median counts.
    best: Callable  # max or min
    target: float  # How many times better than the better peer lapse is to be.
    is_ratio: bool = False  # The figure is itself what must reach the target.


def measure(function):
    MEASURES[function.__name__] = function
    return function


def rate(label, target, server, operations, *commands, others=(), **options):
    """Millions of operations per CPU second of the server, and of the others that replicate it."""

    def one_round():
        before = sum(node.cpu_seconds() for node in (server, *others))
        result = server.load(operations, *commands, **options)
        assert commands != (GET,) or result["nil"] == 0, "reads found nothing"
        for replica in others:
            replica.catch_up_with(server)
        return operations / (sum(node.cpu_seconds() for node in (server, *others)) - before) / 1e6

    return Row(f"{label} (M/cpu-s)", one_round, max, target)


@contextmanager
def sampled(sample, period_s):
    samples, done = [], threading.Event()

    def watch():
        while not done.wait(period_s):
            samples.append(sample())

    thread = threading.Thread(target=watch)
    thread.start()
    try:
        yield samples
    finally:
        done.set()
        thread.join()


def milliseconds(action):
    start = time.perf_counter()
    action()
    return (time.perf_counter() - start) * 1000


def p99(samples):
    return sorted(samples)[len(samples) * 99 // 100]


@measure
def strings(kind):
    with kind.start() as server:
        server.fill()
        yield rate("GET", 2, server, 500_000, GET)
        yield rate("SET EX", 2.5, server, 300_000, SET)
        yield rate("EXPIRE", 2, server, 300_000, "EXPIRE key:{key} {3000..9000}")
        yield rate("GET, no pipeline", 1.1, server, 30_000, GET, pipeline=1)
        yield rate("SET EX, no pipeline", 1.15, server, 30_000, SET, pipeline=1)
    with kind.start() as server:
        write = "SET key:{key} {v1024} EX 9000"
        server.fill(write, 200_000)
        yield rate("GET 1 KB", 1.3, server, 150_000, GET, keys=200_000)
        yield rate("SET EX 1 KB", 1.5, server, 150_000, write, keys=200_000)


@measure
def collections(kind):
    for label, keys, *commands in [
        ("HSET + HGET", 200_000, "HSET h:{key} f{10..29} {v16}", "HGET h:{key} f{10..29}"),
        ("LPUSH + RPOP", 1000, "LPUSH l:{key} {v32}", "RPOP l:{key}"),
        ("SADD + SISMEMBER", 100, "SADD s:{key} m{10000..19999}", "SISMEMBER s:{key} m{10000..19999}"),
        ("ZADD, 100,000 members", 10, "ZADD z:{key} {1000000..9999999} m{100000..199999}"),
    ]:
        with kind.start() as server:
            yield rate(label, 2, server, 240_000, *commands, keys=keys)


@measure
def applications(kind):
    with kind.start() as server:
        call = f"EVALSHA {server.call('SCRIPT', 'LOAD', RATE_LIMITER).decode()} 1 limit:{{key}} 600000"
        yield rate("Rate-limiter EVALSHA", 1.5, server, 100_000, call, keys=100_000)
        yield rate("XADD", 1.5, server, 200_000, "XADD events:{key} * user {v16} action {v8}", keys=100)


@measure
def stock(kind):
    """The load is valkey-benchmark's or redis-benchmark's, whichever is first on the PATH."""
    program = shutil.which("valkey-benchmark") or shutil.which("redis-benchmark")
    with kind.start() as server:
        for label, target, *command in [
            ("SET EX", 2.5, "SET", "key:__rand_int__", "v" * 32, "EX", "9000"),
            ("GET", 2, "GET", "key:__rand_int__"),
        ]:

            def one_round(operations=400_000, command=command):
                before = server.cpu_seconds()
                options = ["-p", server.port, "-n", operations, "-r", 1_000_000, "-c", 50, "-P", 32, "-q"]
                subprocess.run([program, *map(str, options), *command], check=True, capture_output=True)
                return operations / (server.cpu_seconds() - before) / 1e6

            if label == "SET EX":
                one_round(4_000_000)  # It leaves 2% of the keys unwritten.
            yield Row(f"{label}, from {Path(program).name} (M/cpu-s)", one_round, max, target)


@measure
def memory(kind):
    with kind.start() as server:
        overheads, empty = [], server.memory_bytes()
        for keys in 1_200_000, 1_600_000, 2_000_000, 2_400_000:  # Across one doubling of a table.
            server.fill(keys=keys)
            time.sleep(0.5)
            overheads.append((server.memory_bytes() - empty) / keys - 14 - 32)
        yield Row("Bytes per TTL key beyond key and value", statistics.mean(overheads), min, 2)


def expiry_lags_ms(server, count, patience_ms):
    """So many keys fall due over two seconds, and nobody reads them."""
    server.call("CONFIG", "SET", "notify-keyspace-events", "Ex")
    listener = Connection(server.port)
    listener.call("SUBSCRIBE", "__keyevent@0__:expired")
    start_ms = int(time.time() * 1000) + 1500
    deadlines = [start_ms + number * 2000 // count for number in range(count)]
    server.connection.pipeline([("SET", f"{at}:{n}", "v", "PXAT", at) for n, at in enumerate(deadlines)])
    lags = []
    try:
        while len(lags) < count:
            listener.socket.settimeout(max(0.001, (deadlines[-1] + patience_ms) / 1000 - time.time()))
            deadline = int(listener.read()[2].split(b":")[0])
            lags.append(time.time() * 1000 - deadline)
    except TimeoutError:
        pass
    return lags + [patience_ms] * (count - len(lags))


@measure
def expiry(kind):
    with kind.start() as server:
        server.fill(keys=1_000_000)
        lag_ms = p99(expiry_lags_ms(server, 20_000, 8000))
        yield Row("Expiry lag p99 among 1M TTL keys, cut off at 8000 (ms)", lag_ms, min, 800)
    with kind.start() as server:
        deadline = time.time() + 6
        server.fill(f"SET key:{{key}} {{v32}} PXAT {int(deadline * 1000)}")
        time.sleep(deadline - time.time())
        client = Connection(server.port)
        with sampled(lambda: milliseconds(lambda: client.call("PING")), 0.001) as pings:
            while "db0" in server.info("keyspace"):
                time.sleep(0.02)
            took_s = time.time() - deadline
        yield Row("2M keys with one deadline: all freed after (s)", took_s, min, 4)
        yield Row("2M keys with one deadline: slowest PING (ms)", max(pings), min, 5)


@measure
def replication(kind):
    with kind.start() as primary, kind.start(cores="1") as replica:
        primary.fill()
        yield Row("Full sync of 2M keys (s)", milliseconds(lambda: replica.follow(primary)) / 1000, min, 2.5)
        assert replica.call("DBSIZE") == KEYS
        yield rate("SET EX, primary and replica together", 3, primary, 250_000, SET, others=[replica])
        if kind.is_lapse:
            primary.call("CONFIG", "SET", "replica-acks", 1)

        def one_round():
            replica.catch_up_with(primary)
            return 0.3 / primary.load(300_000, SET)["seconds"]

        yield Row("SET EX, confirmed by lapse only (M/s)", one_round, max, 2)


@measure
def fanout(kind):
    keys = 200_000
    with ExitStack() as stack:
        primary, replicas = stack.enter_context(kind.start()), []
        primary.fill(keys=keys)

        def one_round():
            before = primary.cpu_seconds()
            primary.load(50_000, SET, keys=keys)
            for replica in replicas:
                replica.catch_up_with(primary)
            return (primary.cpu_seconds() - before) / 50_000 * 1e6

        for count in 1, 2, 4, 8:
            while len(replicas) < count:
                replicas.append(stack.enter_context(kind.start(cores="1")))
                replicas[-1].follow(primary)
            if count == 1:
                primary.load(
                    1_200_000, SET, keys=keys
                )  # The first filling of a backlog is not its usual cost.
            yield Row(f"Primary's CPU per write, replicas: {count} (us)", one_round, min, 2)


@measure
def latency(kind):
    with kind.start() as primary, kind.start(cores="1") as replica:
        primary.fill(keys=200_000)
        replica.follow(primary)

        def visibility_us():
            def write_and_await(value):
                primary.connection.send("SET", "marker", value)
                while replica.call("GET", "marker") != value:
                    pass

            samples = []
            for _ in range(300):
                samples.append(milliseconds(lambda: write_and_await(str(time.time_ns()).encode())))
                primary.connection.read()
            return statistics.median(samples) * 1000

        def read_p99_ms():
            writer = subprocess.Popen(primary.load_command(10**9, SET, keys=200_000))
            try:
                with sampled(lambda: milliseconds(lambda: replica.call("GET", "marker")), 0.001) as reads:
                    time.sleep(0.7)
            finally:
                writer.kill()
                writer.wait()
            replica.catch_up_with(primary)
            return p99(reads)

        yield Row("From a write to its sight on a replica, median (us)", visibility_us, min, 1)
        yield Row("Replica read p99 under full-speed writes (ms)", read_p99_ms, min, 1)


@measure
def threads(kind):
    """The load shares the two cores, so only reads that cost the server far more can show scaling. The peers
    sit this out: with their threads in the same run, lapse's figures are far off."""
    workloads = [
        ("SINTERCARD", 1.6, 10_000, "SINTERCARD 2 a b", 4),
        ("GET", 1, 500_000, GET, 32),
        ("SET EX", 1, 500_000, SET, 32),
        ("GET, no pipeline", 1, 25_000, GET, 1),
        ("SET EX, no pipeline", 1, 25_000, SET, 1),
    ]
    if not kind.is_lapse:
        yield from (Row(label, lambda: math.nan, max, target) for label, target, *_ in workloads)
        return
    with kind.start(cores="0,1", io_threads=1) as one, kind.start(cores="0,1", io_threads=2) as two:
        for server in one, two:
            server.fill(keys=200_000)
            server.load(20_000, "SADD a m{1000..2999}", "SADD b m{1000..2999}")
        for label, target, operations, command, pipeline in workloads:

            def one_round(work=(operations, command), pipeline=pipeline):
                seconds = [
                    server.load(*work, keys=200_000, pipeline=pipeline)["seconds"] for server in (one, two)
                ]
                return seconds[0] / seconds[1]

            yield Row(f"{label}: two threads over one", one_round, max, target, is_ratio=True)


@measure
def disk(kind):
    with kind.start(appendonly="yes") as server:

        def is_idle():
            state = server.info("persistence")
            return state["aof_rewrite_in_progress"] == state["aof_rewrite_scheduled"] == "0"

        def one_round():
            before = server.cpu_seconds()
            server.load(300_000, SET)
            poll(is_idle)
            return 0.3 / (server.cpu_seconds() - before)

        server.fill()
        poll(is_idle)
        yield Row("SET EX, log on disk (M/cpu-s)", one_round, max, 2.5)
        before = server.memory_bytes()
        with sampled(server.memory_bytes, 0.05) as sizes:
            server.call("BGREWRITEAOF")
            server.load(1_000_000, SET)
            poll(is_idle)
        yield Row(
            "Memory added by a snapshot under writes, at least 1 (MB)",
            max((max(sizes) - before) / 1e6, 1),
            min,
            5,
        )
        server.call("BGREWRITEAOF")
        poll(is_idle)
        server.process.terminate()
        server.process.wait()
        yield Row("Restart with 2M keys (s)", milliseconds(server.launch) / 1000, min, 2.5)
        assert server.call("DBSIZE") == KEYS
