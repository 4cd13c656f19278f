"""The programs under test, from the build folder that LAPSE_BUILD names."""

import os
import re
import subprocess
from pathlib import Path

from harness.waiting import PATIENCE_S

ROOT = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("LAPSE_BUILD", ROOT / "build")).resolve()
LAPSE = BUILD / "lapse"
LAPSE_SERVER = BUILD / "lapse-server"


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
