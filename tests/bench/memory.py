"""Bytes per element and hit rates, of lapse or any Redis: python tests/bench/memory.py SERVER-PROGRAM"""

import itertools
import random
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "system"))

from harness import Node, encode
from harness.ports import Ports

ELEMENTS_PER_FILL = 500_000
ELEMENTS_PER_COMMAND = 100
KEY = b"key:@@@@@@@"
SHAPES = {
    "hash": ("HSET", lambda i: (f"field:{i:06}", f"value:{i:010}")),
    "hash, longer values": ("HSET", lambda i: (f"f{i}", f"v{i:031}")),
    "list": ("RPUSH", lambda i: (f"value:{i:010}",)),
    "set": ("SADD", lambda i: (f"value:{i:010}",)),
    "set, mixed lengths": ("SADD", lambda i: (f"v{i}".ljust(8 + i % 33, "."),)),
    "set of integers": ("SADD", lambda i: (1_000_000 + i * 7,)),
    "sorted set": ("ZADD", lambda i: (1_700_000_000 + i * 7919 % 100_003, f"value:{i:010}")),
}


@contextmanager
def running(program, **directives):
    with tempfile.TemporaryDirectory() as temporary, closing(Ports()) as ports:
        folder = Path(temporary, "node")
        folder.mkdir()
        defaults = {"port": ports.reserve(), "bind": "127.0.0.1", "save": "", "appendonly": "no"}
        node = Node([program], defaults | directives, folder)
        node.start()
        try:
            yield node
        finally:
            node.kill()


def fill(node, shape, size, key_numbers):
    verb, words_of = shape
    steps = [range(size)[i : i + ELEMENTS_PER_COMMAND] for i in range(0, size, ELEMENTS_PER_COMMAND)]
    templates = [encode(verb, KEY, *(word for i in step for word in words_of(i))) for step in steps]
    requests = (each.replace(KEY, b"key:%07d" % number) for number in key_numbers for each in templates)
    with node.connect() as connection:
        while batch := list(itertools.islice(requests, 20)):
            connection.send_bytes(b"".join(batch))
            for _ in batch:
                assert isinstance(connection.read(), int)
    time.sleep(0.15)  # Redis refreshes its allocator's figures ten times a second.


def bytes_per_element(program, shape, size):
    """Only the second fill counts, which leaves out what a server allocates once."""
    key_count = ELEMENTS_PER_FILL // size
    with running(program) as node:
        fill(node, shape, size, range(key_count))
        before = node.info("memory")
        fill(node, shape, size, range(key_count, 2 * key_count))
        after = node.info("memory")
    growth = max(after[field] - before[field] for field in ("allocator_allocated", "used_memory"))
    return growth / ELEMENTS_PER_FILL


def hit_rate(program, policy):
    """A cache that stores what it misses. The first half of the reads warm it."""
    key_count, read_count, batch_size = 200_000, 500_000, 200
    weights = [1 / (rank + 1) ** 0.99 for rank in range(key_count)]
    trace = [f"key:{i:07}" for i in random.Random(1).choices(range(key_count), weights, k=read_count)]
    misses = 0
    with running(program, maxmemory="5mb", maxmemory_policy=policy) as node:
        for start in range(0, read_count, batch_size):
            keys = trace[start : start + batch_size]
            missed = [key for key, value in zip(keys, node.call("MGET", *keys), strict=True) if value is None]
            node.pipeline([("SET", key, "v" * 100) for key in missed])
            misses += len(missed) if start >= read_count // 2 else 0
    return 1 - misses / (read_count // 2)


def main(program):
    for name, shape in SHAPES.items():
        figures = (
            f"{size}: {bytes_per_element(program, shape, size):.1f}" for size in (10, 100, 400, 100_000)
        )
        print(name, *figures, sep="\t", flush=True)
    for policy in ("allkeys-lru", "allkeys-lfu"):
        print(policy, f"{hit_rate(program, policy):.1%}", sep="\t", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
