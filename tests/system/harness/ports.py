"""Ports that nobody else can take between their choice and their use."""

import socket


def is_listening(port, host="127.0.0.1"):
    with socket.socket() as probe:
        return probe.connect_ex((host, port)) == 0


class Ports:
    """Holds each port with a socket that is bound but never listens.

    Linux then gives the port to no other test and to no outgoing connection, while a server that sets
    SO_REUSEADDR can listen on it, and again after a restart.
    """

    def __init__(self):
        self._holders = []

    def reserve(self, count=1):
        """Returns the first of count consecutive ports."""
        while True:
            first = self._hold(0)
            try:
                for port in range(first + 1, first + count):
                    self._hold(port)
            except (OSError, OverflowError):
                continue
            return first

    def close(self):
        for holder in self._holders:
            holder.close()

    def _hold(self, port):
        holder = socket.socket()
        self._holders.append(holder)
        holder.bind(("127.0.0.1", port))
        # Only now, so that the bind fails on a port that another test holds.
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        return holder.getsockname()[1]
