"""A TCP relay that stands for a bad network."""

import socket
import threading
from contextlib import suppress


class Relay:
    """Passes each connection to its port on to target_port, which a test may change."""

    def __init__(self, target_port):
        self.target_port = target_port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._flowing = threading.Event()
        self._flowing.set()
        self._sockets = []
        self.connection_count = 0
        threading.Thread(target=self._accept, daemon=True).start()

    def stall(self):
        """Holds whatever is sent from now on, in both directions and on new connections too."""
        self._flowing.clear()

    def resume(self):
        self._flowing.set()

    def cut(self):
        """Closes the present connections, and loses what was held for them."""
        while self._sockets:
            _hang_up(self._sockets.pop())

    def close(self):
        _hang_up(self._listener)
        self.cut()
        self.resume()

    def _accept(self):
        with self._listener, suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                self.connection_count += 1
                threading.Thread(target=self._serve, args=(near,), daemon=True).start()

    def _serve(self, near):
        with near, suppress(OSError), socket.create_connection(("127.0.0.1", self.target_port)) as far:
            for end in (near, far):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._sockets.append(end)
            backward = threading.Thread(target=self._pump, args=(far, near), daemon=True)
            backward.start()
            self._pump(near, far)
            backward.join()

    def _pump(self, source, sink):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                self._flowing.wait()
                sink.sendall(data)
        self._flowing.wait()
        _hang_up(sink)


def _hang_up(end):
    """Unlike close(), this wakes a thread that is blocked on the socket."""
    with suppress(OSError):
        end.shutdown(socket.SHUT_RDWR)
