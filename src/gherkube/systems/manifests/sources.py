"""Reads a system's `install` list: files, URLs, kustomizations and charts."""

import functools
import json
import os
import re
import tempfile
from pathlib import Path
from typing import Literal

from gherkube import process
from gherkube.clusters.programs import program
from gherkube.clusters.session import ClusterSession
from gherkube.config.model import Config, HelmSource, InstallSource
from gherkube.documents.manifests import find_files, parse_manifests
from gherkube.documents.text import read_text, suggest_sibling
from gherkube.errors import InputError, Location, SetupError
from gherkube.kube.objects import Object
from gherkube.systems.manifests.overrides import patched, without

_RENDER_SECONDS = 300
_DOWNLOAD_LIMIT = 64 * 2**20
_LOOPBACK = re.compile(r"https?://(localhost|127(\.\d+){3}|\[::1\])(:\d+)?(/|$)")


Action = Literal["install", "upgrade", "rollback"]


def read_system(
    name: str,
    config: Config,
    release: str | None = None,
    *,
    session: ClusterSession | None = None,
    action: Action = "install",
) -> list[Object]:
    """Every object of a release, after `skip` and `patch`. Variables are never expanded."""
    objects: list[Object] = []
    for source in config.systems[name].at_release(release).install:
        try:
            objects += read_source(source, name, config)
        except InputError as error:
            at = error.at or (Location(config.file) if config.file else None)
            raise InputError(f'System "{name}": {error.message}', at=at) from error
    return objects


def read_source(source: InstallSource, name: str, config: Config) -> list[Object]:
    """The objects of one source, after its `skip` and `patch`."""
    return patched(without(_read(source, name, config), source.skip), source.patch)


def is_url(text: str) -> bool:
    return text.startswith(("https://", "http://"))


def render_chart(chart: HelmSource, release: str, directory: Path, config: Config) -> list[Object]:
    """What `helm template` makes of a chart, its CRDs included and its tests left out."""
    local = directory / chart.chart
    if not local.exists() and chart.chart.startswith((".", "/")):
        raise InputError(f'There is no chart at "{chart.chart}".{suggest_sibling(local)}')
    version = config.cluster.kubernetes.removeprefix("v")
    with tempfile.NamedTemporaryFile("w", suffix=".json") as values:
        json.dump(chart.values, values, ensure_ascii=False)
        values.flush()
        arguments: list[str | Path] = [program("helm", config.cluster), "template"]
        arguments += ["--include-crds", "--skip-tests", f"--kube-version={version}"]
        arguments += [f"--values={values.name}", f"--namespace={chart.namespace}"]
        arguments += ["--", release, local if local.exists() else chart.chart]
        objects = _rendered(arguments, directory, local)
    return [obj for obj in objects if _is_installed_by_helm(obj)]


def _read(source: InstallSource, name: str, config: Config) -> list[Object]:
    if chart := source.helm:
        objects = render_chart(chart, chart.release or name, config.directory, config)
        for obj in objects:  # taken off again where the kind turns out to be cluster-scoped
            obj["metadata"]["namespace"] = obj["metadata"].get("namespace") or chart.namespace
        declared = any(
            obj["kind"] == "Namespace" and obj["metadata"]["name"] == chart.namespace
            for obj in objects
        )
        namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": chart.namespace}}
        return objects if declared or chart.namespace == "default" else [namespace, *objects]
    if source.kustomize:
        directory = config.directory / source.kustomize
        if not (directory.is_dir() or is_url(source.kustomize)):
            raise InputError(
                f'There is no directory "{source.kustomize}".{suggest_sibling(directory)}'
            )
        target = directory if directory.is_dir() else source.kustomize
        kustomize = program("kustomize", config.cluster)
        return _rendered([kustomize, "build", target], config.directory, directory)
    pattern = source.manifests or ""
    if is_url(pattern):
        texts = [(_download(pattern), Path(pattern))]
    else:
        texts = [(read_text(file), file) for file in find_files(pattern, config.directory)]
    return [obj for text, file in texts for obj in json.loads(_as_json(text, file))]


@functools.lru_cache(maxsize=256)
def _as_json(text: str, file: Path) -> str:
    """Parse a file once for both lint and install. Cached as text, which no caller can change."""
    return json.dumps([manifest.obj for manifest in parse_manifests(text, Location(file, 1))])


def _rendered(arguments: process.Arguments, directory: Path, source: Path) -> list[Object]:
    # A chart's `lookup` must not reach the cluster of the user's kubeconfig.
    environment = {**os.environ, "KUBECONFIG": os.devnull}
    output = process.run(arguments, timeout=_RENDER_SECONDS, cwd=directory, env=environment).stdout
    at = Location(source.with_name(f"{source.name} (as rendered)"), 1)
    return [manifest.obj for manifest in parse_manifests(output, at)]


def _is_installed_by_helm(obj: Object) -> bool:
    hooks = (obj["metadata"].get("annotations") or {}).get("helm.sh/hook")
    return hooks is None or "-install" in hooks


def _download(url: str) -> str:
    import http.client
    import urllib.request

    # Like kubectl, use no proxy for loopback.
    proxies = urllib.request.ProxyHandler({} if _LOOPBACK.match(url) else None)
    try:
        with urllib.request.build_opener(proxies).open(url, timeout=60) as response:
            data: bytes = response.read(_DOWNLOAD_LIMIT + 1)
            missing = response.length
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise SetupError(f"{url} could not be fetched: {error}") from error
    if len(data) > _DOWNLOAD_LIMIT:
        raise InputError(f"{url} is larger than the limit of {_DOWNLOAD_LIMIT // 2**20} MiB.")
    if missing:
        raise SetupError(f"The download of {url} was cut short. Try again.")
    return data.decode("utf-8-sig", errors="replace")
