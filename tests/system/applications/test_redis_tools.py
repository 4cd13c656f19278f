"""redis-cli and redis-benchmark."""

import csv
import re

import pytest

from harness import encode, run, wait_for
from harness.data import fill


def run_clean(program, node, *arguments, **options):
    result = run(program, "-h", node.host, "-p", node.port, *arguments, **options)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def test_pipe_loads_what_scan_then_lists(pair):
    names = [f"key:{i}" for i in range(2000)]
    commands = b"".join(encode("SET", name, "v") for name in [*names, "other"]).decode()
    assert "errors: 0, replies: 2001" in run_clean("redis-cli", pair.primary, "--pipe", input=commands)
    assert pair.primary.call("UNLINK", *names[100:]) == 1900
    listed = run_clean("redis-cli", pair.replica, "--scan", "--pattern", "key:*")
    assert sorted(listed.split()) == sorted(names[:100])


@pytest.mark.parametrize("mode", ["--bigkeys", "--memkeys"])
def test_the_biggest_key_of_each_type_is_found(pair, mode):
    for size, count in [("small", 1), ("big", 50)]:
        for i in range(count):
            pair.primary.pipeline(
                [
                    ("APPEND", f"{size}-string", "some text"),
                    ("RPUSH", f"{size}-list", i),
                    ("SADD", f"{size}-set", i),
                    ("HSET", f"{size}-hash", i, i),
                    ("ZADD", f"{size}-zset", i, i),
                    ("XADD", f"{size}-stream", "*", i, i),
                ]
            )
    for node in (pair.primary, pair.replica):
        found = re.findall(r"Biggest +(\w+) found \W+([\w-]+)\W+ has", run_clean("redis-cli", node, mode))
        kinds = ["string", "list", "set", "hash", "zset", "stream"]
        assert dict(found) == {kind: f"big-{kind}" for kind in kinds}


def test_stat_shows_keys_memory_clients_and_requests(pair, start_program):
    fill(pair.primary, 7)
    node = pair.replica
    output = start_program(
        "stdbuf", "-oL", "redis-cli", "-h", node.host, "-p", node.port, "--stat", "-i", 0.01
    )
    row = r"(?m)^7 +[\d.]+[KMG] +[1-9]\d* +0 +\d+ \(\+[1-9]\d*\) +[1-9]\d* *$"
    wait_for(lambda: re.search(row, output()), "a row of figures")
    assert "ERR" not in output()


@pytest.mark.slow
def test_the_default_benchmarks_run_without_a_warning(pair):
    output = run_clean("redis-benchmark", pair.primary, "-n", 200, "-c", 10, "--csv")
    names = {row["test"].split()[0] for row in csv.DictReader(output.splitlines())}
    assert names >= {"PING_INLINE", "SET", "GET", "LPOP", "SPOP", "HSET", "ZPOPMIN", "LRANGE_600", "MSET"}
    assert pair.replica.call("GET", "counter:__rand_int__") == b"200"
