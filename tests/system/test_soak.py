"""Keeps tests/soak in working order. The soak itself takes too long to run here."""

import os
import subprocess
import sys

import pytest

from harness.programs import ROOT


@pytest.mark.slow
def test_a_soak_of_one_fault_passes(tmp_path):
    """The tolerance suits a busy machine."""
    result = subprocess.run(
        [sys.executable, ROOT / "tests/soak/soak.py", "--seconds", "0", "--tolerance-ms", "5000"],
        env=os.environ | {"PYTHONPATH": str(ROOT / "tests/system"), "TMPDIR": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert "No anomalies." in result.stdout
