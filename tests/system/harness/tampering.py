"""Looks into a stopped node's files, and alters them so that they still load, as a fault in memory might."""

import ctypes
import re
import struct

_PREAMBLE_BYTES, _HEADER_BYTES, _CHANGES = 12, 32, 1

_xxh3 = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
_xxh3.argtypes, _xxh3.restype = (ctypes.c_char_p, ctypes.c_size_t), ctypes.c_uint64


def _checksum(data):
    return _xxh3(data, len(data))


def _files(folder):
    return [*folder.glob("snapshot"), *folder.glob("log-*")]


def _records_of_changes(data):
    """Where each begins, and where its payload begins and ends."""
    at = _PREAMBLE_BYTES
    while at + _HEADER_BYTES <= len(data) and data[at + 4] != 0:
        start = at + _HEADER_BYTES
        end = start + struct.unpack_from("<Q", data, at + 8)[0]
        if data[at + 4] == _CHANGES:
            yield at, start, end
        at = end


def kinds_and_causes(data_folder):
    """The two numbers of each change in the files."""
    for data in (path.read_bytes() for path in _files(data_folder)):
        for _, batch, end in _records_of_changes(data):
            while batch < end:
                # After a batch's size come its headers: a tag, their size as a varint, and 4 bytes each.
                varint = re.match(rb"\n([\x80-\xff]*.)", data[batch + 4 :], re.DOTALL)
                size = sum((byte & 0x7F) << 7 * place for place, byte in enumerate(varint[1]))
                yield from struct.iter_unpack("<BBxx", data[batch + 4 + varint.end() :][:size])
                batch += 4 + struct.unpack_from("<I", data, batch)[0]


def tamper(folder, replacements):
    """Replaces bytes with others of the same length, in all the changes in the snapshot and the log."""
    pattern = re.compile(b"|".join(map(re.escape, replacements)))
    for path in _files(folder / "lapse-data"):
        data = bytearray(path.read_bytes())
        for at, start, end in _records_of_changes(data):
            data[start:end] = pattern.sub(lambda match: replacements[match[0]], bytes(data[start:end]))
            struct.pack_into("<Q", data, at + 24, _checksum(bytes(data[start:end])))
            struct.pack_into("<I", data, at, _checksum(bytes(data[at + 4 : start])) & 0xFFFFFFFF)
        path.write_bytes(data)
