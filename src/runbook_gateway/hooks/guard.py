"""The shell hook's decision. A command that only reads passes before the settings are loaded."""

from runbook_gateway.documents.masking import safe_text
from runbook_gateway.errors import SetupError
from runbook_gateway.hooks.events import Concern, Verdict
from runbook_gateway.hooks.exemptions import EVERYDAY, Exemptions
from runbook_gateway.hooks.nesting import MAX_DEPTH, is_too_deep
from runbook_gateway.hooks.opening import Runbooks
from runbook_gateway.text import printable, shorten

# The system refuses to pass a longer command to a shell.
MAX_COMMAND_CHARS = 128 * 1024
_CAUSE_CHARS = 500


def verdict_on(command: str | None, runbooks: Runbooks) -> Verdict | None:
    """Gives None if there is nothing to say. Never raises, since some clients run a command whose hook has failed."""
    if command is None:
        return could_not_check("the client's event holds no command")
    if len(command) > MAX_COMMAND_CHARS:
        return could_not_check("it is over 128 KiB")
    try:
        return _verdict_on(command, runbooks)
    except SetupError as error:
        return could_not_check(str(error))
    except Exception as error:
        return could_not_check(f"{type(error).__name__}: {error}")


def could_not_check(cause: str) -> Verdict:
    cause = shorten(printable(safe_text(cause)), _CAUSE_CHARS).rstrip(".")
    return Verdict(Concern.UNVERIFIED, f"This command could not be checked against the runbooks: {cause}.")


def _verdict_on(command: str, runbooks: Runbooks) -> Verdict | None:
    if is_too_deep(command):
        return could_not_check(f"it has commands within commands, more than {MAX_DEPTH} deep")
    if Exemptions().cover_all_of(command):
        return None
    exemptions = _exemptions(runbooks)
    if exemptions.cover_all_of(command):
        return None
    # These import the catalog, which most commands never need.
    from runbook_gateway.hooks.judging import Judge
    from runbook_gateway.hooks.wording import verdict_from

    judgements = Judge(runbooks.view.catalog, exemptions).judge(command)
    return verdict_from(judgements, runbooks) if judgements else None


def _exemptions(runbooks: Runbooks) -> Exemptions:
    try:
        guard = runbooks.settings.guard
    except SetupError:
        # A mistake in the settings should not stop `git commit`. Any other command will report it.
        return Exemptions(EVERYDAY)
    if guard.ignore is None:
        return Exemptions(EVERYDAY, guard.also_ignore)
    return Exemptions(ignored=guard.ignore + guard.also_ignore)
