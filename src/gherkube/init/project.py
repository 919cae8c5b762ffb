"""Recognises a kubebuilder or operator-sdk project, or a Helm chart, and renders its manifests."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gherkube.config.model import Config, InstallSource
from gherkube.documents.manifests import read_manifests
from gherkube.documents.text import read_text
from gherkube.documents.yaml import parse_one
from gherkube.errors import InputError, Location
from gherkube.kube.discovery import CRD
from gherkube.kube.objects import Object, name_of
from gherkube.kube.workloads import is_workload
from gherkube.process import CommandFailed
from gherkube.systems.manifests.charts import HelmFailed
from gherkube.systems.manifests.sources import read_source

_CHART_PLACES = (".", "chart", "helm", "dist/chart", "charts/*", "chart/*", "helm/*", "deploy/*")
_MORE_CHART_PLACES = ("helm-chart", "helm-chart/*", "deploy/charts/*", "deploy/helm/*")
_CRD_SWITCHES = ("installCRDs", "crds.install", "crds.enabled", "crds.create", "crd.enable")
_FIXES = {
    "kustomize": "`make manifests` writes generated files, and `kustomize edit fix` updates an old "
    "kustomization.",
    "helm": "For a chart that needs values, write gherkube.yaml yourself, with `helm.values`.",
    "manifests": "",
}


@dataclass
class Source:
    """An entry of a system's `install` list."""

    key: str
    """`kustomize`, `helm` or `manifests`."""
    path: Path
    chart_settings: dict[str, Any] = field(default_factory=dict)

    def entry(self, path: str) -> dict[str, Any]:
        """Return the entry as the config has it, given how to write the path there."""
        return {self.key: {"chart": path, **self.chart_settings} if self.key == "helm" else path}


@dataclass
class Project:
    """A project's directory, and what its users install."""

    directory: Path
    name: str
    layout: str
    """Such as "a kubebuilder project"."""
    sources: list[Source]
    """The one with the manager comes first."""
    objects: list[Object]

    @property
    def own_kinds(self) -> list[tuple[str, str]]:
        """The group and kind of each of its CRDs."""
        specs = (obj["spec"] for obj in self.objects if obj["kind"] == CRD)
        return [(spec["group"], spec["names"]["kind"]) for spec in specs]


def find_project(directory: Path) -> Project | None:
    """Recognise the project in a directory. Raises InputError if it cannot be installed."""
    about = _map_in(directory / "PROJECT")
    name = _system_name(str(about.get("projectName") or directory.name))
    sources = list(_sources(directory, name, has_project_file=bool(about)))
    rendered, failures = [], []
    for source in sources:
        try:
            objects = _render(source, name)
        except (InputError, CommandFailed, HelmFailed) as error:
            failures.append(f"{error}\n{_FIXES[source.key]}".strip())
            continue
        rendered.append((source, objects))
        if any(map(is_workload, objects)):
            break
    if not sources:
        return None
    # A chart of CRDs alone is no substitute for the operator's own, which failed.
    if failures and not (rendered and any(map(is_workload, rendered[-1][1]))):
        raise InputError(f"Nothing was written, since the manifests do not render. {failures[0]}")
    source, objects = max(rendered, key=lambda each: any(map(is_workload, each[1])))
    project = Project(directory, name, _layout(about, source), [source], objects)
    _add_missing_crds(project, [each for each in sources if each.key == "helm" and each != source])
    if old := [o for o in project.objects if o["apiVersion"] == "apiextensions.k8s.io/v1beta1"]:
        raise InputError(
            f'Nothing was written, since the CRD "{name_of(old[0])}" is of apiextensions.k8s.io/'
            "v1beta1, which Kubernetes has not served since 1.22. Generate it as v1, with "
            "controller-gen's `crd:crdVersions=v1`."
        )
    return project


def _sources(directory: Path, name: str, *, has_project_file: bool) -> Iterator[Source]:
    """Yield the ways in which the project may be installed, the best first."""
    if any(directory.glob("config/default/[kK]ustomization*")):
        yield Source("kustomize", directory / "config/default")
    if has_project_file and (directory / "dist/install.yaml").is_file():
        yield Source("manifests", directory / "dist/install.yaml")
    # As operator-sdk laid projects out before 1.0.
    if (directory / "deploy/operator.yaml").is_file() and (directory / "deploy/crds").is_dir():
        yield Source("manifests", directory / "deploy")
    places = (*_CHART_PLACES, *_MORE_CHART_PLACES)
    charts = [file.parent for p in places for file in sorted(directory.glob(f"{p}/Chart.yaml"))]
    if directory in charts:
        charts = [directory]  # the others are its subcharts
    for chart in sorted(charts, key=lambda c: (c.name != name, "operator" not in c.name)):
        if _map_in(chart / "Chart.yaml").get("type") != "library":
            values = _values_for_crds(_map_in(chart / "values.yaml"))
            settings = {"namespace": f"{name}-system"} | ({"values": values} if values else {})
            yield Source("helm", chart, settings)


def _render(source: Source, name: str) -> list[Object]:
    return read_source(InstallSource.model_validate(source.entry(str(source.path))), name, Config())


def _add_missing_crds(project: Project, other_charts: list[Source]) -> None:
    """Add the CRDs of a project that has them installed separately."""
    if project.own_kinds:
        return
    for pattern in ("config/crd/bases/*.yaml", "deploy/crds/*crd.yaml"):
        with contextlib.suppress(InputError):
            objects = [manifest.obj for manifest in read_manifests(pattern, project.directory)]
            project.sources.append(Source("manifests", project.directory / pattern))
            project.objects += objects
            return
    for chart in other_charts:
        with contextlib.suppress(InputError, CommandFailed, HelmFailed):
            objects = _render(chart, project.name)
            if {obj["kind"] for obj in objects} == {"Namespace", CRD}:
                project.sources.append(chart)
                project.objects += objects
                return


def _values_for_crds(defaults: dict[str, Any]) -> dict[str, Any]:
    """Return the values that turn on the CRDs of a chart that leaves them out by default."""
    for switch in _CRD_SWITCHES:
        section, _, key = switch.rpartition(".")
        settings = defaults.get(section) if section else defaults
        if isinstance(settings, dict) and settings.get(key) is False:
            return {section: {key: True}} if section else {key: True}
    return {}


def _layout(about: dict[str, Any], source: Source) -> str:
    if source.key == "helm":
        return "a Helm chart"
    is_sdk = "sdk.operatorframework.io" in str(about) or source.path.name == "deploy"
    return "an operator-sdk project" if is_sdk else "a kubebuilder project"


def _system_name(text: str) -> str:
    """Make a name that also suits a Helm release and a namespace."""
    return "-".join(re.findall(r"[a-z0-9]+", text.lower()))[:40].strip("-") or "operator"


def _map_in(file: Path) -> dict[str, Any]:
    """Read a YAML file that only gives hints, so that a missing or broken one is empty."""
    with contextlib.suppress(InputError):
        if file.is_file() and isinstance(found := parse_one(read_text(file), Location(file)), dict):
            return found
    return {}
