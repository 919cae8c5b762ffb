"""Provides a pod's volumes as directories below the cluster's directory."""

import contextlib
import os
import re
import shutil
import tempfile
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path

from gherkube.kube.client import Client
from gherkube.kube.objects import Object, name_of, namespace_of, uid_of
from gherkube.providers.local.kubelet.env_vars import COLLECTIONS, downward, expand, read_data
from gherkube.providers.local.kubelet.informer import Informer
from gherkube.providers.local.kubelet.status import CREATING, CannotStart
from gherkube.providers.local.layout import Layout, remove_tree
from gherkube.providers.local.linux.sandbox import Mount

_Files = dict[str, tuple[bytes, int]]

_TOKEN_SECONDS = 365 * 24 * 3600  # nothing renews it; it ends with the pod
_SCRATCH = ("emptyDir", "ephemeral")
_FILLED = ("configMap", "secret", "downwardAPI")


def declared_mounts(container: Object) -> list[Object]:
    """The container's mounts, without the one that admission adds for its ServiceAccount."""
    mounts = container.get("volumeMounts", [])
    return [each for each in mounts if not re.fullmatch(r"kube-api-access-\w{5}", each["name"])]


class Volumes:
    """The volumes of one pod. Those from ConfigMaps and Secrets follow their sources."""

    def __init__(self, client: Client, layout: Layout, ca: bytes, pod: Object, ip: str) -> None:
        self._client, self._layout, self._ca, self._pod, self._ip = client, layout, ca, pod, ip
        self._directory = layout.pods / uid_of(pod) / "volumes"
        self._namespace_path = f"/api/v1/namespaces/{namespace_of(pod)}"
        self._lock = threading.RLock()
        self._tokens: dict[str, str] = {}
        self._written: dict[str, _Files] = {}
        self._informers: list[Informer] = []
        self._closed = False

    def mounts(self, container: Object, variables: Mapping[str, str]) -> list[Mount]:
        """Prepare the volumes that a container mounts, or raise CannotStart."""
        volumes = {volume["name"]: volume for volume in self._pod["spec"].get("volumes", [])}
        with self._lock:
            return [
                self._mount(volumes[mount["name"]], mount, variables)
                for mount in container.get("volumeMounts", [])
            ]

    def token(self, audience: str = "") -> str:
        """Return a ServiceAccount token that is bound to the pod."""
        pod, account = self._pod, self._pod["spec"]["serviceAccountName"]
        owner = {"apiVersion": "v1", "kind": "Pod", "name": name_of(pod), "uid": uid_of(pod)}
        spec = {
            "audiences": [audience] if audience else [],
            "expirationSeconds": _TOKEN_SECONDS,
            "boundObjectRef": owner,
        }
        path = f"{self._namespace_path}/serviceaccounts/{account}/token"
        with self._lock:
            if audience not in self._tokens:
                reply = self._client.request("POST", path, body={"spec": spec})
                self._tokens[audience] = reply.json()["status"]["token"]
            return self._tokens[audience]

    def update(self, pod: Object) -> None:
        """Bring the downward API's files up to date."""
        before, self._pod = self._pod["metadata"], pod
        if any(before.get(key) != pod["metadata"].get(key) for key in ("labels", "annotations")):
            for volume in pod["spec"].get("volumes", []):
                self._refresh(volume)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for informer in self._informers:
                informer.stop()

    def _mount(self, volume: Object, mount: Object, variables: Mapping[str, str]) -> Mount:
        target, name = Path("/", mount["mountPath"]), volume["name"]
        part = mount.get("subPath") or expand(mount.get("subPathExpr", ""), variables)
        directory, read_only = self._directory / name, mount.get("readOnly", False)
        if "hostPath" in volume:
            source = Path(volume["hostPath"]["path"], part)
            if source.is_socket():
                raise CannotStart(
                    f'Volume "{name}" is the host\'s socket {source}, which cannot be made '
                    "read-only. Patch the volume out of the manifests, or use --cluster kind."
                )
            if source.exists():
                return Mount(target, source, of_host=True)
            read_only = True
        elif claim := volume.get("persistentVolumeClaim"):
            directory = self._layout.volumes / self._claim_id(claim["claimName"])
        elif _projections(volume) is not None:
            self._fill(volume)
            read_only = True
        elif not any(kind in volume for kind in _SCRATCH):
            kind = next(key for key in volume if key != "name")
            raise CannotStart(
                f'Volume "{name}" is of type {kind}, which the local cluster lacks. '
                "Patch it into an emptyDir, or use --cluster kind."
            )
        source = (directory / part).resolve()
        if not source.is_relative_to(directory):
            raise CannotStart(f'The subPath "{part}" leads out of volume "{name}". Correct it.')
        if not source.exists():
            source.mkdir(parents=True)
        elif part and name in self._written:  # a subPath sees no updates, and must survive them
            copy = Path(tempfile.mkdtemp(dir=self._directory), "copy")
            source = Path((shutil.copytree if source.is_dir() else shutil.copy)(source, copy))
        return Mount(target, source, read_only)

    def _claim_id(self, name: str) -> str:
        path = f"{self._namespace_path}/persistentvolumeclaims/{name}"
        reply = self._client.request("GET", path, tolerate=(404,))
        if reply.status == 404:
            raise CannotStart(f'persistentvolumeclaim "{name}" not found', reason=CREATING)
        return uid_of(reply.json())

    def _fill(self, volume: Object) -> None:
        is_new = volume["name"] not in self._written
        files = self._files(volume)
        if files != self._written.get(volume["name"]):
            _publish(self._directory / volume["name"], files)
            self._written[volume["name"]] = files
        if is_new:
            for kind, reference in self._references(volume):
                path = f"{self._namespace_path}/{COLLECTIONS[kind]}"
                selector = f"metadata.name={reference['name']}"
                informer = Informer(
                    self._client, path, lambda *_: self._refresh(volume), fieldSelector=selector
                )
                self._informers.append(informer)

    def _refresh(self, volume: Object) -> None:
        # If a source has gone, the files stay as they are.
        with self._lock, contextlib.suppress(CannotStart):
            if volume["name"] in self._written and not self._closed:
                self._fill(volume)

    def _references(self, volume: Object) -> Iterator[tuple[str, Object]]:
        for source in _projections(volume) or []:
            if "secret" in source:
                yield "Secret", source["secret"]
            elif "configMap" in source and not _is_root_ca(source["configMap"]):
                yield "ConfigMap", source["configMap"]

    def _files(self, volume: Object) -> _Files:
        settings = next(value for key, value in volume.items() if key != "name")
        default_mode = settings.get("defaultMode", 0o644)
        return {
            item["path"]: (content, item.get("mode", default_mode))
            for source in _projections(volume) or []
            for item, content in self._project(source)
        }

    def _project(self, source: Object) -> Iterator[tuple[Object, bytes]]:
        for kind, settings in source.items():
            if kind == "serviceAccountToken":
                yield settings, self.token(settings.get("audience", "")).encode()
            elif kind == "downwardAPI":
                for item in settings.get("items", []):
                    yield item, downward(self._pod, self._ip, None, item).encode()
            elif kind in ("secret", "configMap"):
                yield from self._keys("Secret" if kind == "secret" else "ConfigMap", settings)
            else:
                raise CannotStart(f"The local cluster cannot project {kind}. Use --cluster kind.")

    def _keys(self, kind: str, reference: Object) -> Iterator[tuple[Object, bytes]]:
        if kind == "ConfigMap" and _is_root_ca(reference):
            data = {"ca.crt": self._ca}  # no need to wait for the controller that publishes it
        else:
            data = read_data(self._client, self._pod, kind, reference, CREATING)
        for item in reference.get("items") or [{"key": key, "path": key} for key in data]:
            if item["key"] in data:
                yield item, data[item["key"]]
            elif not reference.get("optional"):
                message = f'{kind} "{reference["name"]}" has no key "{item["key"]}"'
                raise CannotStart(message, reason=CREATING)


def _is_root_ca(reference: Object) -> bool:
    return bool(reference["name"] == "kube-root-ca.crt")


def _projections(volume: Object) -> list[Object] | None:
    """What the kubelet fills a volume from, in the form of a projected volume's sources."""
    if "projected" in volume:
        return list(volume["projected"].get("sources") or [])
    if "secret" in volume:
        return [{"secret": {**volume["secret"], "name": volume["secret"]["secretName"]}}]
    return [{kind: volume[kind]} for kind in _FILLED if kind in volume] or None


def _publish(directory: Path, files: _Files) -> None:
    """Swap all files at once through a `..data` link, which file watchers expect of a kubelet."""
    directory.mkdir(parents=True, exist_ok=True)
    version = Path(tempfile.mkdtemp(prefix="..", dir=directory))
    for name, (content, mode) in files.items():
        (version / name).parent.mkdir(parents=True, exist_ok=True)
        (version / name).write_bytes(content)
        (version / name).chmod(mode & 0o700 | 0o400)  # the process runs as the user
    data = directory / "..data"
    earlier = data.resolve() if data.exists() else None
    (directory / "..next").symlink_to(version.name)
    (directory / "..next").replace(data)
    for entry in version.iterdir():
        if not os.path.lexists(directory / entry.name):
            (directory / entry.name).symlink_to(Path(data.name, entry.name))
    for entry in directory.iterdir():
        if entry.is_symlink() and not entry.exists():
            entry.unlink()
    if earlier:
        remove_tree(earlier)
