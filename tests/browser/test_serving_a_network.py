import hashlib
import os
import shutil
import ssl

import pypdf
import pytest

from embryo_core.records.roles import OWNER, Role
from embryo_core.services import accounts
from tests.helpers import BIN, drawn
from tests.serving import Server, downloaded, in_memory, press, serving, upload

# An upload of this size is put in the temporary folder on its way.
PADDING = bytes(2_000_000)


def test_it_serves_with_its_own_certificate_and_outlives_its_temporary_folder(
    workspace, visit, tmp_path
):
    accounts.add(workspace, OWNER, "ann", Role.ADMIN, "correct horse")
    temporary, printed = tmp_path / "temporary", tmp_path / "printed"
    temporary.mkdir()
    with (
        printed.open("w") as output,
        serving(
            *(BIN / "embryo", "serve", "--host", "0.0.0.0", "--port"),
            certificate=workspace.path / "tls/certificate.pem",
            env=os.environ | {"TMPDIR": str(temporary)},
            stderr=output,
        ) as server,
    ):
        served = ssl.PEM_cert_to_DER_cert(ssl.get_server_certificate(("127.0.0.1", server.port)))
        assert hashlib.sha256(served).digest().hex(":").upper() in printed.read_text()
        with pytest.raises(ConnectionError):
            Server(server.port).ask("/login")

        page = visit(server.url, wait=False, ignore_https_errors=True)
        page.get_by_label("Name").fill("ann")
        page.get_by_label("Password").fill("correct horse")
        press(page, "Log in")
        for number, patient in enumerate(["BEFORE", "AFTER"]):
            upload(page, in_memory({f"{patient}-1_1.jpg": drawn(number) + PADDING}))
            press(page, "Save and rank")
            report = pypdf.PdfReader(downloaded(page, "Report for the notes"))
            assert patient in report.pages[0].extract_text()
            shutil.rmtree(temporary)
