"""What counts as a page's command: any whole one in its code, never a part, and never what it marks as output."""

import pytest
from test_commands import is_found, procedure

from runbook_gateway.documents.commands.finding import commands_in
from runbook_gateway.documents.document import parse_document


def listed(page):
    return list(commands_in(parse_document(page.encode()).markdown()))


@pytest.mark.parametrize("language", ["", "sh", "console", "text", "azurecli", "ruby", "bash:line-numbers", "{.zsh}"])
@pytest.mark.parametrize(
    "command",
    [
        "rake cache:warm['eu']",
        "bundle exec sidekiq",
        "frobnicate",
        "Shop::Order.find(7).retry!",
        "BGREWRITEAOF",
        "/chatops run feature list",
        "> /var/log/relay.log",
        'sum(rate(errors_total{job="web"}[5m]))',
    ],
)
def test_no_list_of_programs_or_languages_decides(language, command):
    assert is_found(command, command, language)


@pytest.mark.parametrize(
    "language, code, parts",
    [
        ("sh", "for p in a b\ndo\n  rm $p.log\n  sync\ndone", ["sync", "for p in a b"]),
        ("sh", "if full; then\nreboot\nelse\nsleep 1\nfi", ["reboot", "sleep 1"]),
        ("sh", "case $1 in\n  a) reboot ;;\n  b)\n    halt\n    ;;\nesac", ["halt"]),
        ("sh", "wipe()\n{\n  rm -r /data\n}", ["rm -r /data", "wipe()"]),
        ("sh", "(\n  cd /tmp\n  rm -r old\n)", ["rm -r old"]),
        ("sh", "ls |\n# only the old ones\n\ngrep old |\nxargs rm", ["xargs rm", "grep old | xargs rm"]),
        ("sh", "cat <<EOF |\nreboot\nEOF\nwc -l", ["wc -l", "reboot"]),
        ("sh", "cat <<EOF\n$ reboot\nEOF", ["reboot"]),
        ("", "dump db \\\n> <file>", ["dump db", "dump db <file>"]),
        ("powershell", "ls | Where-Object {\n  $_.Length -gt 1GB\n} |\nRemove-Item", ["Remove-Item", "ls"]),
        ("powershell", "Get-Process |\n# the hung ones\nStop-Process", ["Stop-Process"]),
        ("powershell", "Get-Process\n  | Stop-Process", ["Get-Process"]),
        ("powershell", "if ($full)\n{\nClear-Log\n}\n\nelse {\nGet-Log\n}", ["Clear-Log", "if ($full) { Clear-Log }"]),
        ("powershell", "Function Wipe\n{\nClear-Log\n}", ["Function Wipe", "{ Clear-Log }"]),
        ("", "Delete From jobs\nWhere id = 1", ["Delete From jobs"]),
        ("powershell", "$script = @'\nIt's\nStop-VM a\n'@", ["Stop-VM a"]),
        ("powershell", "Stop-VM -Name a,\nb", ["b"]),
        ("", "Invoke-Command {\nStop-VM a\n}", ["Stop-VM a"]),
        ("", "queue.each do |job|\n  job.delete\nend", ["job.delete", "queue.each do |job|"]),
        ("ruby", "if stuck?\njob.delete\nend", ["job.delete"]),
        ("ruby", "Job.where(old: true)\n.delete_all", ["Job.where(old: true)", ".delete_all"]),
        ("python", "if old:\n    wipe()\nelse:\n    keep()", ["wipe()", "if old:\n    wipe()"]),
        ("js", "db.jobs.remove({\nstate: 3\n})", ["state: 3"]),
        ("kusto", "Logs\n| where Level == 3\n| take 10", ["Logs"]),
        ("yaml", "run:\n  reboot now", ["reboot now"]),
        ("", "interface Ethernet1/1\n  shutdown", ["shutdown"]),
        ("", "sum by (job) (errors)\n/\nsum(requests)", ["sum(requests)", "sum by (job) (errors)"]),
        ("sql", "SELECT 1 UNION\n\nSELECT 2", ["SELECT 2"]),
        ("", "delete from jobs\nwhere id = 1", ["delete from jobs"]),
        ("sql", "DO $body$ BEGIN\nSELECT 1;\nDELETE FROM t;\nEND $body$;", ["DELETE FROM t;"]),
        ("sql", "IF @full = 1\nBEGIN\nSELECT 1;\nDELETE FROM t;\nEND;", ["DELETE FROM t;"]),
    ],
)
def test_a_command_counts_whole_and_never_in_part(language, code, parts):
    page = f"```{language}\n{code}\n```"
    whole = procedure(page, code)
    assert whole.is_found and len(whole.checks) == 1
    assert procedure(page, whole.worst.written.command.shown).is_found
    assert [part for part in parts if procedure(page, part).worst.match in ("same", "adapted")] == []


@pytest.mark.parametrize(
    "prompt",
    ["$", "%", "#", ">", "$>", "ops@mx1:~>", "[ops@mx1 ~]#", "(venv) $", "db-1 $", "gpg/card>", "switch(config)#",
     "irb(main):001:0>", ">>>", "[mx1]: PS C:\\Users\\ops>", "C:\\>", "10.0.0.1:6379>", "ops@laptop ~ %"],
)  # fmt: skip
def test_a_prompt_is_no_part_of_the_command_and_makes_the_rest_output(prompt):
    code = f"{prompt} relayctl drain mx1\nerror: to override, run\nrelayctl drain mx1 --force"
    assert is_found(code, "relayctl drain mx1", "console")
    assert is_found(code, f"{prompt} relayctl drain mx1", "console")
    assert not is_found(code, "relayctl drain mx1 --force", "console")


@pytest.mark.parametrize(
    "session, commands",
    [
        ("$ cat <<EOF >f\n> a=4\n> EOF\n$ reload\ndone", ["cat <<EOF >f\na=4\nEOF", "reload"]),
        ("$ for x in a; do\n> ls $x\n> done\nfile", ["for x in a; do\n  ls $x\ndone"]),
        ("PS> Get-VM |\n>> Stop-VM\nName", ["Get-VM | Stop-VM"]),
        ("db=# DELETE FROM t\ndb-# WHERE a;\nDELETE 1", ["DELETE FROM t WHERE a;"]),
        ("mysql> DELETE FROM t\n    -> WHERE a;\nQuery OK", ["DELETE FROM t WHERE a;"]),
        ("redis-cli -h db\ndb:6379> INFO\nrole:master", ["redis-cli -h db", "INFO"]),
        ("# stop service\nsystemctl stop relay", ["systemctl stop relay"]),
        ("# rm -r /data\nls", ["ls"]),
        ("SELECT 1;\n\nSELECT 2", ["SELECT 1;", "SELECT 2"]),
        ("ls\n[ -f a ] # check", ["ls", "[ -f a ] # check"]),
        ("echo it's\nls", ["echo it's", "ls"]),
    ],
)
def test_sessions(session, commands):
    assert listed(f"```\n{session}\n```") == commands


@pytest.mark.parametrize(
    "introduction, is_output",
    [
        ("Example output:", True),
        ("**Output**", True),
        ("### Expected output", True),
        ("Run it. You should see:", True),
        ("The response looks like this.", True),
        ("It fails with the following error:", True),
        ("### Response", False),
        ("Run this, and check the output:", False),
        ("If the output is empty, restart it:", False),
        ("If you see the following error, run:", False),
        ("To save the result:", False),
    ],
)
def test_a_block_that_is_introduced_as_output(introduction, is_output):
    assert procedure(f"{introduction}\n\n```\nrelayctl drain\n```", "relayctl drain").is_found is not is_output


HTML = """| Look | <code>df -h &#124; grep spool</code> |
|---|---|
| Stop | <pre>systemctl stop relay<br>relayctl <b>stats</b> <queue></pre> |

<pre><code class="language-sql">DELETE FROM t
WHERE a &lt; 1;</code></pre>

<!-- <pre>rm -r /data</pre> -->
"""


def test_html_is_read_as_a_browser_reads_it():
    assert listed(HTML) == [
        "df -h | grep spool",
        "systemctl stop relay",
        "relayctl stats <queue>",
        "DELETE FROM t WHERE a < 1;",
    ]


def test_a_command_is_inline_only_if_no_block_has_it():
    page = "Never `frob all`. Run `frob one`:\n\n```\nfrob one\n```"
    assert procedure(page, "frob all").is_found
    assert [procedure(page, command).worst.written.inline for command in ("frob all", "frob one")] == [True, False]


@pytest.mark.parametrize(
    "language, code, is_listed",
    [
        ("", "Shop::Order.find(7).destroy", True),
        ("", "teamtool sync", True),
        ("azurecli", "az vm restart", True),
        ("syntaxhighlighter-pre", "az vm restart -g mail", True),
        ("ruby", "Shop::Order.find(7).destroy", False),
        ("mermaid", "flowchart LR", False),
        ("", "Failed to reach the server", False),
        ("", '{"state": 3}', False),
    ],
)
def test_diff_lists_those_of_shell_query_and_unlabelled_blocks(language, code, is_listed):
    assert listed(f"```{language}\n{code}\n```") == [code] * is_listed


def test_queries_that_only_read_need_no_semicolons():
    assert listed("```sql\nSELECT 1\n\nSELECT 2\n\nDELETE FROM t\n\nWHERE a\n```") == [
        "SELECT 1",
        "SELECT 2",
        "DELETE FROM t WHERE a",
    ]
