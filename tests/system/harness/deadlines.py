"""Ways to test deadlines that hold however slowly the test runs."""

import time
from contextlib import contextmanager

from harness.waiting import PATIENCE_S

# The TTL of a key that a test waits out, and of one that outlives every test.
BRIEF_MS = 50
LONG_MS = 600_000

# Clocks are read to the millisecond, on both sides.
ROUNDING_MS = 3


def steady_ms():
    return time.monotonic_ns() // 1_000_000


def unix_ms():
    return time.time_ns() // 1_000_000


def outlive(ttl_ms):
    """Returns once every key that has been given this TTL is due."""
    time.sleep((ttl_ms + ROUNDING_MS) / 1000)


def act_before_deadline(attempt):
    """Calls attempt(ttl_ms) with longer and longer TTLs, until it says that it acted in time.

    Returns that TTL. A test that must do something to a live key and then wait it out is thus quick on an
    idle machine and still right on a busy one.
    """
    ttl_ms = 250
    while not attempt(ttl_ms):
        ttl_ms *= 3
        assert ttl_ms < PATIENCE_S * 1000, "the key was never alive for long enough"
    return ttl_ms


class Countdown:
    """What must be left of a TTL of LONG_MS that was set between two moments."""

    # A replica's clock errs ahead by up to a round trip.
    EARLY_MS = 5000

    def __init__(self):
        self.earliest_start_ms = self.latest_start_ms = steady_ms()

    def check(self, connection, key):
        most_ms = LONG_MS - (steady_ms() - self.latest_start_ms) + ROUNDING_MS
        left_ms = connection.call("PTTL", key)
        least_ms = LONG_MS - (steady_ms() - self.earliest_start_ms) - self.EARLY_MS
        assert least_ms <= left_ms <= most_ms


@contextmanager
def counting_down():
    """For a with block in which keys are given a TTL of LONG_MS."""
    countdown = Countdown()
    yield countdown
    countdown.latest_start_ms = steady_ms()


class ExpiredEvents:
    """A subscriber to a node's expired events in database 0."""

    CHANNEL = b"__keyevent@0__:expired"

    def __init__(self, node):
        assert node.call("CONFIG", "SET", "notify-keyspace-events", "Ex") == "OK"
        self.subscriber = node.connect()
        assert self.subscriber.call("SUBSCRIBE", self.CHANNEL) == [b"subscribe", self.CHANNEL, 1]

    def next_key(self):
        kind, channel, key = self.subscriber.read()
        assert (kind, channel) == (b"message", self.CHANNEL)
        return key
