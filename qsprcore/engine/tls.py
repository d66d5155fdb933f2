"""Mutual TLS: whoever can talk to a Dask scheduler can run code on it."""

import os
import socket
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from distributed import Security
from platformdirs import user_config_path

from qsprcore.errors import InputError

FILES = ("ca.crt", "tls.crt", "tls.key")  # as in a Kubernetes TLS secret
VALID_DAYS = 1825


class _Security(Security):
    def get_listen_args(self, role: str) -> dict[str, Any]:
        """A scheduler that listens everywhere goes by its host's name, which each node resolves.

        Dask would give the address that leads to the internet, which compute nodes seldom reach.
        """
        return super().get_listen_args(role) | {"default_host": socket.gethostname()}


def certificate_folder(given: str | Path | None = None) -> Path:
    default = os.environ.get("QSPR_TLS") or user_config_path("qsprcore") / "tls"
    return Path(given or default).expanduser().absolute()


def has_certificates(folder: Path) -> bool:
    return all((folder / name).is_file() for name in FILES)


def write_certificates(folder: Path) -> None:
    """Make one self-signed key for all members. Dask gives every certificate the same rights."""
    if any((folder / name).exists() for name in FILES):
        raise InputError(f"{folder} already holds certificates. Remove them to make new ones.")
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "qsprcore")])
    now = datetime.now(UTC)
    certificate = (
        x509.CertificateBuilder()
        .subject_name(name)
        .issuer_name(name)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - timedelta(days=1))  # a node's clock may be behind
        .not_valid_after(now + timedelta(days=VALID_DAYS))
        .sign(key, hashes.SHA256())
        .public_bytes(serialization.Encoding.PEM)
    )
    secret = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for file, content in zip(FILES, (certificate, certificate, secret), strict=True):
        (folder / file).touch(mode=0o600, exist_ok=False)
        (folder / file).write_bytes(content)


def read_security(folder: Path) -> Security:
    if not has_certificates(folder):
        raise InputError(
            f"{folder} lacks {', '.join(FILES)}. Point QSPR_TLS at the scheduler's certificates; "
            "`qspr cluster certs` makes new ones."
        )
    authority, certificate, key = (str(folder / name) for name in FILES)
    roles = ("client", "scheduler", "worker")
    return _Security(
        require_encryption=True,
        tls_ca_file=authority,
        **{f"tls_{role}_cert": certificate for role in roles},
        **{f"tls_{role}_key": key for role in roles},
    )
