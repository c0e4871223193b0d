import os

import pytest

from embryo_core.common import windows_runtime
from embryo_core.common.errors import UserError
from embryo_core.records.roles import OWNER, Role
from embryo_core.services import accounts
from tests.helpers import BIN, wait_until
from tests.server.test_guard import statuses
from tests.serving import serving

FILLED_FORM = "name=ann&password=correct+horse"
NAME = "embryo.lab.example"


@pytest.fixture
def account(workspace):
    accounts.add(workspace, OWNER, "ann", Role.ADMIN, "correct horse")


def test_behind_a_proxy_it_opens_a_browser_here_and_serves_only_what_came_by_https(
    account, tmp_path
):
    opened = tmp_path / "opened"
    environment = os.environ | {"BROWSER": f"sh -c 'echo %s > {opened}'"}
    command = [BIN / "embryo", "serve", "--open", "--name", NAME, "--port"]
    with serving(*command, env=environment) as server:
        assert wait_until(lambda: opened.exists() and opened.read_text()) == f"{server.url}\n"

        for client in ({}, {"X_Forwarded_For": "192.0.2.7"}):
            by_https = {"Host": NAME, "X_Forwarded_Proto": "https", **client}
            cookie = server.ask("/login", "POST", FILLED_FORM, **by_https).headers["set-cookie"]
            assert "secure" in cookie.lower()
            assert statuses(server, Cookie=cookie.partition(";")[0], **by_https) == (200, 101)
            by_http = by_https | {"X_Forwarded_Proto": "http"}
            assert server.ask("/login", "POST", FILLED_FORM, **by_http).status == 403
        form = server.ask("/login", Host=NAME, X_Forwarded_For="192.0.2.7")
        assert (form.status, form.body) == (403, b"Other computers are served over https only.")


def test_a_missing_visual_cpp_library_is_named_with_its_installer():
    with pytest.raises(UserError, match=r"Visual C\+\+ .* msvcp_absent.dll .*vc_redist.x64.exe"):
        windows_runtime.require(["msvcp_absent.dll"])
