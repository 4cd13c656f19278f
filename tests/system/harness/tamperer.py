"""A proxy that makes a good server look faulty."""

import re

from harness.relay import Relay, _hang_up

_ARRAY_OF_STRINGS = re.compile(rb"\*\d+\r\n(?:\$\d+\r\n[^\r]*\r\n)+")


class Tamperer(Relay):
    """Passes each request, and each reply that is an array of one-line strings, through rewrite(bytes)."""

    def __init__(self, target_port, rewrite):
        self._rewrite = rewrite
        super().__init__(target_port)

    def _pump(self, source, sink):
        try:
            while data := source.recv(1 << 20):
                sink.sendall(_ARRAY_OF_STRINGS.sub(lambda match: self._rewrite(match[0]), data))
        except OSError:
            pass
        finally:
            _hang_up(sink)
