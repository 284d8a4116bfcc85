"""What `make`, the image and the action install is what was tested."""

import re
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from support import PROJECT

from runbook_gateway import __version__

PROJECT_FILE = tomllib.loads((PROJECT / "pyproject.toml").read_text())
LINES = (PROJECT / "constraints.txt").read_text().splitlines()
PINS = [Requirement(line) for line in LINES if not line.startswith("#")]


def requirements():
    groups = [PROJECT_FILE["build-system"]["requires"], PROJECT_FILE["project"]["dependencies"]]
    groups += PROJECT_FILE["project"]["optional-dependencies"].values()
    groups += PROJECT_FILE["dependency-groups"].values()
    return [Requirement(item) for group in groups for item in group if isinstance(item, str)]


def test_every_requirement_has_a_pin_that_meets_it():
    for required in requirements():
        own = [pin for pin in PINS if pin.name == canonicalize_name(required.name)]
        assert own, f"{required.name} has no pin: run `make pins`"
        for pin in own:
            [exact] = pin.specifier
            assert exact.operator == "==" and exact.version in required.specifier, pin


def test_the_pins_name_no_registry():
    assert not [line for line in LINES if "://" in line]


@pytest.mark.parametrize("file", ["Makefile", "Dockerfile", "action.yml"])
def test_each_recipe_installs_from_the_pins(file):
    assert re.search(r"--constraints? (\S*constraints\.txt|\"\$pins\")", (PROJECT / file).read_text())


def test_the_manifest_names_this_version():
    assert f"runbook-gateway:{__version__}\n" in (PROJECT / "deploy/kubernetes.yaml").read_text()
