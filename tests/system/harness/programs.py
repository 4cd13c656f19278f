"""The programs under test, from the build folder that LAPSE_BUILD names."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from harness.waiting import PATIENCE_S

ROOT = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("LAPSE_BUILD", ROOT / "build")).resolve()
LAPSE = BUILD / "lapse"
LAPSE_SERVER = BUILD / "lapse-server"


def find_unpacked(name):
    """A program that deploy/setup.sh takes out of its package, unless it is on the PATH."""
    program = shutil.which(name, path=f"{ROOT}/build/unpacked/usr/bin:{os.environ['PATH']}")
    assert program, f"{name} is missing: tests/run fetches it"
    return program


def assert_no_sanitizer_report(output):
    assert not re.search(r"\w+Sanitizer|runtime error:", output), output


def run(*command, **options):
    """Runs a program to its end. The result has returncode, and stdout and stderr as text."""
    result = subprocess.run(
        [str(word) for word in command],
        capture_output=True,
        text=True,
        errors="replace",
        timeout=PATIENCE_S,
        **options,
    )
    assert_no_sanitizer_report(result.stderr)
    return result
