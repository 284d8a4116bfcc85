"""A secret key that the gateway's processes have in common."""

import hmac
import logging
import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from runbook_gateway.settings import Settings, cache_folder

logger = logging.getLogger(__name__)
_KEY_BYTES = 32


def shared_key(settings: Settings, purpose: str) -> bytes:
    """Shared by all replicas if `request_state_secret` is set, and otherwise by one user's on one machine."""
    if settings.request_state_secret:
        secret = settings.request_state_secret.get_secret_value().encode()
    else:
        secret = _local_secret(cache_folder() / "key")
    return hmac.digest(secret, purpose.encode(), "sha256")


def _local_secret(file: Path) -> bytes:
    try:
        if not file.exists():
            _create(file)
        secret = file.read_bytes()
    except OSError as error:
        logger.warning("Cannot keep a key in %s, so this process has one of its own: %s", file, error.strerror)
        return secrets.token_bytes(_KEY_BYTES)
    if len(secret) < _KEY_BYTES:
        logger.warning("The key in %s is damaged, so this process has one of its own. Delete the file.", file)
        return secrets.token_bytes(_KEY_BYTES)
    return secret


def _create(file: Path) -> None:
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=file.parent) as draft:
        draft.write(secrets.token_bytes(_KEY_BYTES))
        draft.flush()
        os.fsync(draft.fileno())
        # The file appears whole, and of several processes that start together, the first one wins.
        with suppress(FileExistsError):
            os.link(draft.name, file)
