"""The shells' own parsers say whether each command that we cut out is whole. Nothing is run."""

import json
import random
import subprocess

import pytest

from runbook_gateway.documents.commands.code_blocks import commands_in_code

# In each, `@` stands for further statements.
SHELL = [
    "ls -l",
    "echo \"it's\" 'a \"b' # don't",
    "echo done fi if",
    "ls \\\n  -l",
    "ls |\n# why\n\nwc &&\n  date",
    'echo "a\nb"',
    "x=$(\n@\n)",
    "cat <<EOF\nit's (\nEOF",
    "cat <<'EOF' |\ndone\nEOF\nwc",
    "for x in a b\ndo\n@\ndone",
    "ls | while read x; do\n@\ndone > out",
    "if true; then\n@\nelif false\nthen\n@\nelse\n@\nfi",
    "case $x in\na|b)\n@\n;;\n*) ls ;;\nesac",
    "f() {\n@\n}",
    "function g\n{\n@\n}",
    "{\n@\n} 2>&1",
    "(\n@\n)",
    "names=(\na\nb\n)",
    "echo ${#x} $((1 + 2)) {a,b}",
]
POWERSHELL = [
    "Get-Item C:\\logs\\",
    "Write-Host \"it's `\"a`\"\" 'b''c' # don't",
    "Get-Item `\n  -Force",
    "Get-VM |\n# why\n\nStop-VM",
    "Get-VM\n  | Stop-VM",
    "$a = 1,\n2",
    "$a =\n  1 +\n  2",
    "$h = @{\na = 1\nb = @(\n2\n)\n}",
    '$s = @"\nit\'s "{\n"@',
    "Get-VM | ForEach-Object {\n@\n} |\nOut-Null",
    "if ($a -and\n$b)\n{\n@\n}\n# or\nelse {\n@\n}",
    "try {\n@\n}\ncatch [IO.IOException]\n{\n@\n}\nfinally { }",
    "do {\n@\n}\nwhile ($a)",
    "while ($a) {\n@\n}",
    "function Get-Thing\n{\n@\n}",
    "Get-Item <# a {\ncomment #> a",
]
COUNT_STATEMENTS = """
$counts = foreach ($text in [Console]::In.ReadToEnd() | ConvertFrom-Json) {
    $errors = $null
    $tree = [System.Management.Automation.Language.Parser]::ParseInput($text, [ref]$null, [ref]$errors)
    if ($errors) { -1 } else { $tree.EndBlock.Statements.Count }
}
ConvertTo-Json @($counts)
"""


def statement(forms, generator, depth=0):
    form = generator.choice([form for form in forms if depth < 2 or "\n@\n" not in form])
    while "\n@\n" in form:
        form = form.replace("\n@\n", f"\n{statement(forms, generator, depth + 1)}\n", 1)
    return form


def scripts(forms, count):
    generator = random.Random(0)
    return [[statement(forms, generator) for _ in range(4)] for _ in range(count)]


def cut(script, language):
    return [each.command for each in commands_in_code("\n".join(script), language)]


def test_bash_parses_each_command_as_it_is_cut_and_as_it_is_shown():
    for script in scripts(SHELL, 40):
        commands = cut(script, "sh")
        assert [command.source for command in commands] == script
        for command in commands:
            for text in {command.source, command.shown}:
                parsed = subprocess.run(["bash", "-n"], input=text + "\n", capture_output=True, text=True)
                assert (parsed.returncode, parsed.stderr) == (0, ""), text


@pytest.mark.integration
def test_powershell_finds_one_statement_in_each_command_as_it_is_cut_and_as_it_is_shown():
    texts = []
    for script in scripts(POWERSHELL, 200):
        commands = cut(script, "powershell")
        assert [command.source for command in commands] == script
        texts += [text for command in commands for text in (command.source, command.shown)]
    pwsh = ["pwsh", "-NoProfile", "-Command", COUNT_STATEMENTS]
    counts = json.loads(subprocess.run(pwsh, input=json.dumps(texts), capture_output=True, text=True).stdout)
    assert [text for text, count in zip(texts, counts, strict=True) if count != 1] == []
