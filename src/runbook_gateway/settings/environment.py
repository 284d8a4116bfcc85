"""Settings with variables laid over them. Imported only where one is set, since the library is slow to import."""

from typing import Any

from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict, SettingsError

from runbook_gateway.errors import SetupError
from runbook_gateway.settings.model import ENV_PREFIX, Settings


class _WithVariables(Settings, BaseSettings):
    model_config = SettingsConfigDict(env_prefix=ENV_PREFIX, env_nested_delimiter="__", env_ignore_empty=True)

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return env_settings, init_settings


def with_variables(values: dict[str, Any]) -> Settings:
    """Raises SetupError and ValidationError."""
    try:
        return _WithVariables(**values)
    except SettingsError as error:
        raise SetupError(f"{error}. Write a list or an object in a {ENV_PREFIX}* variable as JSON.") from None
