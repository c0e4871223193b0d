import pytest

from embryo_core.common.errors import UserError
from embryo_core.records.roles import OWNER, Role, User
from embryo_core.server.login import open_visit
from embryo_core.services import accounts, demo_workspace, logins


def test_a_visitor_is_the_owner_only_while_there_are_no_accounts(workspace):
    assert open_visit("", in_demo=False).user == OWNER
    accounts.add(workspace, OWNER, "ann", Role.CLINICIAN, "correct horse")
    for in_demo in (False, True):
        with pytest.raises(UserError, match="login has ended"):
            open_visit("", in_demo)


def test_a_user_keeps_their_role_in_the_demo(workspace):
    accounts.add(workspace, OWNER, "ann", Role.CLINICIAN, "correct horse")
    visit = open_visit(logins.log_in(workspace, "ann", "correct horse"), in_demo=True)
    assert visit.user == User("ann", Role.CLINICIAN)
    assert demo_workspace.is_demo(visit.workspace)
