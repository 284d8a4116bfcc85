import base64
import json
import random
import string

import pytest
from support import FORGE_TOKEN, eventually, linked, page, rules, use

from runbook_gateway.documents.masking import MASK, mask, safe_text
from runbook_gateway.text import HIDDEN_TEXT_MARK, has_hidden_text

HEX = "0123456789abcdef"
generator = random.Random(1)


def noise(length, letters=string.ascii_letters + string.digits):
    return "".join(generator.choices(letters, k=length))


KEY_LINES = [base64.b64encode(generator.randbytes(size)).decode() for size in (48, 48, 48, 9)]
BEGIN, END = "-----BEGIN RSA " + "PRIVATE KEY-----", "-----END RSA " + "PRIVATE KEY-----"


@pytest.mark.parametrize(
    "before, secret",
    [
        ("", FORGE_TOKEN),
        ("https://ci:", "glpat-" + noise(20)),
        ("", "github_pat_" + noise(82)),
        ("id=", "AKIA" + noise(16, string.ascii_uppercase)),
        ("aws_secret_access_key = ", noise(40)),
        ('"SecretAccessKey": "', noise(40)),
        ('secret_key = "', noise(40)),
        ("AWS_SESSION_TOKEN=", noise(300)),
        ("", "AIza" + noise(35)),
        ("", "ATATT3" + noise(60)),
        ("AccountKey=", noise(86) + "=="),
        ("", "dop_v1_" + noise(64, "0123456789abcdef")),
        ("", "xoxb-1" + noise(40)),
        ("https://hooks.slack.com/services/T01/B02/", noise(24)),
        ("", "sk_live_" + noise(24)),
        ("_", "hvs." + noise(40)),
        ("", "rbg_" + noise(43)),
        ("", f"glsa_{noise(32)}_{noise(8, HEX)}"),
        ("", "glc_" + noise(120) + "="),
        ("", "eyJrIjoi" + noise(90)),
        ("", "glagent-" + noise(50)),
        ("", "GR1348941" + noise(20)),
        ("", f"xapp-1-{noise(11)}-{noise(40)}"),
        ("https://hooks.slack.com/triggers/T01/0203/", noise(32, HEX)),
        ("https://a.webhook.office.com/webhookb2/b@c/IncomingWebhook/", f"{noise(32, HEX)}/{noise(36, HEX)}"),
        ("", f"{noise(3)}8Q~{noise(34)}"),
        ("--token=", "sha256~" + noise(43)),
        ("", f"{noise(14)}.atlasv1.{noise(67)}"),
        ("", f"dt0c01.{noise(24)}.{noise(64)}"),
        ("", f"dp.st.prd.{noise(43)}"),
        ("", f"SG.{noise(22)}.{noise(43)}"),
        ("", "AGE-SECRET-KEY-1" + noise(58, string.ascii_uppercase)),
        *(("", prefix + noise(40, HEX)) for prefix in ["pul-", "NRAK-", "HRKU-", "npm_", "dckr_pat_", "pscale_pw_"]),
        *(("", prefix + noise(140)) for prefix in ["hvb.", "sntrys_", "ops_eyJ", "fm2_", "pypi-AgE", "sk-ant-"]),
        ("", "AKCp" + noise(69)),
        ("", "dapi" + noise(32, HEX)),
        ("DD-API-KEY: ", noise(32, HEX)),
        ('"routing_key": "', noise(32, HEX)),
        ("export NEW_VENDOR_API_TOKEN=", noise(40)),
        ("Authorization: Token token=", "u+" + noise(16) + "4k"),
        ("Authorization: GenieKey ", "-".join(noise(length, HEX) for length in (8, 4, 4, 4, 12))),
        ("Bearer ", f"eyJ{noise(30)}.eyJ{noise(60)}.{noise(43)}"),
        ("line\\n", FORGE_TOKEN),
        ("token%3D", FORGE_TOKEN),
        ("token\\u003d", "AKIA" + noise(16, string.ascii_uppercase)),
        ("jdbc:postgresql://db.internal/app?user=app&password=", noise(12)),
    ],
    # mutmut cannot find a test again whose ID has a backslash.
    ids=lambda text: text[:5].replace("\\", "/"),
)
def test_a_token_is_masked_and_its_line_reported(before, secret):
    text, found = mask(f"one\n{before}{secret} two\n\n{before}{secret}")
    assert text == f"one\n{before}{MASK} two\n\n{before}{MASK}"
    assert [item.line for item in found] == [2, 4]
    assert all(item.kind for item in found)


@pytest.mark.parametrize("gap", ["\n", "\n    ", "\n> ", "\\n", " ", '\\n" +\n"'])
@pytest.mark.parametrize("headers", [[], ["Proc-Type: 4,ENCRYPTED\n"]])
def test_a_private_key_is_masked_however_it_is_laid_out(gap, headers):
    text, found = mask(gap.join([BEGIN, *headers, *KEY_LINES, END, "After"]))
    assert text == gap.join([BEGIN, *headers, *[MASK] * 4, END, "After"])
    assert [item.kind for item in found] == ["private key"]


def test_a_key_written_line_by_line_is_masked():
    text, found = mask("\n".join(f'echo "{line}" >> key.pem' for line in [BEGIN, *KEY_LINES[:3], END]))
    assert text.splitlines()[1:4] == [f'echo "{MASK}" >> key.pem'] * 3 and found[0] == ("private key", 2)


def test_a_key_without_its_end_line_is_masked_and_the_prose_after_it_kept():
    assert mask(f"{BEGIN}\n{KEY_LINES[0]}\n\nThen restart.")[0] == f"{BEGIN}\n{MASK}\n\nThen restart."


@pytest.mark.parametrize(
    "text",
    [
        f"The file starts with `{BEGIN}`, so check it.\n\nIt ends with {END}",
        f"{BEGIN}\n<your key>\n{END}",
        f"{BEGIN}\nMIIE...\n{END}",
        f"{BEGIN}\n{'X' * 64}\n{END}",
        "AKIAIOSFODNN7EXAMPLE",
        "ghp_" + "x" * 36,
        "ghp_" + "0" * 36,
        "glpat-<your-token> or glpat-your-token-goes-right-here",
        "aws_secret_access_key = $AWS_SECRET_ACCESS_KEY",
        "through" + FORGE_TOKEN,
        "X" + FORGE_TOKEN,
        "api_key: production-datadog-key-2026 and api_key_file: /etc/keys/a1/b2/c3/d4/e5/f6",
        "Authorization: Bearer $(cat token) or Authorization: Bearer 1234567890abcdef1234567890abcdef",
        f"access_token: {noise(24)}... and apiKey: {base64.b64encode(b'YOUR_VENDORS_API_KEY_1').decode()}",
        "--discovery-token-ca-cert-hash sha256:" + noise(64, HEX) + " --starting-token " + noise(40),
        *(f"amqp://user:{gap}@mq.example.com" for gap in ["strongpw", "Swordfish", "s3cr3t", "P4ssw0rd1", "admin99"]),
        *(f"postgres://app:{gap}@db.internal" for gap in ["%2A%2A%2A", "%3Cthe%20pw%3E", "%24%7BPW%7D", "%E2%80%A2"]),
        "http://grafana.internal:3000?user=a@b.c",
        "eyJhbGciOiJIUzI1NiJ9.<payload>.<signature>",
        *(f"postgres://app:{gap}@db.internal/app" for gap in ["password", "<pw>", "$PGPASS", "${PW}", "***", "DB_PW"]),
        *(f"postgres://app:{gap}@db.internal/app" for gap in ["{{pw}}", "my-secret", "xxx", "%s", "$(cat_pw)", "app"]),
        *(f"postgres://app:k3Jd8s1x@{host}:5432/app" for host in ["localhost", "127.0.0.1", "[::1]"]),
        "https://grafana.internal:3000/d/a?user=a@b.c and ssh://git@host:22/a and docker://alpine:3.20@sha256:ab",
        f"{BEGIN}\n{'A' * 64}\n{END}",
    ],
)
def test_placeholders_and_prose_are_left_alone(text):
    assert mask(text) == (text, [])


def test_no_output_holds_a_credential(repo):
    repo.configure(alert_rules=["rules.yaml"])
    rule = linked("Down", "runbooks/a.md") | {"expr": f"up{{t='{FORGE_TOKEN}'}}"}
    first = repo.commit({"a.md": page("A", f"Log in with {FORGE_TOKEN}.", owner=FORGE_TOKEN)}, f"Add {FORGE_TOKEN}")
    repo.commit({"a.md": page(f"A {FORGE_TOKEN}", f"Log in: {FORGE_TOKEN}"), "../rules.yaml": rules(rule)})
    reading = repo.read("a")
    flagged = [
        reading,
        repo.read("a", revision=first),
        repo.ask("search_runbooks", query="log in"),
        repo.ask("diff_runbook", service="a", from_revision=first),
        repo.ask("find_runbook_for_alert", alert="Down"),
        repo.verify(reading["citation"], FORGE_TOKEN),
    ]
    assert all("masked" in " ".join(answer["warnings"]) for answer in flagged)
    assert flagged[-1]["quote_found"] is False
    assert repo.ask("search_runbooks", query=FORGE_TOKEN[4:].lower())["results"] == []
    others = [repo.ask("list_runbooks"), repo.ask("runbook_history", service="a"), repo.findings()]
    assert (
        FORGE_TOKEN[4:].lower() not in (json.dumps(flagged + others) + repo.cli("diff", "--base", first).stdout).lower()
    )


def test_different_kinds_in_one_text_are_all_masked():
    text, found = mask("\n".join([BEGIN, KEY_LINES[0], END, FORGE_TOKEN, "AKIA" + noise(16, string.ascii_uppercase)]))
    assert text.count(MASK) == 3 and [item.line for item in found] == [2, 4, 5]


@pytest.mark.parametrize(
    "user, password", [("app", "k3Jd8s1x"), ("", "hunter2"), ("a@b.c", "p@ss:w0rd$1"), ("a", "x%2Fy1")]
)
def test_a_password_in_a_url_is_masked(user, password):
    text, found = mask(f"Run `psql postgres://{user}:{password}@db.example.com:5432/app`.")
    assert text == f"Run `psql postgres://{user}:{MASK}@db.example.com:5432/app`."
    assert found == [("password in a URL", 1)]


@pytest.mark.parametrize("hidden", ["\U000e0072\U000e006d", "\u202e", "\u2067", "\ufe01\ufe02", "\ufe0f" * 9])
def test_other_text_loses_its_credentials_and_hidden_characters(hidden):
    assert safe_text(f"Fix{hidden} {FORGE_TOKEN}") == f"Fix{HIDDEN_TEXT_MARK} {MASK}"
    assert has_hidden_text(f"db{hidden}.md")


@pytest.mark.parametrize("text", ["\u26a0\ufe0f café", "\u2067שלום\u2069", "\U0001f468\u200d\U0001f692"])
def test_emoji_and_right_to_left_text_are_safe(text):
    assert safe_text(text) == text


def test_the_jwt_of_every_tutorial_is_masked_but_is_no_finding():
    parts = ['{"alg":"HS256","typ":"JWT"}', '{"sub":"1234567890","name":"John Doe"}', noise(32)]
    token = ".".join(base64.urlsafe_b64encode(part.encode()).decode().rstrip("=") for part in parts)
    assert mask(token) == (MASK, [])


@pytest.mark.parametrize("ending", ["c2hvcnQ=\n\nThen restart.", "c2hvcnQ\n=AbCd"])
def test_a_keys_short_last_line_is_masked_without_an_end_line(ending):
    text, _ = mask(f"{BEGIN}\n{KEY_LINES[0]}\n{ending}")
    assert text.splitlines()[1:3] == [MASK, MASK]


@pytest.mark.parametrize(
    "data, is_key", [(noise(32), True), (noise(31), False), ("AB" * 32, False), ("ABC" * 21, True)]
)
def test_a_key_needs_a_line_of_data_that_is_no_filler(data, is_key):
    assert (MASK in mask(f"{BEGIN}\n{data}\n")[0]) == is_key


def test_a_key_with_prose_between_its_lines_is_masked_up_to_its_end():
    words = "a" * 30 + "b" * 30 + "cd"
    lines = [BEGIN, KEY_LINES[0], "and then:", KEY_LINES[1], "or:", words, "or:", "X" * 64, END, KEY_LINES[2]]
    text, found = mask("\n".join(lines))
    assert text.splitlines() == [BEGIN, MASK, "and then:", MASK, *lines[4:]]
    assert found == [("private key", 2), ("private key", 4)]


@pytest.mark.parametrize("name", ["password", "PASSWORD", "passwd", "pwd", "PWD"])
def test_a_password_in_a_query_is_masked_only_inside_its_url(name):
    around = f"?{name}=k3Jd8s1x"
    text, found = mask(f"{around} https://db.internal/a?{name}=k3Jd8s1x&b=c {around}")
    assert text == f"{around} https://db.internal/a?{name}={MASK}&b=c {around}"
    assert found == [("password in a URL", 1)]


@pytest.mark.parametrize(
    "url", ["https://acme.zoom.us/j/1?pwd=k3Jd8s1x", "http://localhost/a?pwd=k3Jd8s1x", "https://a.b/c?pwd=<pwd>"]
)
def test_an_invitation_or_an_example_keeps_its_passcode(url):
    assert mask(url) == (url, [])


def test_a_token_that_is_a_urls_password_is_one_finding():
    text, found = mask(f"https://ci:{FORGE_TOKEN}@git.internal/a")
    assert text == f"https://ci:{MASK}@git.internal/a"
    assert len(found) == 1


@pytest.mark.parametrize("password", ["strongpw", "%24k3Jd%3C8s1x"])
def test_on_a_real_host_a_plain_or_an_encoded_password_is_masked(password):
    assert mask(f"amqp://user:{password}@mq.internal")[0] == f"amqp://user:{MASK}@mq.internal"


@pytest.mark.parametrize("invisible", ["\u200b", "\xad", "\u2060", "\ufeff\u200b"])
@pytest.mark.parametrize("place", [0, 2, 20, 39, 40])
def test_a_token_is_masked_whatever_invisible_character_splits_it(invisible, place):
    token = FORGE_TOKEN[:place] + invisible + FORGE_TOKEN[place:]

    text, found = mask(f"a{invisible}b\n{token} c{invisible}d")

    assert text.replace(invisible, "") == f"ab\n{MASK} cd"
    assert text.startswith(f"a{invisible}b") and text.endswith(f"c{invisible}d")
    assert found == [("GitHub token", 2)]


@pytest.mark.anyio
async def test_a_split_token_in_a_query_is_not_logged(folder):
    folder.write({"a.md": page("A")}).configure(usage_log="usage.jsonl")
    async with folder.stdio() as client:
        await use(client, "search_runbooks", query=f"refused {FORGE_TOKEN[:9]}\u200b{FORGE_TOKEN[9:]}")
        log = folder.root / "usage.jsonl"
        await eventually(lambda: log.exists() and log.read_text())
    assert json.loads(log.read_text())["text"] == f"refused {MASK}"
