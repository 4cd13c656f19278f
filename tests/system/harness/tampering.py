"""Alters a stopped node's files so that they still load, as a fault in memory or in lapse might have."""

import ctypes
import re
import struct

_PREAMBLE_BYTES, _HEADER_BYTES, _CHANGES = 12, 32, 1

_xxh3 = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
_xxh3.argtypes, _xxh3.restype = (ctypes.c_char_p, ctypes.c_size_t), ctypes.c_uint64


def _checksum(data):
    return _xxh3(data, len(data))


def tamper(folder, replacements):
    """Replaces bytes with others of the same length, in all the changes in the snapshot and the log."""
    pattern = re.compile(b"|".join(map(re.escape, replacements)))
    for path in [*folder.glob("lapse-data/snapshot"), *folder.glob("lapse-data/log-*")]:
        data, at = bytearray(path.read_bytes()), _PREAMBLE_BYTES
        while at + _HEADER_BYTES <= len(data) and data[at + 4] != 0:
            start = at + _HEADER_BYTES
            end = start + struct.unpack_from("<Q", data, at + 8)[0]
            if data[at + 4] == _CHANGES:
                data[start:end] = pattern.sub(lambda match: replacements[match[0]], bytes(data[start:end]))
                struct.pack_into("<Q", data, at + 24, _checksum(bytes(data[start:end])))
                struct.pack_into("<I", data, at, _checksum(bytes(data[at + 4 : start])) & 0xFFFFFFFF)
            at = end
        path.write_bytes(data)
