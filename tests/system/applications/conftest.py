"""Other people's software, unmodified, at work on a primary and its replica with default settings."""

import os
import signal
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from harness import LAPSE, Pair, run
from harness.group import NEVER_MS


@pytest.fixture
def pair(start_group):
    """Replies wait for the replica. After the test it must hold just what the primary does."""
    group = start_group(2, replica_ack_timeout=NEVER_MS)
    pair = Pair(group.primary, group.replicas[0], group.links[0])
    yield pair
    verdict = run(LAPSE, "verify", f"{pair.primary.host}:{pair.primary.port}")
    assert verdict.returncode == 0, verdict


@pytest.fixture
def start_program(pair, tmp_path):
    """Runs a program in the background until the test ends, and returns a function that reads its output."""
    output = tmp_path / "programs.log"

    def finish(process):
        os.killpg(process.pid, signal.SIGKILL)  # RQ's scheduler is a child of its worker.
        process.wait()
        print(f"--- {output}\n{output.read_text()[-8000:]}")  # Shown if the test fails.

    def start(*command):
        with output.open("a") as log:
            process = subprocess.Popen(
                [str(word) for word in command],
                stdout=log,
                stderr=log,
                cwd=Path(__file__).parent,
                start_new_session=True,
            )
        running.callback(finish, process)
        return output.read_text

    with ExitStack() as running:
        yield start
