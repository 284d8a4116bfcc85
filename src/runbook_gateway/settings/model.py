"""Every setting, with its default and its checks."""

from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    SecretStr,
    field_validator,
    model_validator,
)

from runbook_gateway.dates import Period
from runbook_gateway.globs import path_matches
from runbook_gateway.ids import service_id
from runbook_gateway.loopback import is_loopback
from runbook_gateway.problems import SEVERITIES
from runbook_gateway.text import name_matches, nearest

ENV_PREFIX = "RUNBOOK_GATEWAY_"
TOKEN_VARIABLE = ENV_PREFIX + "TOKEN"


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _web_address(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.username or parts.port == 0:
        raise ValueError("write a full http(s) address with no credentials, such as https://example.com")
    return url


def _known_rule(name: str) -> str:
    if name not in SEVERITIES:
        raise ValueError(f"no rule is named {name!r}; the nearest is {nearest(name, SEVERITIES, 1, 0)[0]!r}")
    return name


def _none_blank(commands: tuple[str, ...]) -> tuple[str, ...]:
    if not all(command.strip() for command in commands):
        raise ValueError("an entry is blank; give a command's first words, such as `make test`")
    return commands


def _well_formed(globs: tuple[str, ...]) -> tuple[str, ...]:
    path_matches("", globs)
    return globs


Names = Annotated[tuple[str, ...], BeforeValidator(_listed)]
PathGlobs = Annotated[Names, AfterValidator(_well_formed)]
CommandStarts = Annotated[Names, AfterValidator(_none_blank)]
ServicePatterns = Annotated[Names, AfterValidator(lambda patterns: tuple(map(service_id, patterns)))]
PeriodText = Annotated[Period, PlainValidator(lambda text: Period.parse(str(text)), json_schema_input_type=str)]
WebAddress = Annotated[str, AfterValidator(_web_address)]
RuleName = Annotated[str, AfterValidator(_known_rule)]
ForgeKind = Literal["github", "gitlab", "gitea", "bitbucket", "bitbucket-server"]
GeneratorName = Literal[
    "mkdocs",
    "sphinx",
    "mdbook",
    "hugo",
    "jekyll",
    "vitepress",
    "docusaurus",
    "middleman",
    "docfx",
    "azure-wiki",
    "plain",
]


class _Group(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class SourceSettings(_Group):
    name: str = Field("local", min_length=1, description="Shown in each reading's provenance.")
    path: str = Field("", description="The folder or the one file; with `git`, inside that repository.")
    git: str | None = Field(None, repr=False, description="A Git URL to fetch in the background.")
    ref: str = Field("HEAD", pattern=r"^\w[^\s:*^~?\[\\]*$", description="The reviewed branch or tag.")
    refresh_seconds: float = Field(60, gt=0, le=604_800)
    timeout_seconds: float = Field(120, gt=0, le=86_400, description="How long one fetch may take.")
    pages: PathGlobs = Field((), description="Globs of the only files that are pages. Without it, all are.")
    exclude: PathGlobs = Field((), description="Globs of files that are not runbooks.")
    files: PathGlobs = Field((), description="Globs, from the repository's root, of attachments outside the folder.")
    owner_key: str | None = Field(None, description="The front matter key that names the owner, if `owner` is absent.")
    services: ServicePatterns | None = Field(None, description="The only service IDs that it may supply.")
    prefix: str = Field("", pattern=r"^[^\sA-Z/]*$", description="Put before each of its service IDs.")
    forge: ForgeKind | None = Field(None, description="For permalinks, where the host name doesn't tell.")
    web_url: WebAddress | None = Field(None, description="The repository's web page, if not its remote's.")
    generator: GeneratorName | None = Field(None, description="What builds this folder, if no configuration tells.")
    site_url: WebAddress | None = Field(None, description="Where a docs site publishes this folder.")

    @model_validator(mode="after")
    def _has_a_place(self) -> Self:
        if not self.path and not self.git:
            raise ValueError("give `path` for a folder, or `git` for a remote repository")
        if self.git and ".." in self.path.split("/"):
            raise ValueError("with `git`, `path` must be a folder inside the repository")
        if not self.git and "timeout_seconds" in self.model_fields_set:
            raise ValueError("`timeout_seconds` needs `git`; a folder is served as it is on disk")
        return self

    def may_supply(self, service: str) -> bool:
        if not service.startswith(self.prefix):
            return False
        if self.services is None:
            return True
        # People write the globs with the prefix and without it.
        return name_matches(service, self.services) or name_matches(service.removeprefix(self.prefix), self.services)


class Policy(_Group):
    require: Names = Field((), description="Front matter keys that every runbook must have.")
    sections: Names = Field((), description="Headings that every runbook must have.")
    review_every: PeriodText | None = Field(None, description="The default and longest review period.")


class RuleOverride(_Group):
    paths: PathGlobs
    rules: dict[RuleName, Literal["error", "warning", "off"]]


class CheckSettings(_Group):
    rules: dict[RuleName, Literal["error", "warning", "off"]] = {}
    overrides: tuple[RuleOverride, ...] = Field((), description="Severities for some paths; the last wins.")


class SearchSettings(_Group):
    semantic: bool = False
    model: str = Field("Xenova/all-MiniLM-L6-v2", description="A Hugging Face name, or a folder.")


class GuardSettings(_Group):
    ignore: CommandStarts | None = Field(
        None, description="Commands that the shell hook lets pass, by their first words. By default, everyday ones."
    )
    also_ignore: CommandStarts = Field((), description="More such commands, beside those of `ignore`.")


class HttpSettings(_Group):
    host: str = Field("127.0.0.1", min_length=1)
    port: int = Field(8000, ge=1, le=65535)
    public_url: WebAddress | None = Field(None, description="The address of /mcp as clients see it.")
    allowed_hosts: Names = Field((), description="Host names to accept besides loopback and `public_url`'s.")
    allowed_origins: Names = Field((), description="Browser origins to accept besides `public_url`'s.")
    requests_per_minute: int = Field(600, ge=1, description="For each caller, on each replica.")
    tls_cert: str | None = None
    tls_key: str | None = None

    @model_validator(mode="after")
    def _whole_key_pair(self) -> Self:
        if bool(self.tls_cert) != bool(self.tls_key):
            raise ValueError("give both `tls_cert` and `tls_key`, or neither")
        return self


class OidcSettings(_Group):
    issuer: WebAddress
    audience: Names = Field(min_length=1)
    groups_claim: str = Field("groups", description="A claim's name, or a path such as realm_access.roles.")
    scopes: Names = Field((), description="Scopes that every token must have.")

    @field_validator("issuer")
    @classmethod
    def _protected(cls, issuer: str) -> str:
        if not issuer.startswith("https:") and not is_loopback(urlsplit(issuer).hostname or ""):
            raise ValueError("use https, or anyone on the network could supply the signing keys")
        return issuer


class StaticToken(_Group):
    name: str = Field(min_length=1)
    sha256: str = Field(pattern=r"^[0-9a-fA-F]{64}$", description="As printed by `runbook-gateway token`.")
    groups: Names = ()


class AuthSettings(_Group):
    oidc: OidcSettings | None = None
    tokens: tuple[StaticToken, ...] = ()

    @model_validator(mode="after")
    def _lets_someone_in(self) -> Self:
        if not self.oidc and not self.tokens:
            raise ValueError("give `oidc` or `tokens`, or write `auth: none`")
        return self


class AccessRule(_Group):
    services: ServicePatterns
    groups: Names = Field(description='Any one of these; "*" is everyone who has signed in.')
    record_incidents: bool = False


class IncidentSettings(_Group):
    store: str = Field("sqlite:///incidents.db", pattern=r"^(sqlite|postgres(ql)?|dynamodb)://", repr=False)
    retention: PeriodText | None = Field(None, description="Counted from an incident's creation.")


class Settings(_Group):
    """Configuration of Runbook Gateway."""

    sources: tuple[SourceSettings, ...] = Field((), description="By default, the folder `runbooks`.")
    alert_rules: Names = Field((), description="Alert rule files, folders or globs.")
    policy: Policy = Field(default_factory=Policy.model_construct)
    check: CheckSettings = Field(default_factory=CheckSettings.model_construct)
    search: SearchSettings = Field(default_factory=SearchSettings.model_construct)
    guard: GuardSettings = Field(default_factory=GuardSettings.model_construct)
    http: HttpSettings = Field(default_factory=HttpSettings.model_construct)
    auth: AuthSettings | Literal["none"] | None = None
    access: tuple[AccessRule, ...] | None = None
    incidents: IncidentSettings | None = None
    request_state_secret: SecretStr | None = Field(None, min_length=32, description="The same on each replica.")
    usage_log: str | None = Field(None, description="A file, or `stderr`, that gets a line for each lookup.")
    reply_cache: bool = Field(True, description="Replay the reply to a repeated read of one snapshot.")

    @field_validator("sources")
    @classmethod
    def _named_apart(cls, sources: tuple[SourceSettings, ...]) -> tuple[SourceSettings, ...]:
        if len({source.name for source in sources}) < len(sources):
            raise ValueError("give each source a `name` of its own")
        return sources
