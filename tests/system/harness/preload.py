"""Libraries that are preloaded into a node, and steered through a file that they map."""

import os
import subprocess


def build_library(source, folder):
    library = folder / f"{source.stem}.so"
    subprocess.run(["cc", "-O2", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", library, source], check=True)
    return library


def environment_for(library):
    return {
        "LD_PRELOAD": str(library),
        # ASan otherwise insists on being the first library.
        "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
    }
