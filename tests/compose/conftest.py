"""Fixtures for the tests that need a Docker engine. Without one, those are skipped."""

import os
import secrets
import subprocess

import pytest
from engine import COMPOSE_PROGRAMS, ROOT, docker, find_compose, made_for, succeeds

PUBLIC_BASE = "debian:bookworm-slim"
OWN_BASE = "lapse-test-base"

# As in Debian's own images, these keep a build from waiting for the disk and for translations.
BOOTSTRAP = """
rm -rf --one-file-system "$1"
debootstrap --variant=minbase bookworm "$1"
echo force-unsafe-io >"$1/etc/dpkg/dpkg.cfg.d/unsafe-io"
echo 'Acquire::Languages "none";' >"$1/etc/apt/apt.conf.d/no-languages"
cd "$1"
tar --create --file "$2.new" --exclude=./var/cache/apt/*.bin --exclude=*.deb \
    --exclude=./var/lib/apt/lists/*_* --exclude=./usr/share/{doc,locale} .
mv "$2.new" "$2"
rm -rf --one-file-system "$1"
"""


def bootstrap_base_image():
    archive = ROOT / "build/base-image.tar"
    if not archive.exists():
        as_root = ["sudo"] if os.geteuid() != 0 else []
        command = [*as_root, "bash", "-ec", BOOTSTRAP, "bootstrap", archive.with_suffix(""), archive]
        subprocess.run(command, check=True)
    docker("import", archive, OWN_BASE)


def find_base_image():
    for image in (PUBLIC_BASE, OWN_BASE):
        if succeeds("docker", "image", "inspect", image):
            return image
    # A network that drops packets would keep a pull waiting for minutes.
    if succeeds("timeout", "30", "docker", "pull", PUBLIC_BASE):
        return PUBLIC_BASE
    bootstrap_base_image()
    return OWN_BASE


@pytest.fixture(scope="session", autouse=True)
def engine():
    if not succeeds("docker", "version"):
        pytest.skip("no Docker engine answers")
    if not find_compose():
        pytest.skip("there is no Docker Compose")
    os.environ["LAPSE_BASE_IMAGE"] = os.environ.get("LAPSE_BASE_IMAGE") or find_base_image()
    os.environ["LAPSE_IMAGE"] = "lapse-test-stack"


@pytest.fixture(params=COMPOSE_PROGRAMS)
def compose(request):
    """compose(*arguments) runs one kind of Compose on a project of this test's own, named compose.project."""
    program = request.param.split()
    if not succeeds(*program, "version"):
        pytest.skip(f"there is no {request.param}")
    ports = {f"LAPSE_{kind}{number}_PORT": "" for kind in ("NODE", "SENTINEL") for number in (1, 2, 3)}
    environment = os.environ | ports | {"LAPSE_NET": "10.63.78"}

    def run(*arguments):
        command = [*program, "-p", run.project, "-f", ROOT / "deploy/compose.yaml", *arguments]
        return subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE, text=True).stdout

    run.project = f"lapse-test-{secrets.token_hex(4)}"
    yield run
    run("down", "--volumes")
    assert made_for(run.project) == []
