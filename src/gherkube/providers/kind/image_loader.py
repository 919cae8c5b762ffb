"""Builds a system's images and puts them on the nodes, each build and each load only once."""

import hashlib
import os
import re
import tempfile
import tomllib
from collections.abc import Sequence
from pathlib import Path

from gherkube import process, progress
from gherkube.config.model import Build
from gherkube.errors import InputError, SetupError, shown_path
from gherkube.kube.workloads import canonical_reference, repository_of
from gherkube.providers.kind.engine import LONG_SECONDS
from gherkube.providers.kind.nodes import Nodes

_CTR = ("ctr", "--namespace=k8s.io", "images")
_CRI_PLUGINS = ("io.containerd.cri.v1.images", "io.containerd.grpc.v1.cri")  # containerd 2, and 1


class ImageLoader:
    """Builds images in the container engine, and loads them into a cluster's nodes."""

    def __init__(self, nodes: Nodes) -> None:
        self._nodes = nodes
        self._engine = nodes.engine
        self._built: dict[tuple[object, ...], str] = {}

    def provide(self, references: Sequence[str], build: Build | None, workdir: Path) -> str | None:
        """Build and load an image. Returns its id, or None where the nodes are left to pull."""
        from filelock import FileLock

        with FileLock(self._nodes.directory / "images.lock"):
            if build is not None:
                image_id = self._build(references[0], build, workdir)
                self._load(image_id, references)
                return image_id
            ids = []
            for reference in references:
                if found := self._engine.image_id(reference):
                    self._load(found, [reference])
                    ids.append(found)
            return ",".join(sorted(set(ids))) or None

    def is_loaded(self, reference: str) -> bool:
        """Whether `provide`, in any process, put this reference on the nodes."""
        return self._loaded_marker(reference).exists()

    def _build(self, reference: str, build: Build, workdir: Path) -> str:
        key: tuple[object, ...]
        if build.context is not None:
            key = (build.context.resolve(), build.file and build.file.resolve())
            # One stable name for each directory, so that rebuilds do not pile up tags.
            name = f"localhost/gherkube-build:{_digest(repr(key))}"
            command = [self._engine.name, "build", *_build_options(build, name)]
        else:
            name = reference.partition("@")[0]
            name += ":latest" if name == repository_of(name) else ""
            given = build.command or ()
            command = [re.sub(r"\$IMAGE\b|\$\{IMAGE\}", lambda _: name, each) for each in given]
            key = (name, workdir, *command)
        if key not in self._built:
            progress.say(f"building {repository_of(reference)}")
            # An attestation would give every build, even of the same code, a new id.
            env = {"BUILDX_NO_DEFAULT_ATTESTATIONS": "1", **os.environ, "IMAGE": name}
            try:
                process.run(command, cwd=workdir, env=env, timeout=LONG_SECONDS, merge_output=True)
            except process.CommandFailed as error:
                raise SetupError(f"The image {reference} could not be built. {error}") from None
            if not (image_id := self._engine.image_id(name)):
                raise SetupError(
                    f"The build command of {repository_of(reference)} left no image {name} in "
                    f"{self._engine.name}. Make it tag what it builds with $IMAGE."
                )
            self._built[key] = image_id
        return self._built[key]

    def _load(self, image_id: str, references: Sequence[str]) -> None:
        # Engines and nodes compute ids differently, so the engine's id travels as a tag.
        id_tag = f"localhost/{self._nodes.name}:{image_id.removeprefix('sha256:')}"
        on_nodes = {node: self._digests(node) for node in self._nodes.running()}
        if lacking := [node for node in on_nodes if id_tag not in on_nodes[node]]:
            progress.say(f"loading {repository_of(references[0])} into kind")
            self._send(image_id, id_tag, lacking)
            on_nodes |= {node: self._digests(node) for node in lacking}
        for node, digests in on_nodes.items():
            if id_tag not in digests:
                raise SetupError(f"{references[0]} was loaded, but the node {node} lacks it.")
            names = dict.fromkeys(map(canonical_reference, references))
            if stale := [name for name in names if digests.get(name) != digests[id_tag]]:
                self._engine.execute(node, *_CTR, "tag", "--force", id_tag, *stale)
        for reference in references:
            self._loaded_marker(reference).parent.mkdir(exist_ok=True)
            self._loaded_marker(reference).touch()

    def _send(self, image_id: str, id_tag: str, nodes: Sequence[str]) -> None:
        self._engine.run("tag", image_id, id_tag)
        try:
            with tempfile.TemporaryDirectory(dir=self._nodes.directory) as scratch:
                archive = Path(scratch, "image.tar")
                self._engine.run("save", "--output", archive, id_tag, timeout=LONG_SECONDS)
                for node in nodes:
                    self._import(archive, node)
        finally:
            process.run([self._engine.name, "rmi", "--no-prune", id_tag], timeout=60, check=False)

    def _import(self, archive: Path, node: str) -> None:
        """Do what `kind load` does, which fails on any containerd that is newer than kind."""
        execute = self._engine.execute
        command = [*_CTR, "import", "--digests", *self._snapshotter_option(node)]
        try:  # the node may be able to emulate another platform
            execute(node, *command, "--all-platforms", "-", stdin=archive, timeout=LONG_SECONDS)
        except process.CommandFailed as error:
            if not re.search(r"content digest \S+ not found", error.output):
                raise
            # From Docker's containerd store, an archive names platforms that were never pulled.
            platform = f"--platform=linux/{execute(node, 'uname', '-m').strip()}"
            execute(node, *command, platform, "-", stdin=archive, timeout=LONG_SECONDS)

    def _snapshotter_option(self, node: str) -> list[str]:
        """Names the snapshotter that pods use, which on a rootless engine is not ctr's default."""
        config = tomllib.loads(self._engine.execute(node, "containerd", "config", "dump"))
        for name in _CRI_PLUGINS:
            plugin = config.get("plugins", {}).get(name, {})
            if snapshotter := plugin.get("containerd", plugin).get("snapshotter"):
                return [f"--snapshotter={snapshotter}"]
        return []

    def _digests(self, node: str) -> dict[str, str]:
        rows = (line.split() for line in self._engine.execute(node, *_CTR, "list").splitlines())
        return {row[0]: row[2] for row in rows if len(row) > 2}

    def _loaded_marker(self, reference: str) -> Path:
        markers = self._nodes.directory / f"{self._nodes.name}-images"
        return markers / _digest(canonical_reference(reference))


def _build_options(build: Build, name: str) -> list[str]:
    assert build.context is not None
    if not build.context.is_dir():
        raise InputError(f"`build` names {shown_path(build.context)}, which is not a directory.")
    file = ["--file", str(build.file.absolute())] if build.file else []
    return ["--tag", name, *file, str(build.context.absolute())]


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
