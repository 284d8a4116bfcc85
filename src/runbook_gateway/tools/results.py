"""The parts that several tools' results share. The output schemas are generated from these."""

from typing_extensions import TypedDict


class Named(TypedDict):
    service: str
    runbook: str | None


class Described(Named):
    title: str
    path: str


class Pointer(Described):
    section: str | None
    citation: str
