"""What `cmake --install` gives. tests/compose has the Debian package and the service."""

import os
import re
from contextlib import ExitStack, closing

import pytest

from harness import LAPSE, Connection, run, sync, wait_for
from harness.local_group import LocalGroup
from harness.programs import BUILD, ROOT


def install(prefix, **environment):
    # Naming the component spares install_manifest.txt, the record of a real installation.
    command = ("cmake", "--install", BUILD, "--component", "lapse", "--prefix", prefix)
    result = run(*command, env=os.environ | environment)
    assert result.returncode == 0, result.stderr


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install") / "a prefix"
    install(folder)
    return folder


def test_a_key_is_read_on_the_replicas_and_then_expires_on_every_node(prefix, tmp_path, free_port):
    with ExitStack() as running:
        group = running.enter_context(
            closing(LocalGroup(tmp_path, free_port(3), program=prefix / "bin/lapse"))
        )
        group.wait_for_output("Ctrl-C")
        assert {os.readlink(f"/proc/{pid}/exe") for pid in group.pids()} == {f"{prefix}/bin/lapse-server"}
        nodes = [running.enter_context(Connection(group.port + i)) for i in range(3)]
        assert nodes[0].pipeline([("SET", "key", "x", "EX", 3600), ("WAIT", 2, 0)]) == ["OK", 2]
        assert [node.call("GET", "key") for node in nodes] == [b"x"] * 3
        assert nodes[0].call("PEXPIRE", "key", 20) == 1
        wait_for(lambda: all(b"expired_keys:1\r" in node.call("INFO") for node in nodes), "the expiry")
        assert [node.call("DBSIZE") for node in nodes] == [0] * 3


def test_a_staged_installation_stays_under_its_prefix_and_names_its_final_place(tmp_path):
    stage, final = tmp_path / "stage", tmp_path / "final"
    install(final, DESTDIR=str(stage))
    staged = stage / final.relative_to("/")
    assert not final.exists()
    assert all(staged in file.parents for file in stage.rglob("*") if file.is_file())
    assert (
        f'\nExecStart="{final}/bin/lapse-server" '
        in (staged / "lib/systemd/system/lapse.service").read_text()
    )


def test_the_links_of_the_manual_lead_to_installed_files(prefix):
    pages = list((prefix / "share/doc/lapse").rglob("*.md"))
    links = {page.parent / to for page in pages for to in re.findall(r"]\(([\w./-]+)[#)]", page.read_text())}
    assert links
    assert [link for link in links if not link.exists()] == []


class TestManualPages:
    @staticmethod
    def words(text):
        return " ".join(word for word in text.split() if word != "*")

    def read(self, prefix, name):
        page = prefix / f"share/man/man1/{name}.1"
        result = run("groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=500n", page)
        assert (result.returncode, result.stderr) == (0, "")
        assert not re.search(r"@\w+@", result.stdout)
        return result.stdout

    def test_the_tools_has_the_help_of_every_command(self, prefix):
        page = self.words(self.read(prefix, "lapse"))
        commands = re.findall(r"^  (\S+)", run(LAPSE, "--help").stdout, re.MULTILINE)
        assert "up" in commands
        for command in commands:
            assert self.words(run(LAPSE, command, "--help").stdout.removeprefix("Usage:")) in page

    def test_the_servers_has_the_help_with_each_directive_on_its_own_line(self, prefix):
        page = self.read(prefix, "lapse-server")
        usage, details = run(prefix / "bin/lapse-server", "--help").stdout.split("\n\n", 1)
        assert self.words(usage.removeprefix("Usage:")) in self.words(page)
        assert self.words(details) in self.words(page)
        live = re.findall(r"^\* (--\S+)", details, re.MULTILINE)
        assert live
        assert re.findall(r"^ +(--\S+) .* \*(?: |$)", page, re.MULTILINE) == live


class TestSampleConfiguration:
    @pytest.fixture
    def sample(self, prefix, tmp_path, certificates):
        """Its text, with the service's folders moved into the test's."""
        text = (prefix / "share/lapse/lapse.conf").read_text()
        text = text.replace("/etc/lapse/certs", str(certificates.folder))
        return text.replace("/var/lib/lapse", str(tmp_path)).replace("/run/lapse", str(tmp_path))

    def test_as_it_stands_it_serves_loopback_alone_and_logs_to_disk(self, sample, tmp_path, start_node):
        (tmp_path / "lapse.conf").write_text(sample)
        node = start_node(tmp_path / "lapse.conf", identity=None, dir=None)
        settings = [node.call("CONFIG", "GET", name)[1] for name in ("bind", "protected-mode", "appendonly")]
        assert settings == [b"127.0.0.1 -::1", b"yes", b"yes"]
        assert (tmp_path / "lapse-data").is_dir()

    def test_all_its_examples_together_make_a_replica(self, sample, tmp_path, start_node, free_port):
        (tmp_path / "lapse.conf").write_text(re.sub(r"(?m)^#(?=[a-z])", "", sample))
        password = re.search(r'#masterauth "(.*)"', sample)[1]
        primary = start_node(requirepass=password)
        here = {"bind": "127.0.0.1", "tls_port": free_port(), "replicaof": ("127.0.0.1", primary.port)}
        here["metrics_port"] = free_port()
        replica = start_node(tmp_path / "lapse.conf", identity=None, requirepass=password, **here)
        assert primary.call("SET", "key", "x") == "OK"
        sync(primary, replica)
        assert replica.call("GET", "key") == b"x"


class TestComposeFiles:
    @staticmethod
    def file_of_a_drill(program, folder):
        """Asks a stand-in for Docker, which fails at the first step that names the file."""
        (folder / "docker").write_text('#!/bin/sh\n[ "$4" != --file ] || { echo "$5" >file; exit 1; }\n')
        (folder / "docker").chmod(0o755)
        assert "could not build" in run(program, "drill", cwd=folder, env={"PATH": str(folder)}).stderr
        return (folder / "file").read_text().strip()

    def test_a_drill_in_the_build_folder_uses_the_checkouts(self, tmp_path):
        assert self.file_of_a_drill(LAPSE, tmp_path) == f"{ROOT}/deploy/compose.yaml"

    def test_an_installed_drill_uses_the_installed_ones_even_through_a_link(self, prefix, tmp_path):
        (tmp_path / "link").symlink_to(prefix / "bin/lapse")
        assert (
            self.file_of_a_drill(tmp_path / "link", tmp_path) == f"{prefix}/share/lapse/deploy/compose.yaml"
        )

    def test_they_come_with_all_that_the_image_is_built_from(self, prefix):
        def context(root):
            parts = re.findall(r"(?m)^!(.*)", (root / ".dockerignore").read_text())
            parts = [root / part for part in (*parts, "deploy/Dockerfile")]
            files = [file for part in parts for file in (part, *part.rglob("*")) if file.is_file()]
            return {file.relative_to(root): os.access(file, os.X_OK) for file in files}

        assert context(prefix / "share/lapse") == context(ROOT)
