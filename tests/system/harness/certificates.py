"""Certificates from `lapse certs`, and unusual ones from the openssl program."""

import ssl
import tempfile
from dataclasses import dataclass
from pathlib import Path

from harness.programs import LAPSE, run


@dataclass(frozen=True)
class Identity:
    """A certificate, its key, and the authority that its holder trusts."""

    cert: Path
    key: Path
    ca: Path

    def directives(self):
        return {"tls_cert_file": self.cert, "tls_key_file": self.key, "tls_ca_cert_file": self.ca}

    def context(self):
        """For dialling a node."""
        context = ssl.create_default_context(cafile=self.ca)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        context.load_cert_chain(self.cert, self.key)
        return context


class Authority:
    """A folder filled by `lapse certs`. Two of them do not trust each other."""

    def __init__(self, folder, *hosts):
        _run_checked(LAPSE, "certs", folder, *hosts)
        self.folder = folder
        self.ca = folder / "ca.crt"
        self.node = Identity(folder / "node.crt", folder / "node.key", self.ca)
        self.client = Identity(folder / "client.crt", folder / "client.key", self.ca)

    def mint(self, names="DNS:localhost,IP:127.0.0.1", usage="serverAuth,clientAuth", days=1):
        """Signs a certificate that is a good node's but for the arguments. With days=-1 it has expired."""
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        cert, key, request, extensions = (folder / name for name in ("crt", "key", "csr", "extensions"))
        extensions.write_text(f"subjectAltName={names}\nextendedKeyUsage={usage}\n")
        _run_checked(
            *("openssl", "req", "-new", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc"),
            *("-subj", "/CN=minted", "-keyout", key, "-out", request),
        )
        _run_checked(
            *("openssl", "x509", "-req", "-in", request, "-extfile", extensions, "-days", days),
            *("-CA", self.ca, "-CAkey", self.folder / "ca.key", "-out", cert),
        )
        return Identity(cert, key, self.ca)


def _run_checked(*command):
    result = run(*command)
    assert result.returncode == 0, result.stderr
