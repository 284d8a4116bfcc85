"""Whether a command has a word that destroys or stops something. An unmarked command is not thereby safe."""

import re

_DESTRUCTIVE = re.compile(
    r"""(?ix) (?<![\w./=-]) (?:
        rm | rmi | rmdir | shred | dd | mkfs\S* | wipefs | kill | pkill | killall | reboot | shutdown | poweroff
      | dropdb | delete(?:-\S+)? | del | destroy | drain | drop | truncate | purge | prune | uninstall
      | terminate(?:-\S+)? | remove(?:-\S+)? | flush(?:all|db) | pg_terminate_backend | --force\S* | --hard
      | --delete | -delete | -XDELETE | --replicas[=\ ]0 | systemctl\ (?:stop|disable|mask) | iptables\ -F
      | Stop-(?:Computer|Process|Service|VM|Cluster\w*) | Restart-Computer | Format-Volume | Clear-Disk
    ) (?![\w./-])
    | [\w)]\.(?:destroy|delete)(?:_all|Many|One)?(?:[!(\s]|$)"""
)
# The words of a commit's or a ticket's message do nothing, unless the shell runs part of them.
_MESSAGE = re.compile(r"""(?<!\S)(?:-a?m|--message|--title|--body)[ =](?:'[^']*+'|"(?:[^"`$]|\$(?!\())*+")""")


def is_destructive(command: str) -> bool:
    return bool(_DESTRUCTIVE.search(_MESSAGE.sub("", command)))
