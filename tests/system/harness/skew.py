"""A wall clock that a test can set wrong, by way of skew.c."""

import os
import struct
import subprocess
from pathlib import Path


def build_library(folder):
    library = folder / "skew.so"
    source = Path(__file__).with_suffix(".c")
    subprocess.run(["cc", "-O2", "-shared", "-fPIC", "-o", library, source], check=True)
    return library


class SkewedClock:
    def __init__(self, library, file, skew_ms):
        self._file = file
        file.touch()
        self.set(skew_ms)
        self.environment = {
            "LD_PRELOAD": str(library),
            "LAPSE_SKEW_FILE": str(file),
            # ASan otherwise insists on being the first library.
            "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
        }

    def set(self, skew_ms, boot_skew_ms=0):
        with self._file.open("r+b") as file:
            file.write(struct.pack("qq", skew_ms, boot_skew_ms))
