"""What a node does with a peer that is set up wrongly or breaks the protocol."""

import socket
import ssl
import struct

import pytest

from harness import PATIENCE_S, Authority, Connection


def field(number, value):
    """A protobuf field of under 128 bytes, or a number under 128."""
    if isinstance(value, int):
        return bytes([number << 3, value])
    return bytes([number << 3 | 2, len(value)]) + value


def frame(message):
    return struct.pack("<II", len(message), 0) + message


def hello(version=1):
    return frame(field(1, field(1, version) + field(3, b"n" * 20) + field(5, b"e" * 20)))


def peer_context(identity):
    context = identity.context()
    context.set_alpn_protocols(["lapse-repl/1"])
    return context


@pytest.mark.parametrize(
    ("sent", "cause"),
    [
        (hello(version=2), "link version 2"),
        (struct.pack("<II", 1025, 0), "over the limit"),
        (struct.pack("<II", 2, 1), "over the limit"),
        (frame(b"\xff\xff\xff"), "malformed"),
        (frame(b""), "malformed"),
        (frame(field(1, field(1, 1))), "malformed"),
        (frame(field(8, b"")), "Ping frame is out of place"),
        (hello() + hello(), "Hello frame is out of place"),
    ],
)
def test_a_bad_frame_is_refused_with_its_cause(node, certificates, sent, cause):
    node.call("SET", "k", "v")
    with Connection(node.port, tls=peer_context(certificates.node)) as peer:
        peer.send_bytes(sent)
        assert cause.encode() in peer.read_until_closed()
    node.wait_for_log(cause)
    assert node.call("GET", "k") == b"v"


def test_a_peer_that_has_acknowledged_nothing_is_not_counted_and_times_out(start_node, certificates):
    node = start_node(repl_timeout=1)
    with Connection(node.port, tls=peer_context(certificates.node)) as peer:
        peer.send_bytes(hello())
        node.wait_for_log("starting a full sync")
        assert node.call("WAIT", 1, 20) == 0
        node.wait_for_log("silent for 1 s")


def test_a_peer_must_speak_tls_1_3(node, certificates):
    context = peer_context(certificates.node)
    context.maximum_version = ssl.TLSVersion.TLSv1_2
    with pytest.raises(ssl.SSLError):
        Connection(node.port, tls=context)
    node.wait_for_log("need TLS 1.3")


def test_an_unknown_authority_is_named(start_node, tmp_path):
    primary = start_node(identity=Authority(tmp_path / "other").node)
    replica = start_node(replicaof=("127.0.0.1", primary.port))
    for each in (primary, replica):
        each.wait_for_log("unknown authority.*tls-ca-cert-file")


def welcome():
    epoch = field(1, 1) + field(2, b"e" * 20)
    return frame(field(2, field(1, b"h" * 20) + field(2, epoch) + field(3, 1)))


def slice_of(kind, message, attachment):
    message = field(kind, message)
    return struct.pack("<II", len(message), len(attachment)) + message + attachment


@pytest.mark.parametrize(
    ("protocol", "sent", "cause", "value"),
    [
        ("h2", b"", "not a lapse node", b"v"),
        ("lapse-repl/1", frame(field(5, b"")), "SnapshotEnd frame is out of place", b"v"),
        ("lapse-repl/1", welcome() + slice_of(4, field(1, 1), b"\xff" * 9), "could not load", b"v"),
        ("lapse-repl/1", welcome() + frame(field(5, b"")) + slice_of(6, b"", b"x" * 40), "is damaged", None),
    ],
)
def test_a_replica_takes_nothing_bad_from_a_primary(node, certificates, protocol, sent, cause, value):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificates.node.cert, certificates.node.key)
    context.set_alpn_protocols([protocol])
    context.num_tickets = 0
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(PATIENCE_S)
        node.pipeline([("SET", "k", "v"), ("REPLICAOF", *listener.getsockname())])
        with context.wrap_socket(listener.accept()[0], server_side=True) as primary:
            primary.sendall(sent)
            node.wait_for_log(cause)
    assert node.call("GET", "k") == value
