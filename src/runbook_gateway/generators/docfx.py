"""DocFX, and Microsoft Learn."""

from runbook_gateway.generators.site import Site


class DocFx(Site):
    name = "docfx"
    title = "DocFX"
    settings_files = ("docfx.json",)
