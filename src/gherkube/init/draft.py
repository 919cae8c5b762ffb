"""Decides how a project is installed on the local cluster, and writes that as `gherkube.yaml`."""

import os
import textwrap
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from gherkube.documents.yaml import dump
from gherkube.init import stand_ins
from gherkube.init.manager import Manager, find_manager
from gherkube.init.project import Project
from gherkube.kube.discovery import CRD, is_built_in_group
from gherkube.kube.objects import Object, name_of, namespace_of
from gherkube.systems.manifests.kinds import (
    client_configs,
    is_cert_manager,
    is_webhook_configuration,
)

STAND_INS = Path("features", "stand-ins.yaml")
# Not bin/manager, which is the Makefile's own.
_BINARY = Path("bin", "gherkube", "manager")
_PARALLEL = "parallel: 4  # scenarios at once; tag one @exclusive if it must run alone"


@dataclass
class Draft:
    """A suite's config, before it is written."""

    project: Project
    suite: Path
    """The directory of `gherkube.yaml`."""
    manager: Manager | None
    skipped: dict[str, str] = field(default_factory=dict)
    """The kinds to leave out, each with the reason."""
    patches: list[tuple[dict[str, Any], str]] = field(default_factory=list)
    """Each with the reason."""
    stand_ins: list[Object] = field(default_factory=list)
    lease: str | None = None

    @classmethod
    def of(cls, project: Project, suite: Path) -> "Draft":
        """Draft what the project's files alone show."""
        draft = cls(project, suite, find_manager(project))
        draft._skip_unknown_kinds()
        draft._fill_in_labels()
        draft.add_namespaces([namespace_of(obj) or "default" for obj in draft.objects])
        if draft.manager and draft.manager.runs:
            draft._certify_webhooks(draft.manager)
        else:
            draft._leave_out_webhooks()
        draft.stand_ins += stand_ins.placeholders(draft.objects)
        return draft

    @property
    def objects(self) -> list[Object]:
        """All that is installed, before the patches."""
        return [
            *(o for o in self.project.objects if o["kind"] not in self.skipped),
            *self.stand_ins,
        ]

    def add_namespaces(self, names: list[str]) -> None:
        self.stand_ins += stand_ins.namespaces(names, self.objects)

    def stand_ins_text(self) -> str:
        about = "# Stand-ins for what the project expects a cluster to have."
        return f"{about}\n" + "---\n".join(map(dump, self.stand_ins))

    def config_text(self, stand_ins_file: Path = STAND_INS) -> str:
        lines = ["install:", *_indented(self._install_lines(stand_ins_file))]
        if any(map(is_cert_manager, self.objects)):
            lines.append("certificates: generate  # in place of cert-manager")
        if self.manager and self.manager.repository:
            image = _indented(self._image_lines(self.manager))
            lines += ["images:", *_indented([f"{_flow(self.manager.repository)}:", *image])]
        if self.lease:
            lines.append(f"ready: {_flow({'lease': self.lease})}")
        system = [f"{_flow(self.project.name)}:", *_indented(lines)]
        return "\n".join([_PARALLEL, "systems:", *_indented(system), ""])

    def _install_lines(self, stand_ins_file: Path) -> list[str]:
        lines = []
        for source in self.project.sources:
            entry = source.entry(self._relative(source.path))[source.key]
            lines.append(f"- {source.key}: {_flow(entry)}")
            if source is self.project.sources[0]:
                skips = [({"kind": kind}, why) for kind, why in self.skipped.items()]
                lines += _indented(_explained("skip", skips) + _explained("patch", self.patches))
        if self.stand_ins:
            lines.append(f"- manifests: {_flow(str(stand_ins_file))}")
        return lines

    def _image_lines(self, manager: Manager) -> list[str]:
        # Only args have their $(VARIABLES) expanded, but a subcommand must come first.
        are_flags = bool(manager.words) and manager.words[0].startswith("-")
        words, args = ([], manager.words) if are_flags else (manager.words, [])
        lines = []
        if manager.go_package:
            binary, package = self._relative(self.project.directory / _BINARY), manager.go_package
            path = self._relative(package)
            build = ["go", "build", "-o", binary, path if path.startswith(".") else f"./{path}"]
            lines += [f"prepare: {_flow(build)}", f"command: {_flow([binary, *words])}"]
        elif manager.program:
            lines.append(f"command: {_flow([manager.program, *words])}")
        else:
            lines.append("# command: [bin/operator]  # without one, its pods are only simulated")
        lines += [f"args: {_flow(args)}"] if args else []
        lines += [f"env: {_flow(manager.env)}"] if manager.env else []
        lines.append("network: private  # `host` lets it reach what is outside the cluster")
        if (self.project.directory / "Dockerfile").is_file():
            lines.append(f"build: {_flow(self._relative(self.project.directory))}  # for kind")
        return lines

    def _skip_unknown_kinds(self) -> None:
        own = {group for group, _ in self.project.own_kinds}
        for obj in self.project.objects:
            group = obj["apiVersion"].rpartition("/")[0]
            if not (group in own or is_built_in_group(group) or is_cert_manager(obj)):
                self.skipped[obj["kind"]] = "the cluster has no such kind"

    def _fill_in_labels(self) -> None:
        for obj in self.objects:
            if change := stand_ins.label_placeholders(obj):
                self._patch(obj, change, "the API server refuses the label's own value")

    def _certify_webhooks(self, manager: Manager) -> None:
        if certificate := stand_ins.serving_certificate(manager.workload, self.objects):
            source = f"{namespace_of(certificate)}/{name_of(certificate)}"
            change = {"metadata": {"annotations": {stand_ins.INJECT_FROM: source}}}
            for caller in stand_ins.callers_without_ca(self.objects):
                self._patch(caller, change, "to trust the stand-in Certificate")
            self.stand_ins.append(certificate)

    def _leave_out_webhooks(self) -> None:
        why = "a simulated pod answers no webhook"
        for obj in self.objects:
            if is_webhook_configuration(obj):
                self.skipped[obj["kind"]] = why
            elif obj["kind"] == CRD and any(client_configs(obj)):
                self._patch(obj, {"spec": {"conversion": None}}, why)

    def _patch(self, obj: Object, change: Object, why: str) -> None:
        self.patches.append(({"kind": obj["kind"], "name": name_of(obj), "with": change}, why))

    def _relative(self, path: Path) -> str:
        return os.path.relpath(path, self.suite)


def _explained(key: str, entries: list[tuple[Any, str]]) -> list[str]:
    lines = [f"  - {_flow(entry)}  # {why}" for entry, why in entries]
    return [f"{key}:", *lines] if lines else []


def _indented(lines: list[str]) -> list[str]:
    return [textwrap.indent(line, "  ") for line in lines]


def _flow(value: object) -> str:
    """Write a value as YAML on one line."""
    text = yaml.safe_dump([value], default_flow_style=True, sort_keys=False, width=2**30)
    return text.strip()[1:-1]
