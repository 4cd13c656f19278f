"""A disk that a test can make full, broken or slow, by way of faults.c."""

import struct
from contextlib import contextmanager

from harness.preload import environment_for
from harness.waiting import wait_for

FIELDS = (
    "is_full",
    "fails_syncs",
    "holds_writes",
    "holds_syncs",
    "holds_reads",
    "held_calls",
    "failed_syncs",
)
FIELD = struct.Struct("q")


class FaultyDisk:
    def __init__(self, library, file):
        self._file = file
        file.write_bytes(bytes(FIELD.size * len(FIELDS)))
        self.environment = environment_for(library) | {"LAPSE_FAULTS_FILE": str(file)}

    @contextmanager
    def fault(self, name):
        """Turns one of the first five FIELDS on for the length of a with block."""
        self._set("held_calls", 0)
        self._set(name, 1)
        try:
            yield
        finally:
            self._set(name, 0)

    def wait_for(self, counter):
        """Returns once held_calls or failed_syncs is above 0."""
        offset = FIELD.size * FIELDS.index(counter)
        wait_for(lambda: FIELD.unpack_from(self._file.read_bytes(), offset)[0], counter)

    def _set(self, name, value):
        with self._file.open("r+b") as file:
            file.seek(FIELD.size * FIELDS.index(name))
            file.write(FIELD.pack(value))
