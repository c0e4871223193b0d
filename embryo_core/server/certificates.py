"""The certificate that the server makes for itself, when it serves a network and is given none."""

import ipaddress
import ssl
from collections.abc import Iterable
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID
from filelock import FileLock

from embryo_core.common import private
from embryo_core.common.errors import UserError

FOLDER = "tls"
# Apple's systems refuse a certificate that lasts longer.
LIFETIME = timedelta(days=825)
# It is renewed only at a start, after which the server may run for a year.
LEAST_LEFT = timedelta(days=400)
# A browser's clock may be behind ours.
BACKDATED_BY = timedelta(days=1)


class CertificateFiles(NamedTuple):
    certificate: Path
    key: Path


def own_certificate(home: Path, hosts: Iterable[str], now: datetime) -> CertificateFiles:
    """The one in the workspace, made anew unless it is whole, lasts, and is for these hosts."""
    names = {_name_of(host) for host in hosts}
    folder = private.make_folder(home / FOLDER)
    files = CertificateFiles(folder / "certificate.pem", folder / "key.pem")
    # A careless copy may have opened it to others.
    folder.chmod(private.OWNER_ONLY)
    with FileLock(folder / "lock", mode=private.OWNERS_FILE):
        if not _still_serves(files, names, now):
            _make(files, names, now)
        for path in files:
            path.chmod(private.OWNERS_FILE)
    return files


def fingerprint(certificate: Path) -> str:
    """Its SHA-256, for comparing with what a browser shows."""
    parsed = x509.load_pem_x509_certificate(certificate.read_bytes())
    return parsed.fingerprint(hashes.SHA256()).hex(":").upper()


def as_browsers_send(host: str) -> str:
    try:
        return host.lower().encode("idna").decode()
    except UnicodeError as error:
        raise UserError(f'"{host}" is neither a host name nor an address.') from error


def check_pair(certificate: Path, key: Path) -> None:
    """As the server will read them. This also checks that the key is the certificate's."""
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise UserError(
            f"{certificate} and {key} are not a certificate and its key, in PEM with no passphrase."
        ) from error


def _name_of(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(as_browsers_send(host))


def _still_serves(files: CertificateFiles, names: set[x509.GeneralName], now: datetime) -> bool:
    try:
        certificate = x509.load_pem_x509_certificate(files.certificate.read_bytes())
        certificate.verify_directly_issued_by(certificate)
        # Only this notices a key whose secret no longer fits its public half.
        serialization.load_pem_private_key(files.key.read_bytes(), password=None)
        check_pair(*files)
        named = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName)
    except Exception:  # The libraries' errors for a damaged file share no base.
        return False
    return (
        set(named.value) == names
        and certificate.not_valid_before_utc <= now <= certificate.not_valid_after_utc - LEAST_LEFT
    )


def _make(files: CertificateFiles, names: set[x509.GeneralName], now: datetime) -> None:
    """It is no authority, so a computer that trusts it trusts it for these names alone."""
    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "Embryo Core")])
    start = now - BACKDATED_BY
    certificate = (
        x509.CertificateBuilder()
        .subject_name(subject)
        .issuer_name(subject)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(start)
        # The last second counts as part of its life.
        .not_valid_after(start + LIFETIME - timedelta(seconds=1))
        .add_extension(x509.SubjectAlternativeName(sorted(names, key=str)), critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    files.key.write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    files.certificate.write_bytes(certificate.public_bytes(pem))
