"""What other devices need to reach this machine: its addresses, and a certificate for HTTPS."""

import datetime
import ipaddress
import ssl
from contextlib import suppress
from pathlib import Path

import ifaddr
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from tailmark.core.errors import TailmarkError
from tailmark.site.cache import cache_folder, cache_key, replacing
from tailmark.site.server import Certificate

# Apple's systems refuse a certificate that lasts much longer.
LIFETIME = datetime.timedelta(days=365)
RENEWAL_MARGIN = datetime.timedelta(days=30)
# Allows for a device whose clock is behind.
BACKDATING = datetime.timedelta(days=1)
# Containers' bridges and tunnels, which a phone in the same room seldom reaches.
VIRTUAL_ADAPTERS = ("br-", "bridge", "docker", "tailscale", "tun", "utun", "veth", "virbr", "vmnet")


def lan_addresses() -> list[str]:
    """IPv4 addresses, the likeliest first. Read from the interfaces: nothing is sent."""
    found = [
        (adapter.nice_name.lower().startswith(VIRTUAL_ADAPTERS), ipaddress.IPv4Address(entry.ip))
        for adapter in ifaddr.get_adapters()
        for entry in adapter.ips
        if isinstance(entry.ip, str)
    ]
    found.sort(key=lambda item: (item[0], not item[1].is_private))
    usable = (str(ip) for _, ip in found if not ip.is_loopback and not ip.is_link_local)
    return list(dict.fromkeys(usable))


def own_certificate(chain: Path, key: Path | None) -> Certificate:
    """The user's PEM files, once they are seen to work. Without `key`, it must be in `chain`."""
    certificate = Certificate(chain, key or chain)
    for flag, path in zip(("--cert", "--key"), certificate, strict=True):
        if not path.is_file():
            raise TailmarkError(f"{flag}: there is no file {path}.")
    try:
        _load(certificate)
    except OSError as error:
        raise TailmarkError(
            f"Cannot use the certificate {chain} with the key in {certificate.key}: {error}. "
            "Give --cert and --key a matching pair in PEM format, the key without a passphrase."
        ) from error
    return certificate


def generated_certificate(hosts: list[str]) -> Certificate:
    """Self-signed, and kept, so that a device that has accepted it once does not ask again."""
    names = sorted({"localhost", "127.0.0.1", "::1", *hosts})
    folder = cache_folder("certificates", cache_key(*names))
    certificate = Certificate(folder / "certificate.pem", folder / "key.pem")
    now = datetime.datetime.now(datetime.UTC)
    with suppress(OSError, ValueError):
        _load(certificate)
        if _leaf(certificate).not_valid_after_utc > now + RENEWAL_MARGIN:
            return certificate
    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "Tailmark")])
    signed = (
        x509.CertificateBuilder()
        .subject_name(subject)
        .issuer_name(subject)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - BACKDATING)
        .not_valid_after(now + LIFETIME)
        .add_extension(x509.SubjectAlternativeName(map(_general_name, names)), critical=False)
        # Not an authority: a device that trusts it trusts nothing else through it.
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, pkcs8 = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    with replacing(certificate.key, mode=0o600) as stream:
        stream.write(key.private_bytes(pem, pkcs8, serialization.NoEncryption()))
    with replacing(certificate.chain) as stream:
        stream.write(signed.public_bytes(pem))
    return certificate


def certified_names(certificate: Certificate) -> list[str]:
    """The host names under which other devices will accept it."""
    try:
        extension = _leaf(certificate).extensions.get_extension_for_class(
            x509.SubjectAlternativeName
        )
    except (x509.ExtensionNotFound, ValueError):
        return []
    names = extension.value.get_values_for_type(x509.DNSName)
    return [name for name in names if "*" not in name and name != "localhost"]


def fingerprint(certificate: Certificate) -> str:
    return _leaf(certificate).fingerprint(hashes.SHA256()).hex()


def _load(certificate: Certificate) -> None:
    # An empty password, or OpenSSL would stop to ask for one.
    ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(*certificate, password="")


def _leaf(certificate: Certificate) -> x509.Certificate:
    return x509.load_pem_x509_certificates(certificate.chain.read_bytes())[0]


def _general_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host.encode("idna").decode())
