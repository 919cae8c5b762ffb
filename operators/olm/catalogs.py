"""Choosing a bundle from catalogs, and pulling it from its registry."""

import hashlib
import http.client
import io
import json
import re
import ssl
import tarfile
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from operators.olm.api import Retrying
from operators.runtime import Object, dig, find_condition, selects

FETCH_SECONDS = 10
OCI_MANIFEST = "application/vnd.oci.image.manifest.v1+json"


class Bundle(NamedTuple):
    """One version of a package, and its image."""

    name: str
    package: str
    version: str
    image: str


class Catalogs:
    """An HTTPS client for catalogs and image registries."""

    def __init__(self, ca_file: Path | None) -> None:
        https = urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=ca_file))
        self._opener = urllib.request.build_opener(https, urllib.request.ProxyHandler({}))

    def resolve(self, catalogs: list[Object], wanted: Object, installed: Bundle | None) -> Bundle:
        """The highest version that fits, from the catalog of highest priority that has one."""
        if wanted.get("upgradeConstraintPolicy") == "SelfCertified":
            installed = None
        offers = [
            (catalog["spec"].get("priority", 0), _precedence(bundle.version), bundle)
            for catalog in catalogs
            if selects(wanted.get("selector"), catalog)
            and (find_condition(catalog, "Serving") or {}).get("status") == "True"
            for bundle in _candidates(self._entries(catalog), wanted, installed)
        ]
        if offers:
            return max(offers)[-1]
        message = f'no bundles found for package "{wanted["packageName"]}"'
        if version := wanted.get("version"):
            message += f' matching version "{version}"'
        if installed:
            current = f'currently installed version "{installed.version}"'
            message = f"error upgrading from {current}: {message}"
        raise Retrying(message)

    def pull(self, image: str) -> list[Object]:
        """The objects under manifests/. They must be JSON."""
        if not (parts := re.fullmatch(r"([^/]+)/([^:@]+)[:@](.+)", image)):
            raise Retrying(f'"{image}" is not an image reference with a host and a tag or digest')
        host, repository, reference = parts.groups()
        base = f"https://{host}/v2/{repository}"
        files: dict[str, bytes] = {}
        try:
            manifest = json.loads(self._fetch(f"{base}/manifests/{reference}", OCI_MANIFEST))
            for layer in manifest["layers"]:
                blob = self._fetch(f"{base}/blobs/{layer['digest']}")
                if f"sha256:{hashlib.sha256(blob).hexdigest()}" != layer["digest"]:
                    raise ValueError(f"layer {layer['digest']} has other content")
                files.update(_manifest_files(blob))
            return [json.loads(content) for _, content in sorted(files.items())]
        except (ValueError, KeyError, tarfile.TarError) as error:
            raise Retrying(f"unpacking bundle {image}: {error}") from error

    def _entries(self, catalog: Object) -> list[Object]:
        listing = self._fetch(f"{dig(catalog, 'status', 'urls', 'base')}/api/v1/all")
        return [json.loads(line) for line in listing.splitlines() if line.strip()]

    def _fetch(self, url: str, accept: str = "*/*") -> bytes:
        if not url.startswith("https://"):
            raise Retrying(f"{url} is not an HTTPS address")
        request = urllib.request.Request(url, headers={"Accept": accept})
        try:
            with self._opener.open(request, timeout=FETCH_SECONDS) as response:
                content: bytes = response.read()
        except (OSError, http.client.HTTPException) as error:
            raise Retrying(f"fetching {url}: {error}") from error
        return content


def _candidates(entries: list[Object], wanted: Object, installed: Bundle | None) -> list[Bundle]:
    package = [entry for entry in entries if entry.get("package") == wanted["packageName"]]
    reachable = {
        step["name"]
        for channel in package
        if channel["schema"] == "olm.channel"
        and channel["name"] in (wanted.get("channels") or [channel["name"]])
        for step in channel["entries"]
        if installed is None
        or installed.name in (step["name"], step.get("replaces"), *step.get("skips", []))
    }
    bundles = [
        Bundle(entry["name"], entry["package"], fact["value"]["version"], entry["image"])
        for entry in package
        if entry["schema"] == "olm.bundle" and entry["name"] in reachable
        for fact in entry["properties"]
        if fact["type"] == "olm.package"
    ]
    return [bundle for bundle in bundles if wanted.get("version") in (None, bundle.version)]


def _precedence(version: str) -> tuple[list[int], bool, list[tuple[bool, int, str]]]:
    """Semantic versioning's order."""
    release, _, candidate = version.partition("+")[0].partition("-")
    words = [(not w.isdigit(), int(w) if w.isdigit() else 0, w) for w in candidate.split(".")]
    return [int(number) for number in release.split(".")], not candidate, words


def _manifest_files(layer: bytes) -> Iterator[tuple[str, bytes]]:
    with tarfile.open(fileobj=io.BytesIO(layer)) as archive:
        for member in archive:
            if member.name.startswith("manifests/") and (file := archive.extractfile(member)):
                yield member.name, file.read()
