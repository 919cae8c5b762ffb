"""Has Helm pull and render a chart, for a cluster or without one."""

import contextlib
import functools
import hashlib
import itertools
import json
import math
import os
import re
import shlex
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from gherkube import process
from gherkube.clusters.programs import program
from gherkube.config.model import Config, HelmSource
from gherkube.documents.text import read_text, suggest_sibling
from gherkube.errors import GherkubeWarning, InputError, Location, SetupError
from gherkube.systems.manifests import credentials, subcharts
from gherkube.systems.manifests.chart_parts import events_of, marked
from gherkube.systems.manifests.download import is_url
from gherkube.systems.manifests.parsing import SourceObjects, as_rendered

RENDER_SECONDS = 300
_IN_CRDS = re.compile(r"[^/]+(/charts/[^/]+)*/crds/")
_DEBUG_ADVICE = "Use --debug flag to render out invalid YAML"  # a flag that gherkube lacks


class HelmFailed(SetupError):
    """Helm could not pull, read or render a chart."""


class Chart:
    """A chart on disk, with its settings. `open_chart` makes one."""

    def __init__(self, settings: HelmSource, release: str, config: Config, scratch: Path) -> None:
        self._settings = settings
        self._release = release
        self._config = config
        self._scratch = scratch
        self._program = program("helm", config.cluster)
        self._values_files = [self._values_file(name) for name in settings.values_files]
        self._path = self._find() or self._pull()
        self._shown = Path(settings.chart) if scratch in self._path.parents else self._path

    def render(self, kubeconfig: Path | None = None, *, is_upgrade: bool = False) -> SourceObjects:
        """Everything that the chart makes, in Helm's order, with hooks and `crds/` marked."""
        values, output = self._scratch / "values.json", self._new_directory()
        values.write_text(json.dumps(self._settings.values, ensure_ascii=False), encoding="utf-8")
        # With --output-dir, Helm does not also demand that the cluster knows each object's kind.
        flags = ["--include-crds", f"--output-dir={output}", *["--is-upgrade"] * is_upgrade]
        flags += [f"--values={file}" for file in (*self._values_files, values)]
        flags += [f"--namespace={self._settings.namespace}"]
        if kubeconfig:
            flags += ["--dry-run=server", *["--validate"] * _is_helm_3(self._program)]
        else:
            flags += [f"--kube-version={self._config.cluster.kubernetes.removeprefix('v')}"]
        said = self._template(flags, kubeconfig)
        objects = SourceObjects()
        for source, text in _written(output, said):
            shown = as_rendered(Path(self._shown, source.partition("/")[2]))
            for index, obj in enumerate(objects.add_text(text, shown)[::-1], 1):
                if _IN_CRDS.match(source):
                    objects[-index] = marked(obj, "crds")
                elif events_of(obj):
                    objects[-index] = marked(obj, "hook")
        if is_upgrade:
            objects.warnings += self._revision_warnings()
        return objects

    def crds(self) -> SourceObjects:
        """What `crds/` holds, even in subcharts that are turned off. Needs no rendering."""
        objects = SourceObjects()
        objects.add_text(self._run("show", "crds", "--", self._path), self._shown / "crds")
        return objects

    def digest(self) -> str:
        """A digest of the chart's files and of its files of values."""
        digest = hashlib.sha256()
        for name, content in sorted(self._files.items()):
            digest.update(name.encode(errors="replace") + hashlib.sha256(content).digest())
        for values in self._values_files:
            digest.update((read_text(values) if isinstance(values, Path) else values).encode())
        return digest.hexdigest()

    @functools.cached_property
    def _files(self) -> dict[str, bytes]:
        import tarfile

        archive = self._path
        if archive.is_dir():  # Helm knows which of its files belong to the chart
            archive = self._archive_from("package", "--", archive)
        with tarfile.open(archive) as tar:
            return {m.name: file.read() for m in tar if (file := tar.extractfile(m))}

    def _revision_warnings(self) -> Iterator[GherkubeWarning]:
        """A pod that Helm would roll at each upgrade, or a Job that it would rename, stays."""
        for name, content in sorted(self._files.items()):
            before, found, _ = content.partition(b".Release.Revision")
            if found and "/templates/" in name and not name.endswith("/NOTES.txt"):
                at = Location(self._shown / name.partition("/")[2], before.count(b"\n") + 1)
                message = "`.Release.Revision` stays 1 in an upgrade, while Helm would count it up."
                yield GherkubeWarning.at(at, "release-revision", message, "config")

    def _template(self, flags: list[str], kubeconfig: Path | None) -> str:
        try:
            return self._run(
                "template", *flags, "--", self._release, self._path, kubeconfig=kubeconfig
            )
        except HelmFailed as error:
            if not (missing := subcharts.missing_in(str(error))) or not self._path.is_dir():
                raise
        if self._scratch not in self._path.parents:  # else a placeholder has turned out to be on
            copy = self._new_directory() / "chart"
            if not (missing := subcharts.copy_with_placeholders(self._path, missing, copy)):
                self._path = copy
                return self._template(flags, kubeconfig)
        chart = self._settings.chart
        raise HelmFailed(
            f'the chart "{chart}" needs {", ".join(missing)}, which its charts/ lacks. '
            f"Run `helm dependency build {shlex.quote(chart)}` first."
        )

    def _find(self) -> Path | None:
        """The chart's directory or archive, or None if it has to be pulled."""
        name, local = self._settings.chart, self._config.directory / self._settings.chart
        if self._settings.repo:
            return None
        if local.exists():
            if self._settings.version:
                raise InputError(f'The chart "{name}" is on disk, so it takes no `version`.')
            return local
        if name.startswith((".", "/")) or "/" not in name:
            advice = suggest_sibling(local) or " For one in a repository, give `repo` too."
            raise InputError(f'There is no chart at "{name}".{advice}')
        return None

    def _pull(self) -> Path:
        given = {"repo": self._settings.repo, "version": self._settings.version}
        flags = [f"--{flag}={value}" for flag, value in given.items() if value]
        return self._archive_from("pull", *flags, "--", self._settings.chart)

    def _values_file(self, name: str) -> Path | str:
        if is_url(name):
            return name
        file = self._config.directory / Path(name).expanduser()
        if not file.is_file():
            at = Location(self._config.file) if self._config.file else None
            raise InputError(f'There is no file of values "{name}".{suggest_sibling(file)}', at=at)
        return file

    def _archive_from(self, command: str, *arguments: str | Path) -> Path:
        directory = self._new_directory()
        self._run(command, f"--destination={directory}", *arguments)
        return next(directory.iterdir())

    def _new_directory(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._scratch))

    def _run(self, *arguments: str | Path, kubeconfig: Path | None = None) -> str:
        # Helm would keep discovery in the user's home, where it goes stale.
        environment = environment_for(kubeconfig) | {"KUBECACHEDIR": str(self._scratch / "cache")}
        command, directory = [self._program, *arguments], self._config.directory
        try:
            done = process.run(command, timeout=RENDER_SECONDS, cwd=directory, env=environment)
        except process.CommandFailed as error:
            # The command line is of no use: it names files that are gone by now.
            said = error.output.replace(_DEBUG_ADVICE, "")
            said = credentials.masked(said, self._settings, self._values_files)
            what = f'`helm {arguments[0]}` of the chart "{self._settings.chart}" {error.problem}'
            raise HelmFailed(f"{what}:\n{process.last_lines(said)}".rstrip(":\n")) from None
        return done.stdout


@contextlib.contextmanager
def open_chart(settings: HelmSource, release: str, config: Config) -> Iterator[Chart]:
    """Find a chart, or pull it for the time of a `with` block."""
    with tempfile.TemporaryDirectory(prefix="gherkube-chart-") as scratch:
        yield Chart(settings, release, config, Path(scratch))


def environment_for(kubeconfig: Path | None) -> dict[str, str]:
    """An environment in which Helm reaches this cluster or none, and never the user's own."""
    theirs = ("HELM_KUBE", "HELM_DRIVER", "HELM_DEBUG")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(theirs)}
    return kept | {"KUBECONFIG": str(kubeconfig or os.devnull)}


@functools.cache
def _is_helm_3(helm: Path) -> bool:
    """Whether it is a Helm that asks the cluster for its APIs only under `--validate`."""
    version = process.run([helm, "version", "--short"], timeout=RENDER_SECONDS).stdout
    return version.startswith("v3.")


def _written(output: Path, said: str) -> list[tuple[str, str]]:
    """Each document that Helm wrote, after its template's name, in the order that Helm said."""
    turns = defaultdict(list)
    for turn, line in enumerate(said.splitlines()):
        turns[line.removeprefix("wrote ")].append(turn)
    documents: list[tuple[float, str, str]] = []
    for file in sorted(path for path in output.rglob("*") if path.is_file()):
        source = file.relative_to(output).as_posix()
        texts = read_text(file).split(f"---\n# Source: {source}\n")[1:]
        own_turns = itertools.chain(turns[str(file)], itertools.repeat(math.inf))
        documents += [(turn, source, text) for turn, text in zip(own_turns, texts, strict=False)]
    return [(source, text) for _, source, text in sorted(documents, key=lambda each: each[0])]
