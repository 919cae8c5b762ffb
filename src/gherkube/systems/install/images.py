"""Makes a system's images runnable on the cluster."""

import copy
import re
from collections.abc import Iterator

from gherkube.checks.patches import merge_patch
from gherkube.clusters.base import REAL_PODS
from gherkube.clusters.session import ClusterSession
from gherkube.config.model import Image, SystemSettings
from gherkube.errors import InputError, suggest
from gherkube.kube.objects import Object
from gherkube.kube.workloads import (
    containers_of,
    familiar_repository,
    images_of,
    is_workload,
    pod_spec_of,
    repository_of,
)
from gherkube.systems.install.drift import digest_of
from gherkube.systems.install.state import image_ids, other_installations

_IMAGE_IDS = "gherkube/image-ids"


def provide_images(
    session: ClusterSession, name: str, settings: SystemSettings, objects: list[Object]
) -> tuple[list[Object], dict[str, str | None]]:
    """Provide the images. Returns the objects, adapted to the cluster, and each image's id."""
    images, directory = settings.images, session.config.directory
    used = sorted({image for obj in objects for image in images_of(obj)})
    # Beside the operator's own image, one for the pods that it makes is no misspelling.
    is_any_used = any(key in (r, repository_of(r)) for key in images for r in used)
    provided: list[str] = []
    ids: dict[str, str | None] = {}
    id_by_reference: dict[str, str | None] = {}
    objects = _without_code_of_other_releases(session, name, images, objects)
    for key, image in images.items():
        if image.command and used and not is_any_used:
            raise InputError(
                f'No container of system "{name}" uses the image "{key}".'
                + suggest(key, map(repository_of, used))
            )
        references = [r for r in used if key in (r, repository_of(r))]
        if references and _name_clashes(session, name, key, images):
            own = {reference: _own_name(name, reference) for reference in references}
            objects = [_renamed(obj, own) for obj in objects]
            references, key = list(own.values()), _own_name(name, key)
        ids[key] = session.cluster.provide_image(references or [key], image, directory)
        provided += references
        id_by_reference |= dict.fromkeys(references, ids[key])
    if settings.releases:
        objects = [_with_image_ids(obj, id_by_reference) for obj in objects]
    return [session.cluster.adapt(o, provided) if pod_spec_of(o) else o for o in objects], ids


def _without_code_of_other_releases(
    session: ClusterSession, name: str, images: dict[str, Image], objects: list[Object]
) -> list[Object]:
    """Keep a release from running the code that another one left under an image's name."""
    cluster, own = session.cluster, set(map(repository_of, images))
    of_releases = (key for key, _ in _images_of_all_releases(session.config.systems[name]))
    for repository in sorted(set(map(repository_of, of_releases)) - own):
        if not _is_used_by_another(session, name, repository):
            cluster.withdraw_image(repository)
        elif REAL_PODS not in cluster.capabilities:  # a node would have to pull the new name
            used = {r for obj in objects for r in images_of(obj) if repository_of(r) == repository}
            names = {reference: _own_name(name, reference) for reference in used}
            for reference in names.values():
                cluster.withdraw_image(reference)
            objects = [_renamed(obj, names) for obj in objects]
    return objects


def _is_used_by_another(session: ClusterSession, name: str, repository: str) -> bool:
    return any(
        familiar_repository(reference) == familiar_repository(repository)
        for state in other_installations(session.cluster.files, name)
        for reference in [*state.images, *image_ids(state.objects, state.images)]
    )


def _name_clashes(session: ClusterSession, name: str, key: str, images: dict[str, Image]) -> bool:
    """Whether another system uses this name for other code, as scaffolds do with `controller`."""
    code_of, image = session.cluster.image_source, images[key]
    systems = (system for other, system in session.config.systems.items() if other != name)
    others = [*images.items(), *(each for s in systems for each in _images_of_all_releases(s))]
    return bool(code_of(image)) and any(
        repository_of(other_key) == repository_of(key) and code_of(other) != code_of(image)
        for other_key, other in others
    )


def _images_of_all_releases(system: SystemSettings) -> Iterator[tuple[str, Image]]:
    for release in (None, *system.releases):
        yield from system.at_release(release).images.items()


def _with_image_ids(obj: Object, ids: dict[str, str | None]) -> Object:
    """Make a workload roll when its code changes, even under a tag such as `latest`."""
    own = [ids[image] for image in images_of(obj) if ids.get(image)] if is_workload(obj) else []
    template = {"metadata": {"annotations": {_IMAGE_IDS: digest_of(own)[:16]}}}
    return merge_patch(obj, {"spec": {"template": template}}) if own else obj


def _own_name(system: str, reference: str) -> str:
    directory = "-".join(re.findall(r"[a-z0-9]+", system.lower())) or "system"
    return f"localhost/{directory}/{reference.rpartition('/')[2]}"


def _renamed(obj: Object, names: dict[str, str]) -> Object:
    if not names.keys() & images_of(obj):
        return obj
    obj = copy.deepcopy(obj)
    for container in [*containers_of(obj), *(pod_spec_of(obj).get("initContainers") or [])]:
        if container.get("image") in names:
            container["image"] = names[container["image"]]
    return obj
