"""A wall clock that a test can set wrong, by way of deploy/stack/skew.c."""

import struct

from harness.preload import environment_for


class SkewedClock:
    def __init__(self, library, file, skew_ms):
        self._file = file
        file.touch()
        self.set(skew_ms)
        self.environment = environment_for(library) | {"LAPSE_SKEW_FILE": str(file)}

    def set(self, skew_ms, boot_skew_ms=0):
        with self._file.open("r+b") as file:
            file.write(struct.pack("qq", skew_ms, boot_skew_ms))
