"""A RESP2 and RESP3 connection that converts nothing, so that a test can tell every reply type apart.

status: str    bulk: bytes    integer: int    null: None    RESP2's null array: NULL_ARRAY
array: list    map: dict      boolean: bool   Error, Double, Verbatim, Set and Push: the classes below
"""

import socket
from dataclasses import dataclass

from harness.waiting import PATIENCE_S


@dataclass(frozen=True)
class Error:
    """Returned like any other reply, not raised."""

    text: str

    @property
    def code(self):
        return self.text.partition(" ")[0]


@dataclass(frozen=True)
class Double:
    text: str


@dataclass(frozen=True)
class Verbatim:
    format: str
    data: bytes


@dataclass
class Set:
    items: list


@dataclass
class Push:
    items: list


@dataclass(frozen=True)
class NullArray:
    pass


NULL_ARRAY = NullArray()


def encode(*words):
    """One request. A word is bytes, or anything that str() spells."""
    words = [word if isinstance(word, bytes) else str(word).encode() for word in words]
    return b"*%d\r\n" % len(words) + b"".join(b"$%d\r\n%s\r\n" % (len(word), word) for word in words)


class Connection:
    def __init__(self, port, host="127.0.0.1", tls=None):
        """tls is an ssl.SSLContext."""
        self.socket = socket.create_connection((host, port), timeout=PATIENCE_S)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_hostname=host)
        self._input = self.socket.makefile("rb")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self._input.close()
        self.socket.close()

    def call(self, *words):
        self.send(*words)
        return self.read()

    def pipeline(self, commands):
        """Sends all the commands, each a sequence of words, and then returns all their replies."""
        requests = [encode(*words) for words in commands]
        self.send_bytes(b"".join(requests))
        return [self.read() for _ in requests]

    def send(self, *words):
        self.send_bytes(encode(*words))

    def send_bytes(self, data):
        self.socket.sendall(data)

    def read(self):
        """The next reply or push. Raises ConnectionError if the server has hung up."""
        line = self._input.readline()
        if not line.endswith(b"\r\n"):
            raise ConnectionError(f"the connection closed after {line!r}")
        kind, text = chr(line[0]), line[1:-2].decode(errors="backslashreplace")
        match kind:
            case "+":
                return text
            case "-":
                return Error(text)
            case ":" | "(":
                return int(text)
            case ",":
                return Double(text)
            case "#":
                return {"t": True, "f": False}[text]
            case "_":
                return None
            case "$":
                return None if text == "-1" else self._read_blob(int(text))
            case "=":
                blob = self._read_blob(int(text))
                return Verbatim(blob[:3].decode(), blob[4:])
            case "*":
                return NULL_ARRAY if text == "-1" else self._read_items(int(text))
            case "~":
                return Set(self._read_items(int(text)))
            case ">":
                return Push(self._read_items(int(text)))
            case "%":
                return {self.read(): self.read() for _ in range(int(text))}
        raise AssertionError(f"not a reply: {line!r}")

    def read_until_closed(self):
        """Every byte still to come. Times out unless the server hangs up."""
        data = bytearray()
        try:
            while chunk := self._input.read1():
                data += chunk
        except ConnectionResetError:
            pass
        return bytes(data)

    def _read_items(self, count):
        return [self.read() for _ in range(count)]

    def _read_blob(self, size):
        blob = self._input.read(size + 2)
        if len(blob) < size + 2:
            raise ConnectionError(f"the connection closed {len(blob)} bytes into a string of {size}")
        assert blob.endswith(b"\r\n")
        return blob[:-2]
