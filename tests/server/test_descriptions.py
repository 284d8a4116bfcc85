"""A model that is never shown the server's instructions still gets the rules, from descriptions and results."""

import pytest
from support import page, use

pytestmark = pytest.mark.anyio
RULES_FOR_READINGS = ["`citation`", "exactly", "`warnings`", "not permission", "verify_citation", "from memory"]
# Claude Code cuts a description here.
MAX_BYTES = 2048


@pytest.fixture
def site(repo):
    repo.configure(incidents={})
    repo.commit({"DiskFull.md": page("Disk full", "```sh\nlogctl rotate --keep 5\n```")})
    return repo


async def test_each_description_has_the_rules_for_its_tool_and_is_shown_whole(site):
    async with site.stdio() as client:
        descriptions = {tool.name: tool.description for tool in (await client.list_tools()).tools}
    assert max(len(text.encode()) for text in descriptions.values()) < MAX_BYTES
    expected = {
        "read_runbook": [*RULES_FOR_READINGS, "next_cursor"],
        "search_runbooks": [*RULES_FOR_READINGS, "`also`", "`strong`"],
        "find_runbook_for_alert": [*RULES_FOR_READINGS, "as it arrived", "`certain`"],
        "verify_citation": ["`adapted`", "`differences`", "not the runbook's", "not permission"],
        "propose_remediation": ["Nothing is executed"],
        "confirm_remediation": ["You cannot answer for them"],
    }
    lacking = [(name, rule) for name, rules in expected.items() for rule in rules if rule not in descriptions[name]]
    assert lacking == []


async def test_a_miss_or_a_changed_command_says_what_to_do(site):
    async with site.stdio() as client:
        citation = (await use(client, "read_runbook", service="diskfull"))["citation"]
        unknown = await use(client, "read_runbook", service="payroll")
        no_alert = await use(client, "find_runbook_for_alert", alert="PayrollLate")
        no_hit = await use(client, "search_runbooks", query="payroll late")
        changed = await use(client, "verify_citation", citation=citation, command="logctl rotate --all")
        adapted = await use(client, "verify_citation", citation=citation, command="logctl rotate --keep 9")
    assert "say that there is no runbook" in unknown["message"]
    assert "from memory" in no_alert["message"]
    assert "from memory" in str(no_hit)
    assert "Tell the operator" in changed["message"]
    assert "operator" in adapted["message"]
