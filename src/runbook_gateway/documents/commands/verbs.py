"""Common verbs of commands. They only ever make an answer more careful, or one command nearer than another."""

import re

VERBS = frozenset(
    """abort accept activate add allow annotate append apply approve archive assign attach backup ban block boot
    build call cancel cat change check checkout clean cleanup clear clone close commit compact configure connect
    copy cordon create deactivate debug decommission decrypt del delete demote deny deploy deregister describe
    destroy detach diff disable disconnect discard downgrade download drain drop dump edit empty enable encrypt
    erase evacuate evict exec execute expand expire export expose failover fetch find fix flush force forget format
    freeze generate get grant halt import init insert inspect install invalidate invoke join kill label launch leave
    list load lock log login logout logs ls mask merge migrate modify mount move mv off on open patch pause ping
    plan poweroff print promote prune ps publish pull purge push put query read rebalance reboot rebuild reconfigure
    recover recreate refresh register reindex reinit reject release reload remove rename renew repair replace replay
    requeue rescan reset resize restart restore resume resync retry revert revoke rm rollback rotate run save scale
    scan scrub search seal seed send set show shutdown sign start stat status stop submit suspend switch switchover
    sync tag taint terminate top trigger truncate uncordon undo uninstall unlock unmask unmount unpause unseal unset
    up down update upgrade upload use vacuum validate verify version view wait watch wipe write""".split()
)
_PART = re.compile(r"[A-Z]?[a-z]++|[A-Z]++(?![a-z])")


def verbs_in(word: str) -> set[str]:
    """`list` for `list_queues`, `list-buckets` and `listQueues`."""
    return {part.lower() for part in _PART.findall(word)} & VERBS
