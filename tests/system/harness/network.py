"""Hosts in network namespaces of their own, on a bridge in the test's."""

import os
import subprocess
import sys

import pytest

from harness.waiting import PATIENCE_S

_ISOLATE = ["unshare", "--user", "--map-root-user", "--net"]
_PROBE = "ip link add bridge0 type bridge && ip link add veth0 type veth peer name veth1"


def is_isolated(request):
    """Runs the test again in a private network. True in that run, and False here once it has passed."""
    if "LAPSE_PRIVATE_NETWORK" in os.environ:
        return True
    if subprocess.run([*_ISOLATE, "sh", "-c", _PROBE], capture_output=True, check=False).returncode != 0:
        pytest.skip("this user cannot make network namespaces")
    folder = request.getfixturevalue("tmp_path") / "inner"
    test = f"{request.path}::{request.node.name}"
    command = [*_ISOLATE, sys.executable, "-m", "pytest", "-qrP", f"--basetemp={folder}", test]
    subprocess.run(
        command, env=os.environ | {"LAPSE_PRIVATE_NETWORK": "1"}, timeout=4 * PATIENCE_S, check=True
    )
    return False


def _ip(arguments, wrapper=()):
    subprocess.run([*wrapper, "ip", *arguments.split()], check=True)


def make_bridge():
    for step in (
        "link set lo up",
        "link add hub type bridge",
        "addr add 10.0.0.1/24 dev hub",
        "link set hub up",
    ):
        _ip(step)


class Host:
    """A program runs on it if its command begins with the words of wrapper."""

    def __init__(self, number):
        self.address = f"10.0.0.{number}"
        self._holder = subprocess.Popen(
            ["unshare", "--net", "sh", "-c", "echo; exec cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self._holder.stdout.readline()
        self.wrapper = ["nsenter", "--target", str(self._holder.pid), "--net"]
        _ip(f"link add port{number} up master hub type veth peer name eth0 netns {self._holder.pid}")
        for step in ("link set lo up", f"addr add {self.address}/24 dev eth0", "link set eth0 up"):
            _ip(step, self.wrapper)

    def close(self):
        self._holder.communicate()

    def cut_from(self, other):
        """Packets between the two vanish, with no error."""
        for near, far in ((self, other), (other, self)):
            _ip(f"neigh replace {far.address} lladdr 02:00:00:00:00:00 dev eth0", near.wrapper)

    def rejoin(self, other):
        for near, far in ((self, other), (other, self)):
            _ip(f"neigh del {far.address} dev eth0", near.wrapper)
