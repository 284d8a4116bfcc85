"""How a proposal stands to the nearest command: `match` and `differences`."""

import pytest
from test_commands import BAD_VALUES, checked

from runbook_gateway.documents.commands.alignment import describe

PURGE = "catalogctl purge DATASET_NAME -n shop --batch 50"


@pytest.mark.parametrize(
    "proposed, match, described",
    [
        (PURGE, "same", ""),
        ("catalogctl purge a -n prod --batch 50", "adapted", "has `a` for `DATASET_NAME`, has `prod` for `shop`"),
        ("catalogctl purge DATASET_NAME -n shop", "changed", "drops `--batch` `50`"),
        ("catalogctl delete DATASET_NAME -n shop --batch 50", "changed", "has `delete` for `purge`"),
        ("catalogctl purge --force a -n shop --batch 50", "changed", "adds `--force`, has `a` for `DATASET_NAME`"),
        ("otherctl purge DATASET_NAME -n shop --batch 50", "changed", "has `otherctl` for `catalogctl`"),
        (f"sudo {PURGE} | sh", "changed", "adds `sudo` `|` `sh`"),
        ("helm uninstall shop", "absent", ""),
    ],
)
def test_each_match(proposed, match, described):
    check = checked(PURGE, proposed)
    assert (check.match, describe(check.differences)) == (match, described)


def test_a_filled_placeholder_is_a_value_and_no_difference():
    for proposed in ("oc logs web-1 -n prod", "oc logs web-1 -n prod -f"):
        check = checked("oc logs <pod> -n NAMESPACE", proposed)
        assert check.values == {"<pod>": "web-1"}
        assert check.differences[0] == ("NAMESPACE", "prod")


@pytest.mark.parametrize(
    "language, code, example, value",
    [
        ("sh", "subctl subscription enable sub_name", "sub_name", "orders"),
        ("sh", "systemctl restart handler@1", "handler@1", "handler@3"),
        ("sh", "helm rollback RELEASE", "RELEASE", "shop"),
        ("sh", "tool purge --dry-run QUEUE_NAME", "QUEUE_NAME", "mail"),
        ("sh", "scancel 12345", "12345", "98"),
        ("sh", "kubectl -n shop get pods", "shop", "prod"),
        ("sh", "kubectl logs web-frontend --tail=5", "web-frontend", "api"),
        ("sh", "kubectl scale deploy/web --replicas=3", "3", "5"),
        ("sh", "psql -U postgres", "postgres", "ann"),
        ("sh", "psql --host [hostname]", "[hostname]", "db.example.com"),
        ("sh", "ssh db1 uptime", "db1", "db2"),
        ("sh", "grep 'disk is full' log.txt", "disk is full", "out of memory"),
        ("sh", "rake 'doc:publish[content_id,en]'", "content_id", "5f58-90e9"),
        ("sh", 'curl "https://a.example/x?id=1&all=2"', "id=1", "id=7"),
        ("sh", "export REGION=eu", "eu", "us"),
        ("sh", "dump > /tmp/a.sql", "a.sql", "b.sql"),
        ("powershell", 'Get-NetAdapter -Name "ethernet"', '"ethernet"', "'Slot 3'"),
        ("powershell", '$name = "example"', "example", "web-1"),
        ("sql", "DELETE FROM jobs WHERE id = 12;", "12", "7"),
        ("sql", "SELECT pg_terminate_backend(PID);", "PID", "7"),
        ("sql", "ALTER SUBSCRIPTION sub_name ENABLE;", "sub_name", "orders"),
        ("ruby", 'Order.find_by(slug: "example").retry!', "example", "big-one"),
        ("", "Order.find(order_id).retry!", "order_id", "7"),
    ],
)
def test_another_value_for_an_example_is_adapted(language, code, example, value):
    check = checked(code, code.replace(example, value), language)
    assert check.match == "adapted"
    [(written, proposed)] = check.differences
    assert example in written and value in proposed


@pytest.mark.parametrize(
    "language, code, word, other",
    [
        ("sh", "kubectl get pods", "pods", "nodes"),
        ("sh", "systemctl --user restart relay", "restart", "start"),
        ("sh", "tool --quick frobnicate", "frobnicate", "twiddle"),
        ("sh", "tool -v reindex", "reindex", "twiddle"),
        ("sh", "rabbitmqctl list_queues", "list_queues", "list_users"),
        ("sh", "ceph osd pg-upmap 1.2", "pg-upmap", "primary-affinity"),
        ("sh", "tool query job-info 12", "job-info", "job-inputs"),
        ("sh", "rm -r /tmp/1", "/tmp/1", "~"),
        ("sh", "aws ec2 wait", "ec2", "s3api"),
        ("sh", "redis-cli DBSIZE", "DBSIZE", "BGSAVE"),
        ("sh", "tool --action=pause", "pause", "resume"),
        ("sh", "rake db:migrate", "db:migrate", "db:seed"),
        ("sh", "rake 'db:fill[1]'", "db:fill[1]", "db:other"),
        ("sh", "bundle exec rake warm_caches", "warm_caches", "cool_caches"),
        ("sh", "curl -X GET http://a.example", "GET", "POST"),
        ("sh", "tool --wait=true", "true", "false"),
        ("sh", "kubectl apply -f a.yaml --dry-run=client", "client", "none"),
        ("sh", "tool --confirm a1", "a1", "a2"),
        ("sh", 'psql -c "SELECT 1"', "1", "2"),
        ("sh", "redis-cli --eval 'ping'", "ping", "bgsave"),
        ("sh", "ssh db 'uptime'", "uptime", "halt"),
        ("sh", "pdsh -w a 'service relay status'", "relay", "nginx"),
        ("sh", "sed 's/a/b/' f.txt", "s/a/b/", "1d"),
        ("sh", "bash fix-1.sh", "fix-1.sh", "fix-2.sh"),
        ("sh", "./fix-1.sh", "1", "2"),
        ("sh", "kill -1 123", "-1 ", "-9 "),
        ("sh", "tool --size=1", "size", "count"),
        ("sh", "rm -r /data/old/1", "/old/1", ""),
        ("sh", "kubectl scale deploy/web --replicas=3", "3", "0"),
        ("sh", "cp NAME NAME", "NAME NAME", "a b"),
        ("powershell", "Restart-VM a -Confirm:$true", "true", "false"),
        ("powershell", "Restart-VM a", "Restart", "Start"),
        ("sql", "DELETE FROM jobs WHERE id = 12;", "12", "id"),
        ("sql", "DELETE FROM jobs WHERE user_id = 12;", "user_id", "team_id"),
        ("sql", "SELECT pg_cancel_backend(12);", "cancel", "other"),
        ("ruby", "Order.find(7).retry_later", "retry_later", "ship_now"),
    ],
)
def test_any_other_word_makes_it_changed(language, code, word, other):
    check = checked(code, code.replace(word, other), language)
    assert check.match in ("changed", "absent")
    assert check.differences or check.match == "absent"


@pytest.mark.parametrize(
    "code", ["oc delete pod POD_NAME -n shop", "oc delete pod --selector=POD_NAME", 'rm "POD_NAME"']
)
def test_what_replaces_an_example_obeys_the_rules_for_a_value(code):
    assert checked(code, code.replace("POD_NAME", "a")).match == "adapted"
    matches = {checked(code, code.replace("POD_NAME", value)).match for value in BAD_VALUES}
    assert matches <= {"changed", "absent"}


@pytest.mark.parametrize(
    "code",
    [
        "sudo -u postgres $X",
        "timeout 30 $X /data",
        "A=1 nice -n 5 $X",
        "/usr/bin/<X>",
        "ssh -p 22 db $X",
        'ssh db "sudo -u git $X"',
        "kubectl exec web -- $X",
        "docker exec -it web $X",
        "find . -exec $X {} +",
        "if true; then $X; fi",
    ],
)
def test_a_value_never_chooses_the_program(code):
    assert checked(code, code.replace("$X", "twiddle").replace("<X>", "twiddle")).match in ("changed", "absent")


@pytest.mark.parametrize("code", ["sudo -u $X psql", "timeout $X ls", "$X/bin/tool", "ssh $X ls", "git checkout -- $X"])
def test_but_it_may_stand_before_one(code):
    assert checked(code, code.replace("$X", "a1")).match == "same"


def test_a_value_never_makes_a_harmless_command_destructive():
    check = checked("kubectl <verb> pod web", "kubectl delete pod web")
    assert (check.match, check.differences, check.destructive) == ("changed", [("<verb>", "delete")], True)
    assert checked("systemctl <start|stop> db", "systemctl stop db").match == "same"


@pytest.mark.parametrize("others", [0, 100])
@pytest.mark.parametrize("extra, match", [("", "adapted"), (" --now", "changed")])
def test_the_nearest_is_the_one_that_does_the_same_thing(others, extra, match):
    enable = "subctl subscription enable subscription_name -n NAMESPACE"
    restarts = [f"subctl subscription restart orders_sub{number or ''} -n prod" for number in range(others + 1)]
    check = checked("\n".join([*restarts, enable]), "subctl subscription enable orders_sub -n prod" + extra)
    assert (check.match, check.written.command.text) == (match, enable)


@pytest.mark.parametrize(
    "code, proposed, match",
    [
        ("kafka-topics --describe --topic orders", "kafka-topics --describe --topic refunds", "adapted"),
        ("kubectl create cluster-role admin", "kubectl create role-binding admin", "changed"),
        ("fooctl -x rehash store", "fooctl -x obliterate store", "changed"),
        ("curl -X POST http://prom:9090/-/reload", "curl -X POST http://prom:9090/-/quit", "changed"),
        ("curl -X POST http://prom:9090/-/reload", "curl -X POST http://prom-2:9090/-/reload", "adapted"),
    ],
)
def test_a_word_that_may_say_what_is_done_is_no_example(code, proposed, match):
    assert checked(code, proposed).match == match
