"""Clients that misbehave, and keys that are hard to hold."""

import resource
from contextlib import suppress

# A TLS record that begins a ClientHello of 128 KB, the most that OpenSSL takes.
START_OF_LARGE_HELLO = b"\x16\x03\x01\x40\x00" + b"\x01\x02\x00\x00" + b"\x03\x03" + bytes(0x4000 - 6)


def start_of_request(size):
    """A SET whose value has begun, and has come this far."""
    return b"*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$536870912\r\n" + b"v" * size


def stall(node, data, count=1, **options):
    """Connections that each send the data, or as much as the node takes, and then do nothing."""
    crowd = [node.connect(authenticate=False, **options) for _ in range(count)]
    for client in crowd:
        with suppress(ConnectionError):
            client.send_bytes(data)
    return crowd


def limit_descriptors(node, count):
    """Returns how many clients the node then has room for."""
    resource.prlimit(node.process.pid, resource.RLIMIT_NOFILE, (count, count))
    assert node.call("CONFIG", "SET", "maxclients", 100_000) == "OK"
    return node.info("clients")["maxclients"]


def colliding_names(count):
    """They all have one XXH3 hash under its published secret, whose first word cancels theirs."""
    first_word = bytes.fromhex("b8fe6c3923a44bbe")
    return [first_word + b"%08d" % number + b"-" * 16 for number in range(count)]
