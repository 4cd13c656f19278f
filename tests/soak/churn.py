"""Writes of every type with brief TTLs, beside those of `lapse check`. The data stays the same size."""

import threading
from contextlib import suppress

from harness import Connection, Error

DATABASE = 1
KEYS = 2000
KEYS_PER_ROUND = 20
ROUND_S = 0.05


def draw_commands(random):
    number, ttl_ms = random.randrange(KEYS), random.randint(1, 5000)
    value, member = "v" * random.randint(1, 2000), random.randrange(20)
    key, command, *arguments = random.choice(
        [
            ("string", "SET", value),
            ("string", "APPEND", "tail"),
            ("string", "UNLINK"),
            ("hash", "HSETEX", "PX", random.randint(1, ttl_ms), "FIELDS", 1, member, value),
            ("list", "RPUSH", value),
            ("set", "SADD", member),
            ("zset", "ZADD", ttl_ms, member),
            ("stream", "XADD", "MAXLEN", 5, "*", "field", value),
        ]
    )
    return [(command, f"{key}:{number}", *arguments), ("PEXPIRE", f"{key}:{number}", ttl_ms)]


class Churn(threading.Thread):
    """Stays with a node for as long as that takes writes, and then tries the next."""

    def __init__(self, nodes, random):
        super().__init__(daemon=True)
        self.write_count = 0
        self._nodes, self._random = nodes, random
        self._is_over = threading.Event()

    def close(self):
        self._is_over.set()
        self.join()

    def run(self):
        while not self._is_over.wait(ROUND_S):
            with suppress(OSError), Connection(self._random.choice(self._nodes).port) as connection:
                connection.call("SELECT", DATABASE)
                while not self._is_over.wait(ROUND_S) and self._write_round(connection):
                    pass

    def _write_round(self, connection):
        commands = [each for _ in range(KEYS_PER_ROUND) for each in draw_commands(self._random)]
        replies = connection.pipeline([("MULTI",), *commands, ("EXEC",)])
        is_written = not any(isinstance(reply, Error) for reply in replies)
        self.write_count += is_written * len(commands)
        return is_written
