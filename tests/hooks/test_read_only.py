"""The rule for whether a command only reads."""

import pytest

from runbook_gateway.hooks.exemptions import Exemptions

READING = r"""
kubectl get pods -A
kubectl -n shop get pods
kubectl --context=prod describe deploy restart-worker
kubectl logs delete-job-4 --previous
kubectl rollout status deploy/web
kubectl auth can-i delete pods
kubectl delete --help
oc adm top nodes
aws --profile prod ec2 describe-instances
aws s3 ls s3://bucket
gcloud compute instances list
az vm show -n web
git --no-pager log --grep delete
git status --short
docker compose ps
systemctl is-active nginx
service nginx status
journalctl -u nginx --since today
a-tool-nobody-knows dataset list
a-tool-nobody-knows status
a-tool-nobody-knows --version
curl -sS -X GET -o /dev/null https://example.com/health
curl -fsSL -H 'Accept: text/plain' https://example.com
sed -n '1,20p' file
sed 's/a/b/g' file
awk '$3 > 5 { print $1 }' file
find . -name '*.log' -mtime +3
psql -h db -c 'SELECT count(*) FROM t WHERE a IN (1, 2);'
grep -r 'rm -rf' . 2>/dev/null
env | grep PROXY
command -v docker
"""
ACTING = r"""
kubectl delete pod get
kubectl -n get scale deploy web --replicas=3
kubectl --insecure-skip-tls-verify delete logs
kubectl rollout restart status
kubectl cordon list
kubectl get pods > /etc/pods
systemctl restart status
ceph auth get-or-create client.a
a-tool-nobody-knows reindex status
a-tool-nobody-knows reindex logs
a-tool-nobody-knows status --fix
a-tool-nobody-knows list --delete
a-tool-nobody-knows
restart-service logs
rm list
service nginx stop
journalctl --vacuum-time=1d
curl -XPOST https://example.com
curl -sd a=1 https://example.com
curl --json '{}' https://example.com
curl -o /usr/bin/tool https://example.com
sed -i.bak s/a/b/ file
sed -n 's/a/b/w /etc/out' file
awk '{ system("reboot") }'
awk '{ print > "/etc/out" }'
find /data -delete
sort -o file file
sysctl vm.swappiness=1
mount /dev/sdb /mnt
psql -c 'SELECT pg_promote()'
psql -c 'SELECT 1; UPDATE t SET a = 1'
psql -c 'SELECT 1' -f change.sql
psql
echo done >> notes.txt
echo 1 | tee flag
> /var/log/app.log
"""


@pytest.mark.parametrize("command", READING.strip().splitlines())
def test_it_only_reads(command):
    assert Exemptions().cover_all_of(command)


@pytest.mark.parametrize("command", ACTING.strip().splitlines())
def test_it_may_do_more(command):
    assert not Exemptions().cover_all_of(command)
