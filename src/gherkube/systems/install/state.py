"""The state of an installed system, stored beside the cluster for workers and later runs."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gherkube.files import ClusterFiles, write_atomically
from gherkube.kube.objects import Object, uid_of
from gherkube.kube.workloads import images_of, repository_of


@dataclass
class Installation:
    """What was installed, and with what outcome. The field names are keys of a stored file."""

    run: str
    """The last run that installed or verified it."""
    runs: list[str] = field(default_factory=list)
    """The latest runs that found or made it as it is now, since several may share a cluster."""
    objects: list[Object] = field(default_factory=list)
    """The manifests, as applied."""
    fingerprint: str = ""
    """A digest of manifests, settings and code; empty until the system has been ready."""
    stamps: dict[str, str] = field(default_factory=dict)
    """A digest of each live object when the system became ready, to detect drift."""
    has_been_ready: bool = False
    manifests_digest: str = ""
    images: dict[str, str | None] = field(default_factory=dict)
    """The id of each image that was provided."""
    simulated_pods: list[str] = field(default_factory=list)
    unserved: list[str] = field(default_factory=list)
    """What became of each webhook and APIService, if all the system's pods are simulated."""
    warnings: list[Object] = field(default_factory=list)
    """The fields of each warning about its sources."""
    created: list[Object] = field(default_factory=list)
    """Kind, name and uid of each object that installing created."""
    release: str | None = None
    """The name under `releases`; None for the present release."""
    is_upgraded: bool = False
    """Whether it has traces of another release, so that the next scenario must reset it."""
    kept: list[Object] = field(default_factory=list)
    """What an upgrade dropped and did not delete."""
    pending: list[Object] = field(default_factory=list)
    """What an installation or upgrade that has not ended may have created."""
    foreign: list[str] = field(default_factory=list)
    """The uids of objects of the manifests that were there before, and that no run has made."""
    accounts: list[str] = field(default_factory=list)
    """The user names of its pods, in each release that was applied."""
    fingerprints: dict[str, str] = field(default_factory=dict)
    """The `fingerprint` of each release's last installation; "" is the present release."""
    compared_by: list[str] = field(default_factory=list)
    """Those of `runs` that have compared the last installation with their own code."""
    uses: list[dict[str, Any]] = field(default_factory=list)
    """For the reports: each release that one of `runs` has used."""
    preinstalled: bool = False
    failure: str | None = None
    failure_status: int = 0

    @classmethod
    def load(cls, file: Path) -> Installation | None:
        """Read the state. None if the file is missing or unreadable."""
        try:
            return cls(**json.loads(file.read_text()))
        except (OSError, ValueError, TypeError):
            return None

    def is_fresh_install_of(self, release: str | None) -> bool:
        return self.release == release and not self.is_upgraded

    def needs_reset_for(self, release: str | None) -> bool:
        """Whether the cluster may have objects of another release."""
        return bool(self.objects or self.pending) and not self.is_fresh_install_of(release)

    def record_created(self, live: Object) -> None:
        """Note an object as one that installing created, and may delete."""
        metadata = {key: live["metadata"].get(key) for key in ("name", "namespace", "uid")}
        entry = {"apiVersion": live["apiVersion"], "kind": live["kind"], "metadata": metadata}
        self.created += [] if uid_of(entry) in map(uid_of, self.created) else [entry]

    def record_use(self, run: str, release: str | None, *, started: bool) -> None:
        """Note what a run has just installed or upgraded to."""
        used = image_ids(self.objects, self.images)
        unused = {k: id_ for k, id_ in self.images.items() if k not in map(repository_of, used)}
        others = [u for u in self.uses if (u["run"], u["release"]) != (run, release)]
        self.uses = [use for use in others if use["run"] in self.runs]
        self.uses.append(
            {
                "run": run,
                "release": release,
                "manifests_digest": self.manifests_digest,
                "images": used | unused,
                "simulated_pods": self.simulated_pods,
                "unserved": self.unserved,
                "started": started,
            }
        )

    def save(self, file: Path) -> None:
        """Write the state, for the user alone to read: manifests may contain Secrets."""
        write_atomically(file, json.dumps(vars(self)))


def other_installations(files: ClusterFiles, system: str) -> list[Installation]:
    """The states of a cluster's other systems, whichever run installed them."""
    others = (file for file in files.system_states() if file != files.system(system).state)
    return list(filter(None, map(Installation.load, others)))


def image_ids(objects: list[Object], ids: dict[str, str | None]) -> dict[str, str | None]:
    """Map the full reference of each image in use to its id, or to None if it is pulled."""
    used = (image for obj in objects for image in images_of(obj))
    return {image: ids.get(image) or ids.get(repository_of(image)) for image in used}
