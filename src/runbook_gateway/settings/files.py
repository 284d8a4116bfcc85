"""Reading the settings: runbook-gateway.yaml, overridden by the environment, overridden by flags."""

import os
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from runbook_gateway import plain_yaml
from runbook_gateway.errors import SetupError
from runbook_gateway.settings.model import ENV_PREFIX, Settings, SourceSettings
from runbook_gateway.text import nearest

DEFAULT_FILE = Path("runbook-gateway.yaml")
_SQLITE = "sqlite:///"
# Taking an empty one of these as absent would, for one, open every runbook to every caller.
_NEVER_EMPTY = ("access", "auth", "incidents")


def cache_folder() -> Path:
    base = Path(os.environ.get("XDG_CACHE_HOME", ""))
    if not base.is_absolute():
        base = Path.home() / ".cache"
    return base / "runbook-gateway"


def config_file(given: Path | None) -> Path | None:
    if given is None and DEFAULT_FILE.exists():
        return DEFAULT_FILE
    return given


def load_settings(config: Path | None = None, runbooks: Path | None = None) -> Settings:
    """Settings with every path made absolute. Raises SetupError."""
    file = config_file(config)
    values = _read(file) if file else {}
    _refuse_misspelt_variables()
    try:
        settings = _validated(values)
    except ValidationError as error:
        raise SetupError(_explain(error, file)) from None
    if runbooks:
        folder = SourceSettings.model_construct(path=os.path.abspath(runbooks))
        settings = settings.model_copy(update={"sources": (folder,)})
    return _anchored(settings, os.path.abspath(file.parent if file else "."))


def _validated(values: dict[str, Any]) -> Settings:
    if not any(name.upper().startswith(ENV_PREFIX) for name in os.environ):
        return Settings(**values)
    from runbook_gateway.settings.environment import with_variables

    return with_variables(values)


def _read(file: Path) -> dict[str, Any]:
    try:
        documents = [found for found in plain_yaml.load_all(file.read_text("utf-8-sig")) if found is not None]
    except OSError as error:
        raise SetupError(f"Cannot read {file}: {error.strerror}. Check the path given to --config.") from None
    except UnicodeDecodeError:
        raise SetupError(f"{file} is not UTF-8. Save it as UTF-8.") from None
    except plain_yaml.YamlError as error:
        raise SetupError(f"{file}:{error.line}: not valid YAML: {error}. Correct that line.") from None
    values = documents[0] if documents else {}
    if len(documents) > 1 or not isinstance(values, dict):
        raise SetupError(f"{file} must hold one set of `key: value` settings.")
    for key, value in values.items():
        if key not in Settings.model_fields:
            guess = nearest(key, Settings.model_fields, 1, 0)[0]
            raise SetupError(f"{file}: `{key}` is not a setting. The nearest is `{guess}`.")
        if value is None and key in _NEVER_EMPTY:
            raise SetupError(f"{file}: `{key}` is empty. Fill it in, or remove the line.")
    return {key: value for key, value in values.items() if value is not None}


def _refuse_misspelt_variables() -> None:
    for variable in os.environ:
        key = variable.removeprefix(ENV_PREFIX).partition("__")[0].lower()
        if not variable.startswith(ENV_PREFIX) or key in Settings.model_fields:
            continue
        # Only near misses: Kubernetes and others put variables of their own under this prefix.
        with_one_underscore = [name for name in Settings.model_fields if key.startswith(name + "_")]
        guesses = with_one_underscore or nearest(key, Settings.model_fields, limit=1, cutoff=80)
        if guesses:
            raise SetupError(
                f"{variable} is not a setting. Did you mean {ENV_PREFIX}{guesses[0].upper()}? "
                "Put two underscores before a nested key."
            )


def _explain(error: ValidationError, file: Path | None) -> str:
    # Values are left out, since some are secrets.
    lines = [f"Bad setting in {file} or the environment:" if file else "Bad setting in the environment:"]
    for item in error.errors():
        parts = [str(part) for part in item["loc"]]
        # Pydantic names each type that `auth` could be. Nobody who filled it in meant the word "none".
        if parts[-1:] == ["literal['none']"]:
            continue
        keys = [part for part in parts if "[" not in part and part != "AuthSettings"]
        cause = item["msg"].removeprefix("Value error, ")
        if item["type"] == "extra_forbidden":
            cause = "unknown key; correct or remove it"
        lines.append(f"  {'.'.join(keys)}: {cause}")
    return "\n".join(lines)


def _anchored(settings: Settings, base: str) -> Settings:
    """With each relative path taken from `base`."""

    def absolute(path: str) -> str:
        # Links stay unresolved, since git-sync repoints them.
        return os.path.normpath(os.path.join(base, os.path.expanduser(path)))

    def placed(source: SourceSettings) -> SourceSettings:
        if source.git is None:
            return source.model_copy(update={"path": absolute(source.path)})
        is_url = ":" in source.git
        return source if is_url else source.model_copy(update={"git": absolute(source.git)})

    sources = settings.sources or (SourceSettings.model_construct(path="runbooks"),)
    changed: dict[str, object] = {
        "sources": tuple(map(placed, sources)),
        "alert_rules": tuple(map(absolute, settings.alert_rules)),
    }
    http = settings.http
    if http.tls_cert and http.tls_key:
        files = {"tls_cert": absolute(http.tls_cert), "tls_key": absolute(http.tls_key)}
        changed["http"] = http.model_copy(update=files)
    search = settings.search
    if search.semantic and os.path.isdir(absolute(search.model)):
        changed["search"] = search.model_copy(update={"model": absolute(search.model)})
    incidents = settings.incidents
    if incidents and incidents.store.startswith(_SQLITE) and not incidents.store.endswith(":memory:"):
        store = _SQLITE + absolute(incidents.store.removeprefix(_SQLITE))
        changed["incidents"] = incidents.model_copy(update={"store": store})
    if settings.usage_log and settings.usage_log != "stderr":
        changed["usage_log"] = absolute(settings.usage_log)
    return settings.model_copy(update=changed)
