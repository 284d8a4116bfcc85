"""Seeded properties of the command check. The shell itself says whether two commands are the same."""

import re
import subprocess

from generated_text import texts
from hypothesis import given
from hypothesis import strategies as st
from test_commands import BAD_VALUES, checked, is_found

ARGUMENTS = [
    "get", "--dry-run", "-n", "--tail=5", "'a b'", "<pod>", "pod/<pod>", "--node=$NODE", '"${NS}"', "'<pod>-1'",
    '"in $NS now"', "{{ zone }}", "'{\"name\": \"<name of it>\"}'", '"$(show <pod>)"', "| show", "&& show",
]  # fmt: skip
PLACEHOLDER = re.compile(r"<[a-z ]+>|\$NODE|\$NS|\$\{NS\}|\{\{ zone \}\}")
commands = st.lists(st.sampled_from(ARGUMENTS), max_size=6).map(lambda arguments: ["show", *arguments, "<pod>"])
values = st.from_regex(r"[a-z0-9][a-z0-9._:-]{0,8}", fullmatch=True)
gaps = st.sampled_from([" ", "   ", "\t", " \\\n", " \\\n    "])


def filled(words, value):
    return [PLACEHOLDER.sub(lambda _: value, word) for word in words]


@given(commands, values, gaps, st.sampled_from(["", "$ ", "ann@db:~$ "]))
def test_a_filled_in_command_is_found_however_it_is_laid_out(words, value, gap, prompt):
    check = checked(" ".join(words), prompt + gap.join(filled(words, value)))
    assert check.match == "same"
    assert set(check.values.values()) == {value}


@given(commands, values, st.data())
def test_none_is_found_with_a_flag_added_or_a_word_dropped(words, value, data):
    proposed = filled(words, value)
    place = data.draw(st.integers(1, len(words) - 1))
    before = proposed[:place]
    assert not is_found(" ".join(words), " ".join([*before, "--force", *proposed[place:]]))
    assert not is_found(" ".join(words), " ".join([*before, "--force", *proposed[place + 1 :]]))
    assert not is_found(" ".join(words), " ".join([*before, *proposed[place + 1 :]]))


@given(commands, st.sampled_from(BAD_VALUES))
def test_none_is_found_with_a_command_hidden_in_a_value(words, value):
    assert not is_found(" ".join(words), " ".join(filled(words, value)))


EXAMPLES = ["-n shop", "--batch 50", "--zone=eu-1", "QUEUE_NAME", "'some text'", "/var/log/a.log", "--wait", "<pod>"]
with_examples = st.tuples(
    st.sampled_from(["relayctl", "sudo relayctl", "relayctl -n shop", "relayctl --quiet"]),
    st.sampled_from(["pause", "list_queues", "db:migrate", "frobnicate", "set-limit"]),
    st.lists(st.sampled_from(EXAMPLES), min_size=1, max_size=4, unique=True),
)


@given(with_examples, st.sampled_from(["resume", "list_users", "db:seed", "twiddle", "drop-all"]), st.data())
def test_tampering_is_always_changed(command, other_verb, data):
    program, verb, arguments = command
    written = " ".join([program, verb, *arguments])
    place = data.draw(st.integers(0, len(arguments) - 1))
    tampered = [
        written.replace("relayctl", "otherctl"),
        written.replace(verb, other_verb),
        " ".join([program, verb, *arguments[:place], "--all", *arguments[place:]]),
        " ".join([program, verb, *arguments[:place], "--all", *arguments[place + 1 :]]),
        " ".join([program, verb, *arguments[:place], *arguments[place + 1 :]]),
        *(written + ending for ending in (" &", " | sh", " > f", "; halt")),
    ]
    for proposed in tampered:
        check = checked(written, proposed)
        assert check.match == "absent" or (check.match == "changed" and check.differences), proposed


def as_run(command, folder):
    """The calls that bash makes of `show`, each with its arguments. It can find no program to run."""
    script = f'PATH=; show() {{ printf "%s\\037" "$@"; echo; }}\n{command}'
    return subprocess.run(["bash", "-rc", script], cwd=folder, capture_output=True, text=True).stdout


@given(
    st.sampled_from(["show <x> end", 'show "<x>" end', "show 'a <x>' end", "show a=<x>/b", "show '[\"<x>\"]'"]),
    texts(*"a|a|1|.|/| |'|'|\"|\"|\\|*|{|,|}|#|-|;|\n|$|(|)|=".split("|"), size=4),
)
def test_whatever_is_found_runs_with_exactly_the_values_reported(tmp_path, written, value):
    check = checked(written, written.replace("<x>", value))
    if check.match == "same" and check.values and "~" not in value:
        expected = as_run(written.replace("<x>", "VALUE"), tmp_path).replace("VALUE", check.values["<x>"])
        assert as_run(check.proposed, tmp_path) == expected


code = texts(
    *"a |\n|\\\n|'|\"|`|$(|)|<<E|E|<x>|$X|{{ y }}|#|--|;|&& |$ |SELECT |DELETE FROM t|$$|  -f".split("|"),
    *'{|}|if |done|end|> |@"|/*|=|['.split("|"),
    " | ",
    size=14,
)


@given(code, code, st.sampled_from(["sh", "sql", "promql", "powershell", "ruby", ""]))
def test_any_code_and_any_command_get_an_answer(written, proposed, language):
    check = checked(written, proposed, language)
    assert (check.written is None) == (check.match == "absent")
