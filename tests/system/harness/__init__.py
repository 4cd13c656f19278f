"""Real processes and real sockets for the system tests. conftest.py offers them as fixtures."""

from harness.certificates import Authority, Identity
from harness.node import Node, Pair, sync
from harness.programs import LAPSE, LAPSE_SERVER, run
from harness.relay import Relay
from harness.resp import NULL_ARRAY, Connection, Double, Error, Push, Set, Verbatim, encode
from harness.waiting import PATIENCE_S, wait_for

__all__ = [
    "LAPSE",
    "LAPSE_SERVER",
    "NULL_ARRAY",
    "PATIENCE_S",
    "Authority",
    "Connection",
    "Double",
    "Error",
    "Identity",
    "Node",
    "Pair",
    "Push",
    "Relay",
    "Set",
    "Verbatim",
    "encode",
    "run",
    "sync",
    "wait_for",
]
