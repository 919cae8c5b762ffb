"""One release of a system, read and made ready to apply."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from gherkube.clusters.session import ClusterSession
from gherkube.config.model import SystemSettings, Variation
from gherkube.errors import InputError, suggest
from gherkube.kube.objects import Object
from gherkube.systems.install.certificates import Issuer, blank_secret_of
from gherkube.systems.install.drift import digest_of
from gherkube.systems.install.images import provide_images
from gherkube.systems.install.reading import read_for_cluster
from gherkube.systems.install.state import Installation
from gherkube.systems.manifests.kinds import is_cert_manager
from gherkube.systems.manifests.overrides import with_variation
from gherkube.systems.manifests.sources import Action


@dataclass(frozen=True)
class Release:
    """A release's objects and images."""

    system: str
    settings: SystemSettings
    objects: list[Object]
    certificates: list[Object]
    """The Certificates that gherkube issues, in place of cert-manager."""
    manifests_digest: str
    images: dict[str, str | None] = field(default_factory=dict)
    variations: tuple[Variation, ...] = ()

    @classmethod
    def read(
        cls,
        session: ClusterSession,
        system: str,
        name: str | None,
        fault: Variation | None,
        state: Installation,
        action: Action = "install",
    ) -> Release:
        """Read a release; None names the present one. Only that one gets the fault."""
        settings = session.config.systems[system].at_release(name)
        read = read_for_cluster(session, system, name, action, state)
        release = cls(system, settings, read, [], digest_of(read.inputs))
        if fault and name is None:
            release = release.varied(fault)
        if not settings.certificates:
            return release
        issuer, objects = Issuer(session.cluster.files), release.objects
        certificates = [o for o in objects if is_cert_manager(o) and o["kind"] == "Certificate"]
        objects = [issuer.injected(o, certificates) for o in objects if not is_cert_manager(o)]
        return replace(release, objects=objects, certificates=certificates)

    @property
    def secrets(self) -> list[Object]:
        """The Certificates' Secrets, without data."""
        return list(map(blank_secret_of, self.certificates))

    @property
    def fingerprint(self) -> str:
        """A digest of all that decides what is installed. A chart's objects may be random."""
        changes = [each.model_dump_json() for each in self.variations if each != Variation()]
        settings = self.settings.certificates, repr(self.settings.ready)
        return digest_of([self.manifests_digest, changes, self.images, settings])

    def varied(self, variation: Variation) -> Release:
        """The release with a fault's or a scenario's patches, env and args."""
        objects = with_variation(self.objects, variation, self.settings.images)
        return replace(self, objects=objects, variations=(*self.variations, variation))

    def with_images(self, session: ClusterSession) -> Release:
        """Make its images runnable on the cluster, and adapt its workloads to that."""
        objects, images = provide_images(session, self.system, self.settings, self.objects)
        return replace(self, objects=objects, images=images)


def release_title(release: str | None) -> str:
    return "its present release" if release is None else f'release "{release}"'


def unknown_release(system: str, release: str, settings: SystemSettings) -> InputError:
    """Build the error for a name that is not under a system's `releases:`."""
    known = settings.releases
    advice = suggest(release, known) or (
        f" It has {', '.join(known)}." if known else " Describe it under `releases:`."
    )
    if release.rstrip("0").rstrip(".") in known:
        advice += f' In gherkube.yaml, write "{release}" in quotes, or YAML drops its last zeros.'
    return InputError(f'System "{system}" has no release "{release}".{advice}')
