import os
import shutil
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LAPSE = Path(os.environ.get("LAPSE_BUILD", ROOT / "build")).resolve() / "lapse"
COMPOSE_PROGRAMS = ["docker compose", "docker-compose"]


def succeeds(*command):
    return bool(shutil.which(command[0])) and subprocess.run(command, capture_output=True).returncode == 0


def find_compose():
    """The words of the one that a drill prefers, or None."""
    return next((words for words in map(str.split, COMPOSE_PROGRAMS) if succeeds(*words, "version")), None)


def docker(*arguments):
    return subprocess.run(
        ["docker", *arguments], check=True, stdout=subprocess.PIPE, text=True
    ).stdout.strip()


def made_for(project):
    """The ids of a project's containers, volumes and networks."""
    only = ["--quiet", "--filter", f"label=com.docker.compose.project={project}"]
    listers = (["ps", "--all"], ["volume", "ls"], ["network", "ls"])
    return [each for lister in listers for each in docker(*lister, *only).split()]


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.5)
