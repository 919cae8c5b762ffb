"""Reads a system's `install` list: files, URLs, kustomizations and charts."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from gherkube import process
from gherkube.clusters.programs import program
from gherkube.clusters.session import ClusterSession
from gherkube.config.model import Config, InstallSource
from gherkube.documents.manifests import find_files
from gherkube.documents.text import read_text, suggest_sibling
from gherkube.errors import InputError, Location
from gherkube.kube.discovery import CRD, PODS
from gherkube.kube.objects import Object, name_of, namespace_of
from gherkube.kube.rights import Right
from gherkube.systems.manifests import overrides
from gherkube.systems.manifests.chart_parts import Action, events_of, is_hook, part_of, unmarked
from gherkube.systems.manifests.charts import (
    RENDER_SECONDS,
    Chart,
    HelmFailed,
    environment_for,
    open_chart,
)
from gherkube.systems.manifests.download import download, is_url
from gherkube.systems.manifests.parsing import SourceObjects, as_rendered

__all__ = ["Action", "has_chart", "is_url", "read_source", "read_system"]

Define = Callable[[list[Object]], bool]
"""Creates those of some CRDs that the cluster lacks, and tells whether there were any."""

# What kustomize says, and the flag that it then needs.
_KUSTOMIZE_FLAGS = {
    "--enable-helm": "--enable-helm",
    "is not in or below": "--load-restrictor=LoadRestrictionsNone",
    "external plugins disabled": "--enable-alpha-plugins",
}


def read_system(
    name: str,
    config: Config,
    release: str | None = None,
    *,
    session: ClusterSession | None = None,
    action: Action = "install",
    define: Define | None = None,
) -> SourceObjects:
    """Every object of a release, after `skip` and `patch`. Variables are never expanded.

    With a `session`, charts are rendered for its cluster, and their hooks and `crds/` are marked
    for the `Applier`. `define` lets a chart see its own CRDs and those of the sources before it.
    """
    reader = _Reader(name, config, session, action, define)
    for source in config.systems[name].at_release(release).install:
        try:
            reader.add(source)
        except InputError as error:
            at = error.at or (Location(config.file) if config.file else None)
            raise InputError(f'System "{name}": {error.message}', at=at) from error
    return reader.objects


def read_source(source: InstallSource, name: str, config: Config) -> SourceObjects:
    """The objects of one source without a cluster, after its `skip` and `patch`."""
    reader = _Reader(name, config, is_form=True)
    reader.add(source)
    return reader.objects


def has_chart(name: str, config: Config, release: str | None = None) -> bool:
    """Whether some of a release's objects depend on the cluster."""
    return any(source.helm for source in config.systems[name].at_release(release).install)


@dataclass
class _Reader:
    """Collects the objects of one source after another."""

    name: str
    config: Config
    session: ClusterSession | None = None
    action: Action = "install"
    define: Define | None = None
    is_form: bool = False
    """Whether it will never be rendered for a cluster, so that `skip` and `patch` must match."""
    objects: SourceObjects = field(default_factory=SourceObjects)

    def add(self, source: InstallSource) -> None:
        own = None if self.is_form else self.config.namespace.name
        source = _defaulting_to(own, source) if own else source
        if helm := source.helm:
            with open_chart(helm, helm.release or self.name, self.config) as chart:
                read = self._render(chart, source)
                objects = self._of_chart(chart, source, _in_namespace(read, source))
                # Where the files are does not matter, only what they hold.
                places = {"helm": {"chart", "repo", "version", "values_files"}}
                settings = source.model_dump(mode="json", exclude=places, exclude_defaults=True)
                inputs = [chart.digest(), settings] if self.session else objects
        else:
            read = (_read_files if source.kustomize is None else _build)(source, self.config)
            kept = overrides.without(_in_namespace(read, source), source.skip)
            inputs = objects = overrides.patched(kept, source.patch)
        # Applied later, the bare Namespace of a source would take the other's labels off again.
        known = {name_of(obj) for obj in self.objects if obj["kind"] == "Namespace"}
        bare = [_namespace(name) for name in known]
        if own:  # which exists, and stays as it is
            declared = (o for o in objects if (o["kind"], name_of(o)) == ("Namespace", own))
            bare += declared if self.session else [_namespace(own)]
        self.objects.extend(obj for obj in objects if obj not in bare)
        self.objects.inputs += inputs
        self.objects.warnings += read.warnings

    def _render(self, chart: Chart, source: InstallSource) -> SourceObjects:
        # `lookup` would be denied where the user may see nothing.
        pods = Right.on(PODS, source.helm.namespace if source.helm else None, "list")
        if self.session is None or not self.session.api.rights.allow(*pods):
            return chart.render()
        kubeconfig, is_upgrade = self.session.cluster.kubeconfig, self.action != "install"

        def defines(crds: list[Object]) -> bool:
            wanted = _overridden([] if is_upgrade else crds, source)
            return bool(self.define and self.define([o for o in wanted if o["kind"] == CRD]))

        if self.define:
            earlier = (o for o in self.objects if o["kind"] == CRD and not is_hook(o))
            self.define([o for o in earlier if not (is_upgrade and part_of(o) == "crds")])
        # Helm installs `crds/` before it renders, but only rendering shows which subcharts count.
        try:
            objects = chart.render(kubeconfig, is_upgrade=is_upgrade)
            if not defines([obj for obj in objects if part_of(obj) == "crds"]):
                return objects
        except HelmFailed as failure:
            crds: list[Object] = []
            with contextlib.suppress(HelmFailed):
                crds = chart.crds()
            if not defines(crds):
                raise failure from None
        return chart.render(kubeconfig, is_upgrade=is_upgrade)

    def _of_chart(self, chart: Chart, source: InstallSource, objects: list[Object]) -> list[Object]:
        """What counts of a chart's objects, after `skip` and `patch`. Hooks follow `crds/`."""
        if self.session or self.is_form:
            _require_matches(chart, source, objects)
        objects = _overridden(objects, source)
        if self.session is None:
            return [unmarked(o) for o in objects if not is_hook(o) or _runs_at(o, "install")]
        hooks = [o for o in objects if is_hook(o) and _runs_at(o, "install", "upgrade", "rollback")]
        crds = [obj for obj in objects if part_of(obj) == "crds"]
        return [*crds, *hooks, *(obj for obj in objects if part_of(obj) is None)]


def _runs_at(hook: Object, *actions: Action) -> bool:
    return any(event.partition("-")[2] in actions for event in events_of(hook))


def _require_matches(chart: Chart, source: InstallSource, objects: list[Object]) -> None:
    """Raise for a `skip` or `patch` that matches nothing, neither now nor on another occasion.

    A chart may make an object only if `lookup` finds none, or only for an upgrade.
    """
    entries = [*(("skip", e) for e in source.skip), *(("patch", e) for e in source.patch)]
    possible = [*objects, *_overridden(objects, source)]  # a patch may name what one has renamed
    for is_upgrade in (False, True):
        if all(overrides.matching(entry, possible) for _, entry in entries):
            return
        with contextlib.suppress(HelmFailed):
            possible += _in_namespace(chart.render(is_upgrade=is_upgrade), source)
    for key, entry in entries:
        overrides.require_match(key, entry, possible)


def _overridden(objects: list[Object], source: InstallSource) -> list[Object]:
    """The objects after those entries of `skip` and `patch` that match any."""
    objects = overrides.without(objects, [e for e in source.skip if overrides.matching(e, objects)])
    for patch in source.patch:
        if overrides.matching(patch, objects):
            objects = overrides.patched(objects, [patch])
    return objects


def _defaulting_to(namespace: str, source: InstallSource) -> InstallSource:
    """The source with this namespace, unless it names one."""
    if source.helm is None:
        return source.model_copy(update={"namespace": source.namespace or namespace})
    if "namespace" in source.helm.model_fields_set:
        return source
    helm = source.helm.model_copy(update={"namespace": namespace})
    return source.model_copy(update={"helm": helm})


def _in_namespace(objects: list[Object], source: InstallSource) -> list[Object]:
    """The objects with the source's namespace as their default, and that Namespace."""
    name = source.helm.namespace if source.helm else source.namespace
    if name is None:
        return objects
    for obj in objects:  # taken off again where the kind turns out to be cluster-scoped
        obj["metadata"]["namespace"] = namespace_of(obj) or name
    declared = (name_of(obj) for obj in objects if obj["kind"] == "Namespace" and not is_hook(obj))
    return objects if name in ("default", *declared) else [_namespace(name), *objects]


def _namespace(name: str) -> Object:
    return {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}


def _read_files(source: InstallSource, config: Config) -> SourceObjects:
    pattern, objects = source.manifests or "", SourceObjects()
    if is_url(pattern):
        texts = [(download(pattern), Path(pattern))]
    else:
        texts = [(read_text(file), file) for file in find_files(pattern, config.directory)]
    for text, file in texts:
        objects.add_text(text, file)
    if not objects:  # like kubectl, which minds no empty file among others
        raise InputError("This manifest contains no objects.", at=Location(texts[0][1], 1))
    return objects


def _build(source: InstallSource, config: Config) -> SourceObjects:
    name = source.kustomize or ""
    directory, flags = config.directory / name, list(source.args)
    if not (directory.is_dir() or is_url(name)):
        raise InputError(f'There is no directory "{name}".{suggest_sibling(directory)}')
    if "--enable-helm" in flags:  # in front, so that the user's own overrides it
        flags.insert(0, f"--helm-command={program('helm', config.cluster)}")
    target = directory if directory.is_dir() else name
    command: process.Arguments = [program("kustomize", config.cluster), "build", *flags, target]
    try:
        built = process.run(
            command, timeout=RENDER_SECONDS, cwd=config.directory, env=environment_for(None)
        )
    except process.CommandFailed as error:
        for sign, flag in _KUSTOMIZE_FLAGS.items():
            if sign in error.output and flag not in flags:
                fix = f"To allow that, write `args: [{flag}]` beside `kustomize`."
                raise InputError(f"{error}\n{fix}") from error
        raise
    objects = SourceObjects()
    if not objects.add_text(built.stdout, as_rendered(directory)):
        raise InputError(f'The kustomization "{name}" builds no objects.')
    return objects
