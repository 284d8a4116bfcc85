"""Configuration."""

from runbook_gateway.settings.files import DEFAULT_FILE, cache_folder, config_file, load_settings
from runbook_gateway.settings.model import (
    ENV_PREFIX,
    TOKEN_VARIABLE,
    AccessRule,
    AuthSettings,
    CheckSettings,
    ForgeKind,
    GuardSettings,
    HttpSettings,
    IncidentSettings,
    OidcSettings,
    Policy,
    SearchSettings,
    Settings,
    SourceSettings,
    StaticToken,
)

__all__ = [
    "DEFAULT_FILE",
    "ENV_PREFIX",
    "TOKEN_VARIABLE",
    "AccessRule",
    "AuthSettings",
    "CheckSettings",
    "ForgeKind",
    "GuardSettings",
    "HttpSettings",
    "IncidentSettings",
    "OidcSettings",
    "Policy",
    "SearchSettings",
    "Settings",
    "SourceSettings",
    "StaticToken",
    "cache_folder",
    "config_file",
    "load_settings",
]
