"""The last commit, from a fresh clone and from its Debian package, each on a bare machine."""

import os
import secrets
import subprocess
from contextlib import closing

import pytest
from engine import ROOT, docker, wait_for

INSTALL = "apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends"

# systemd gets the container's own subtree of cgroups, and the right to make the service's namespaces.
SYSTEMD_OPTIONS = "--cap-add SYS_ADMIN --security-opt apparmor=unconfined --cgroupns private --tmpfs /run"
BOOT = f"""{INSTALL} systemd dbus
umount --recursive /sys/fs/cgroup
mount -t cgroup2 cgroup2 /sys/fs/cgroup
container=docker exec /lib/systemd/systemd --unit basic.target
"""


class Machine:
    """A container of the base image."""

    def __init__(self, script="exec sleep infinity", options="--init"):
        self.name = f"lapse-test-machine-{secrets.token_hex(4)}"
        image = os.environ["LAPSE_BASE_IMAGE"]
        docker("run", "--detach", "--name", self.name, *options.split(), image, "bash", "-ec", script)

    def close(self):
        docker("rm", "--force", self.name)

    def run(self, script):
        return docker("exec", "--workdir", "/root", self.name, "bash", "-ec", script)

    def put(self, file):
        docker("cp", file, f"{self.name}:/root/")

    def install(self, package):
        self.put(package)
        self.run(f"{INSTALL} --reinstall ./{package.name}")

    def call(self, command, port=6379):
        """The reply's lines. A bare machine has no Redis client."""
        talk = f"exec 3<>/dev/tcp/127.0.0.1/{port}; printf '%s\\r\\n' '{command}' QUIT >&3; cat <&3"
        return self.run(talk).splitlines()[:-1]


def assert_runs_the_main_job(machine, command):
    machine.run(f"rm -rf lapse-data up.*; ({command} & echo $! >up.pid; wait; touch up.ended) &>up.log &")
    wait_for(lambda: machine.run("grep Ctrl-C up.log || find up.ended 2>/dev/null || true"), seconds=1500)
    assert "lapse is up" in machine.run("cat up.log")
    ports = (6379, 6380, 6381)
    assert machine.call("SET key x EX 3600") == ["+OK"]
    wait_for(lambda: all(machine.call("GET key", port) == ["$1", "x"] for port in ports))
    assert machine.call("PEXPIRE key 20") == [":1"]
    wait_for(lambda: all("expired_keys:1" in machine.call("INFO", port) for port in ports))
    assert [machine.call("DBSIZE", port) for port in ports] == [[":0"]] * 3
    machine.run("kill $(<up.pid); until [ -e up.ended ]; do sleep 0.1; done")


@pytest.fixture(scope="module")
def builder(tmp_path_factory):
    """A machine on which deploy/up has worked, from a clone in /root/lapse."""
    origin = tmp_path_factory.mktemp("origin") / "lapse.git"
    subprocess.run(["git", "clone", "--quiet", "--bare", "--depth=1", ROOT.as_uri(), origin], check=True)
    with closing(Machine()) as machine:
        machine.put(origin)
        machine.run(f"{INSTALL} git; chown -R root lapse.git; git clone --quiet file:///root/lapse.git")
        assert_runs_the_main_job(machine, "lapse/deploy/up")
        yield machine


@pytest.fixture(scope="module")
def package(builder, tmp_path_factory):
    builder.run(f"{INSTALL} dpkg-dev file; cd lapse/build; cpack; cp lapse_*.deb /root/lapse.deb")
    file = tmp_path_factory.mktemp("package") / "lapse.deb"
    docker("cp", f"{builder.name}:/root/lapse.deb", file)
    return file


@pytest.fixture
def machine(package):
    with closing(Machine()) as machine:
        machine.install(package)
        yield machine


@pytest.fixture
def booted(package):
    with closing(Machine(BOOT, SYSTEMD_OPTIONS)) as machine:
        wait_for(
            lambda: machine.run("systemctl is-active basic.target 2>&1 || true") == "active", seconds=600
        )
        machine.run("rm -f /usr/sbin/policy-rc.d")  # Debian's images forbid packages to stop services.
        machine.install(package)
        yield machine


def test_an_installation_works_without_its_clone(builder):
    builder.run("cmake --install lapse/build; mv lapse elsewhere")
    try:
        assert_runs_the_main_job(builder, "lapse up")
        assert builder.run("find /etc -name 'lapse*'") == ""
    finally:
        builder.run("mv elsewhere lapse")


def test_the_package_brings_what_it_needs_and_no_compiler_or_systemd(machine):
    assert machine.run("command -v cc cmake systemctl || true") == ""
    assert_runs_the_main_job(machine, "lapse up")


def test_the_configuration_outlives_a_removal_and_the_data_a_purge(machine, package):
    def state():
        return machine.run(
            "stat -c '%U %a' /etc/lapse{,/lapse.conf} /var/lib/lapse; tail -1 /etc/lapse/*.conf"
        )

    machine.run("echo 'port 7000' >>/etc/lapse/lapse.conf; echo kept >/var/lib/lapse/data")
    assert state().splitlines() == ["lapse 750", "lapse 640", "lapse 750", "port 7000"]
    before = state()
    machine.install(package)
    assert state() == before
    machine.run("dpkg --remove lapse")
    assert state() == before
    machine.run("dpkg --purge lapse")
    assert machine.run("find /etc /usr -name 'lapse*'") == ""
    assert machine.run("cat /var/lib/lapse/data; stat -c %U /var/lib/lapse").split() == ["kept", "lapse"]


def test_the_service_runs_only_when_asked_and_comes_back_from_a_crash(booted, package):
    def show(name):
        return booted.run(f"systemctl show --value --property {name} lapse")

    assert (show("UnitFileState"), show("ActiveState")) == ("disabled", "inactive")
    assert booted.run("systemd-analyze verify lapse.service --man=no 2>&1") == ""
    booted.run("systemd-analyze security --threshold=15 lapse.service")
    booted.run("systemctl enable --now lapse")
    assert booted.call("SET key x") == ["+OK"]
    pid = show("MainPID")
    booted.install(package)
    assert show("MainPID") == pid

    booted.run(f"kill -9 {pid}")
    wait_for(lambda: show("MainPID") not in ("0", pid) and show("ActiveState") == "active")
    assert booted.call("GET key") == ["$1", "x"]
    pid = show("MainPID")
    booted.run(f"dpkg --purge lapse; [ ! -e /proc/{pid} ]")
    assert booted.run("find /etc/systemd -name 'lapse*'") == ""


def test_the_services_restrictions_allow_all_that_a_node_does(booted):
    booted.run("""
        runuser -u lapse -- lapse certs /etc/lapse/certs
        sed -Ei 's/^#(tls-|unixsocket)/\\1/' /etc/lapse/lapse.conf
        # With no error number, a forbidden system call is fatal and cannot pass unseen.
        sed -i '/^SystemCallErrorNumber/d; /^Restart=/d' /usr/lib/systemd/system/lapse.service
        systemctl daemon-reload
        systemctl start lapse
        cd /etc/lapse/certs
        lapse-server --dir /root --port 7000 --tls-port 7001 --replicaof localhost 6379 --daemonize yes \\
            --tls-cert-file node.crt --tls-key-file node.key --tls-ca-cert-file ca.crt
    """)
    script = "return redis.call([[SET]], KEYS[1], cjson.encode(bit.bor(1, 2)))"
    assert booted.call(f'EVAL "{script}" 1 key') == ["+OK"]
    wait_for(lambda: booted.call("GET key", 7000) == ["$1", "3"])
    tls = "--cacert ca.crt --cert client.crt --key client.key"
    booted.run(f"cd /etc/lapse/certs; lapse verify localhost:6380 localhost:7001 {tls}")
    for command in ("SAVE", "CONFIG SET maxclients 12000", "CONFIG REWRITE"):
        assert booted.call(command) == ["+OK"]

    assert booted.call("REPLICAOF NO ONE", 7000) == ["+OK"]
    assert booted.call("SET key y", 7000) == ["+OK"]
    booted.call("REPLICAOF localhost 7000")  # By name, to use the resolver.
    wait_for(lambda: booted.call("GET key") == ["$1", "y"])
    booted.run("systemctl restart lapse; systemctl stop lapse")
    log = booted.run("journalctl --unit lapse --output cat")
    assert log.count("Deactivated successfully") == 2, log
