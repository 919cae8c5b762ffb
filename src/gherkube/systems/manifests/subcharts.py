"""Lets a chart render without the dependencies that its values turn off.

A chart in a repository usually lacks them, and Helm insists on each, even one that is off.
"""

import json
import re
import shutil
from collections.abc import Collection
from pathlib import Path

from gherkube.documents.text import read_text
from gherkube.documents.yaml import parse
from gherkube.errors import Location
from gherkube.kube.objects import Object

_MISSING = re.compile(r"missing in charts/ directory: (.+)")
_FAILS = '{{{{ fail "missing in charts/ directory: {name}" }}}}'
_VERSION = re.compile(r"(\d+)(?:\.(\d+))?(?:\.(\d+)([-+][\w.+-]+)?)?")


def missing_in(output: str) -> list[str]:
    """The dependencies that Helm's output names as missing."""
    found = _MISSING.search(output)
    return found[1].strip().split(", ") if found else []


def copy_with_placeholders(chart: Path, missing: Collection[str], copy: Path) -> list[str]:
    """Copy a chart, with a subchart that fails for each dependency. Helm drops those that are off.

    Returns those that can have none, and then copies nothing.
    """
    about = chart / "Chart.yaml"
    documents = parse(read_text(about), Location(about, 1), on_duplicate=lambda *_: None)
    wanted = [d for d in documents[0].value.get("dependencies") or [] if d["name"] in missing]
    optional = {d["name"] for d in wanted} - {d["name"] for d in wanted if not _has_one_switch(d)}
    if needed := [name for name in missing if name not in optional]:
        return needed
    shutil.copytree(
        chart, copy, ignore=shutil.ignore_patterns(".git"), copy_function=shutil.copyfile
    )
    for directory in (copy, *filter(Path.is_dir, copy.rglob("*"))):
        directory.chmod(0o700)  # the original may be read-only
    for index, dependency in enumerate(wanted):
        name, subchart = dependency["name"], copy / "charts" / f"placeholder-{index}"
        (subchart / "templates").mkdir(parents=True)
        own = {"apiVersion": "v2", "name": name, "version": _version_for(dependency)}
        (subchart / "Chart.yaml").write_text(json.dumps(own))
        (subchart / "templates" / "missing.yaml").write_text(_FAILS.format(name=name))
    return []


def _has_one_switch(dependency: Object) -> bool:
    """Whether one value alone turns it off. Of several, its own defaults might set the first."""
    condition = dependency.get("condition")
    return bool(condition) and "," not in str(condition) and not dependency.get("tags")


def _version_for(dependency: Object) -> str:
    """The lowest version that its range names. Helm gives an alias only to a chart in range."""
    found = _VERSION.search(str(dependency.get("version") or ""))
    major, minor, patch, rest = found.groups("") if found else ("", "", "", "")
    return f"{major or 0}.{minor or 0}.{patch or 0}{rest}"
