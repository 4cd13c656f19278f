"""The limits at full size: tests/run tests/stress -n0. It needs 8 GB of memory, so CI leaves it out."""

import resource
import sys
from pathlib import Path

sys.path[:0] = [str(Path(__file__).parents[1] / "system"), str(Path(__file__).parents[2])]

from tests.system.conftest import *  # noqa: E402, F403

most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
