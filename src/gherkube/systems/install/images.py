"""Makes a system's images runnable on the cluster."""

import copy
import re

from gherkube.clusters.session import ClusterSession
from gherkube.config.model import Image
from gherkube.errors import InputError, suggest
from gherkube.kube.objects import Object
from gherkube.kube.workloads import containers_of, images_of, pod_spec_of, repository_of


def provide_images(
    session: ClusterSession, name: str, objects: list[Object]
) -> tuple[list[Object], dict[str, str | None]]:
    """Provide the images. Returns the objects, adapted to the cluster, and each image's id."""
    images, directory = session.config.systems[name].images, session.config.directory
    used = sorted({image for obj in objects for image in images_of(obj)})
    # Beside the operator's own image, one for the pods that it makes is no misspelling.
    is_any_used = any(key in (r, repository_of(r)) for key in images for r in used)
    provided: list[str] = []
    ids: dict[str, str | None] = {}
    for key, image in images.items():
        if image.command and used and not is_any_used:
            raise InputError(
                f'No container of system "{name}" uses the image "{key}".'
                + suggest(key, map(repository_of, used))
            )
        references = [r for r in used if key in (r, repository_of(r))]
        if references and _name_clashes(session, key, image):
            own = {reference: _own_name(name, reference) for reference in references}
            objects = [_renamed(obj, own) for obj in objects]
            references, key = list(own.values()), _own_name(name, key)
        ids[key] = session.cluster.provide_image(references or [key], image, directory)
        provided += references
    return [session.cluster.adapt(o, provided) if pod_spec_of(o) else o for o in objects], ids


def _name_clashes(session: ClusterSession, key: str, image: Image) -> bool:
    """Whether another system uses this name for other code, as scaffolds do with `controller`."""
    code_of = session.cluster.image_source
    return bool(code_of(image)) and any(
        repository_of(other_key) == repository_of(key) and code_of(other) != code_of(image)
        for system in session.config.systems.values()
        for other_key, other in system.images.items()
    )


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
