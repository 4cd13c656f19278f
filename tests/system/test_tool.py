"""The lapse program: its command line, `lapse certs` and `lapse up`."""

import os
import re
import shutil
import signal
import ssl
import subprocess
from contextlib import ExitStack

import pytest

from harness import LAPSE, PATIENCE_S, Authority, Connection, run, wait_for
from harness.group import ACK_TIMEOUT_MS
from harness.local_group import LocalGroup
from harness.ports import is_listening

FILES = {"ca.crt", "ca.key", "node.crt", "node.key", "client.crt", "client.key"}


def test_version_and_help():
    assert re.fullmatch(r"lapse \d+\.\d+\.\d+\n", run(LAPSE, "--version").stdout)
    for command in ("up", "certs"):
        assert f"\n  {command} " in run(LAPSE, "--help").stdout
        assert run(LAPSE, command, "--help").stdout.startswith(f"Usage: lapse {command} ")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "Commands:"),
        (["down"], 'unknown command "down"'),
        (["certs"], "name a folder"),
        (["certs", "--force"], 'unknown option "--force"'),
        *(
            (["certs", "folder", host], f'"{host}" is neither')
            for host in ("", "a b", "a,DNS:b", "db:6379", "a..b", "10.0.0.256", "-a", "a" * 64)
        ),
        (["up", "--port", "http"], '--port takes a number from 1 to 65535, not "http"'),
        (["up", "--port=0"], "from 1 to 65535"),
        (["up", "--port", "65534"], "would need port 65536"),
        (["up", "--replicas", "-1"], "from 0 to 64"),
        (["up", "--port"], "--port needs a value"),
        (["up", "--dir", ""], "--dir needs a value"),
        (["up", "--fast"], 'unknown option "--fast"'),
        (["up", "7000"], 'unknown option "7000"'),
    ],
)
def test_a_wrong_command_line_is_explained_and_does_nothing(tmp_path, arguments, cause):
    result = run(LAPSE, *arguments, cwd=tmp_path)
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr
    assert "Usage:" in result.stderr
    assert not any(tmp_path.iterdir())


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def verifies(folder, name, *options):
    command = ("openssl", "verify", "-x509_strict", "-CAfile", folder / "ca.crt", *options, folder / name)
    return run(*command).returncode == 0


class TestCerts:
    @pytest.fixture
    def folder(self, tmp_path):
        return Authority(tmp_path / "new" / "certs", "db.example", "*.pool.example", "192.0.2.7").folder

    def test_keys_are_private_whatever_the_umask(self, tmp_path):
        assert run(LAPSE, "certs", tmp_path, umask=0).returncode == 0
        modes = {file.name: file.stat().st_mode & 0o777 for file in tmp_path.iterdir()}
        assert modes == {name: 0o600 if name.endswith(".key") else 0o644 for name in FILES}

    def test_the_node_is_named_by_loopback_and_the_given_hosts_alone(self, folder):
        for name in ("localhost", "db.example", "a.pool.example"):
            assert verifies(folder, "node.crt", "-verify_hostname", name)
        for address in ("127.0.0.1", "::1", "192.0.2.7"):
            assert verifies(folder, "node.crt", "-verify_ip", address)
        assert not verifies(folder, "node.crt", "-verify_hostname", "other.example")

    def test_only_the_node_can_be_a_server(self, folder):
        assert verifies(folder, "node.crt", "-purpose", "sslserver")
        assert verifies(folder, "node.crt", "-purpose", "sslclient")
        assert verifies(folder, "client.crt", "-purpose", "sslclient")
        assert not verifies(folder, "client.crt", "-purpose", "sslserver")

    def test_a_clock_that_is_weeks_behind_or_years_ahead_accepts_them(self, folder):
        made = int((folder / "node.crt").stat().st_mtime)
        for days in (-29, 3600):
            assert verifies(folder, "node.crt", "-attime", made + days * 86400)

    def test_a_strict_python_client_accepts_them(self, start_node, free_port, certificates):
        port = free_port()
        node = start_node(tls_port=port)
        context = certificates.client.context()
        assert context.verify_flags & ssl.VERIFY_X509_STRICT
        assert node.connect(port=port, tls=context).call("PING") == "PONG"

    def test_a_second_run_changes_nothing(self, folder):
        before = contents(folder)
        result = run(LAPSE, "certs", folder, "db.example", "*.pool.example")
        assert (result.returncode, result.stdout.count("kept ")) == (0, 6)
        assert contents(folder) == before

    @pytest.mark.parametrize(
        "lost",
        [["node.crt"], ["client.crt", "client.key"], ["ca.crt", "node.crt", "client.crt"]],
        ids=" ".join,
    )
    def test_missing_files_are_made_to_fit_the_rest(self, folder, lost):
        for name in lost:
            (folder / name).unlink()
        before = contents(folder)
        Authority(folder).node.context()  # Fails unless the key is the certificate's.
        assert contents(folder).keys() == FILES
        assert contents(folder).items() >= before.items()
        assert verifies(folder, "node.crt")
        assert verifies(folder, "client.crt")

    def test_the_authoritys_key_may_be_kept_elsewhere(self, folder):
        (folder / "ca.key").unlink()
        assert run(LAPSE, "certs", folder).returncode == 0
        assert not (folder / "ca.key").exists()

    @pytest.mark.parametrize(
        ("lost", "foreign", "hosts", "cause"),
        [
            (["ca.crt", "ca.key"], [], [], "ca.crt is missing"),
            (["ca.key", "client.crt"], [], [], "cannot sign a new client.crt"),
            (["node.key"], [], [], "its key is missing"),
            (["client.crt"], ["node.key"], [], "its key is another certificate's"),
            (["client.crt"], ["node.key", "node.crt"], [], "node.crt cannot be used"),
            (["client.crt"], [], ["new.example"], "does not name new.example"),
        ],
    )
    def test_files_that_cannot_be_completed_are_left_alone(
        self, folder, certificates, lost, foreign, hosts, cause
    ):
        for name in lost:
            (folder / name).unlink()
        for name in foreign:
            shutil.copy(certificates.folder / name, folder)
        before = contents(folder)
        result = run(LAPSE, "certs", folder, *hosts)
        assert result.returncode == 1
        assert cause in result.stderr
        assert contents(folder) == before

    def test_a_damaged_file_is_named(self, folder):
        (folder / "node.key").write_text("damaged")
        result = run(LAPSE, "certs", folder)
        assert result.returncode == 1
        assert "node.key is not an unencrypted key" in result.stderr

    def test_runs_at_the_same_moment_make_one_set(self, tmp_path):
        runs = [subprocess.Popen([LAPSE, "certs", tmp_path]) for _ in range(4)]
        assert [process.wait(PATIENCE_S) for process in runs] == [0] * 4
        assert verifies(tmp_path, "node.crt")


def call(port, *words):
    with Connection(port) as connection:
        return connection.call(*words)


class TestUp:
    @pytest.fixture
    def up(self, tmp_path, free_port):
        def start(*options, port=None, is_awaited=True):
            group = LocalGroup(tmp_path, port or free_port(3), *options)
            running.callback(group.close)
            if is_awaited:
                group.wait_for_output("Ctrl-C")
            return group

        with ExitStack() as running:
            yield start

    def test_by_default_two_replicas_are_in_sync_when_it_says_how_to_connect(self, up, tmp_path):
        group = up()
        ports = range(group.port, group.port + 3)
        assert all(b"master_link_status:up" in call(port, "INFO") for port in ports[1:])
        assert re.findall(r"(\w+) +redis://127.0.0.1:(\d+)", group.output()) == [
            ("primary" if port == group.port else "replica", str(port)) for port in ports
        ]
        with Connection(group.port) as primary:
            assert primary.pipeline([("SET", "key", "x"), ("WAIT", 2, 0)]) == ["OK", 2]
        assert [call(port, "GET", "key") for port in ports] == [b"x"] * 3
        assert {file.name for file in (tmp_path / "lapse-data").iterdir()} == {
            "certs",
            *(f"{port}{suffix}" for port in ports for suffix in ("", ".log")),
        }

    @pytest.mark.parametrize("stop", [LocalGroup.press_ctrl_c, lambda group: group.process.terminate()])
    def test_it_stops_cleanly_and_starts_again_with_the_same_certificates(self, up, tmp_path, stop):
        folder = tmp_path / 'an "odd" name' / "group"
        group = up("--dir", folder, "--replicas", "1")
        certificates = contents(folder / "certs")
        stop(group)
        assert group.exit_status() == 0
        assert "lapse: " not in group.output()
        assert not any(is_listening(group.port + i) for i in range(2))
        up("--dir", folder, "--replicas", "1", port=group.port)
        assert contents(folder / "certs") == certificates

    def test_a_primary_can_run_alone(self, up):
        group = up("--replicas", "0")
        assert len(group.pids()) == 1
        assert call(group.port, "SET", "key", "x") == "OK"

    @pytest.mark.parametrize("busy", [0, 2], ids=["primary", "replica"])
    def test_a_busy_port_is_named_and_the_other_nodes_are_stopped(self, up, start_node, free_port, busy):
        port = free_port(3)
        stranger = start_node(port=port + busy)
        group = up(port=port, is_awaited=False)
        assert group.exit_status() == 1
        assert f"the node on port {stranger.port} exited" in group.output()
        assert "in use" in group.output()
        assert [is_listening(port + i) for i in range(3)] == [i == busy for i in range(3)]
        assert stranger.info("stats")["sync_full"] == 0

    def test_a_dead_node_is_reported_and_a_replica_can_take_over(self, up):
        group = up()
        wait_for(lambda: b"\nmembers:2" in call(group.port, "INFO"), "both replicas to be members")
        with Connection(group.port) as primary:
            assert primary.pipeline([("SET", "old", "x"), ("WAIT", 2, 0)]) == ["OK", 2]
        assert call(group.port + 1, "CONFIG", "SET", "replica-ack-timeout", ACK_TIMEOUT_MS) == "OK"
        os.kill(group.pids()[0], signal.SIGKILL)
        group.wait_for_output(f"the node on port {group.port} died of signal 9")
        assert call(group.port + 1, "REPLICAOF", "NO", "ONE") == "OK"
        assert call(group.port + 1, "SET", "key", "x") == "OK"
        group.press_ctrl_c()
        assert group.exit_status() == 0
        output = up(port=group.port).output()
        assert re.findall(r"(\w+) +redis://", output) == ["replica", "primary", "replica"]
        assert f"redis-cli -p {group.port + 1}" in output

    def test_data_and_roles_outlast_a_run_even_after_a_promotion(self, up):
        group = up("--replicas", "1")
        first, second, third = range(group.port, group.port + 3)
        with Connection(first) as primary:
            assert primary.pipeline([("SET", "old", "x"), ("WAIT", 1, 0)]) == ["OK", 1]
        assert call(second, "REPLICAOF", "NO", "ONE") == "OK"
        assert call(second, "SET", "new", "y") == "OK"
        group.press_ctrl_c()
        assert group.exit_status() == 0

        group = up(port=first)
        assert re.findall(r"(\w+) +redis://", group.output()) == ["replica", "primary", "replica"]
        assert f"redis-cli -p {second}" in group.output()
        for port in (first, second, third):
            wait_for(lambda port=port: call(port, "MGET", "old", "new") == [b"x", b"y"])

    def test_it_ends_with_its_last_node(self, up):
        group = up("--replicas", "1")
        for pid in group.pids():
            os.kill(pid, signal.SIGKILL)
        assert group.exit_status() == 1
        assert "was the last" in group.output()

    def test_a_suspended_node_is_stopped_too(self, up):
        group = up("--replicas", "0")
        os.kill(group.pids()[0], signal.SIGSTOP)
        group.press_ctrl_c()
        assert group.exit_status() == 0

    def test_no_node_outlives_it_when_it_is_killed(self, up):
        group = up()
        group.process.kill()
        wait_for(lambda: not any(is_listening(group.port + i) for i in range(3)), "the nodes to stop")

    def test_a_missing_server_program_is_named(self, tmp_path, free_port):
        result = run(shutil.copy(LAPSE, tmp_path), "up", "--port", free_port(3), cwd=tmp_path)
        assert result.returncode == 1
        assert f"cannot run {tmp_path}/lapse-server" in result.stderr

    def test_a_file_in_the_folders_place_is_named(self, tmp_path, free_port):
        (tmp_path / "taken").touch()
        result = run(LAPSE, "up", "--port", free_port(3), "--dir", "taken", cwd=tmp_path)
        assert (result.returncode, result.stderr) == (1, "lapse: taken is not a folder\n")
