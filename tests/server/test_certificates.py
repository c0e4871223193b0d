import ssl
import stat
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509

from embryo_core.common.errors import UserError
from embryo_core.records.roles import OWNER, Role
from embryo_core.server.certificates import fingerprint, own_certificate
from embryo_core.services import accounts
from tests.helpers import BIN, embryo
from tests.serving import serving

NOW = datetime(2027, 1, 1, tzinfo=UTC)
HOSTS = ["Embryo.lab.example", "labör", "192.0.2.7"]


def flipped(content):
    """One letter changes: in a key, of its secret."""
    at = 100
    return content[:at] + (b"B" if content[at : at + 1] == b"A" else b"A") + content[at + 1 :]


DAMAGE = {
    "emptied": lambda path: path.write_bytes(b""),
    "truncated": lambda path: path.write_bytes(path.read_bytes()[:150]),
    "altered": lambda path: path.write_bytes(flipped(path.read_bytes())),
    "line end altered": lambda path: path.write_bytes(path.read_bytes().replace(b"\n", b"\v", 1)),
    "removed": lambda path: path.unlink(),
}


@pytest.fixture
def files(tmp_path):
    return own_certificate(tmp_path, HOSTS, NOW)


def is_renewed(files, hosts=HOSTS, now=NOW):
    before = fingerprint(files.certificate)
    own_certificate(files.key.parents[1], hosts, now)
    return fingerprint(files.certificate) != before


def test_it_is_kept_for_a_year_and_always_starts_with_a_year_left(files):
    assert not is_renewed(files, HOSTS[::-1], NOW + timedelta(days=366))
    ends = x509.load_pem_x509_certificate(files.certificate.read_bytes()).not_valid_after_utc
    assert is_renewed(files, now=ends - timedelta(days=366))


def test_it_is_made_anew_for_other_names_or_a_clock_that_was_ahead(files):
    assert is_renewed(files, now=NOW - timedelta(days=30))
    assert is_renewed(files, [*HOSTS, "another"])
    assert is_renewed(files, HOSTS)


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("part", ["certificate", "key"])
def test_a_damaged_file_is_made_anew(files, tmp_path, part, damage):
    before = fingerprint(files.certificate)
    DAMAGE[damage](getattr(files, part))
    ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(*own_certificate(tmp_path, HOSTS, NOW))
    assert fingerprint(files.certificate) != before


def test_a_key_of_another_certificate_is_replaced(files, tmp_path_factory):
    own_certificate(tmp_path_factory.mktemp("other"), HOSTS, NOW).key.replace(files.key)
    assert is_renewed(files)


def test_only_the_owner_can_read_it_even_after_a_careless_copy(files, tmp_path):
    kept = [files.key.parent, *files]
    for path in kept:
        path.chmod(0o755)
    own_certificate(tmp_path, HOSTS, NOW)
    assert [stat.S_IMODE(path.stat().st_mode) for path in kept] == [0o700, 0o600, 0o600]


def test_what_is_no_name_is_refused(tmp_path):
    with pytest.raises(UserError, match=r'"lab\.\.example" is neither'):
        own_certificate(tmp_path, ["lab..example"], NOW)


def test_files_that_are_no_certificate_are_named_before_serving(files):
    refused = embryo("serve", "--cert", files.key, "--key", files.certificate, status=2)
    assert f"{files.key} and" in refused.stderr and not refused.stdout


def test_a_name_with_other_letters_is_served_as_browsers_send_it(workspace):
    accounts.add(workspace, OWNER, "maria", Role.ADMIN, "correct horse")
    with serving(BIN / "embryo", "serve", "--name", "büro.lab", "--port") as server:
        assert server.ask("/login", Host="xn--bro-hoa.lab").status == 200
