"""Image references, in the one spelling under which a node knows them."""

from __future__ import annotations


def repository_of(reference: str) -> str:
    name = reference.partition("@")[0]
    repository, colon, tag = name.rpartition(":")
    return repository if colon and "/" not in tag else name


def canonical(reference: str) -> str:
    """`controller` is `docker.io/library/controller:latest`, and a digest overrides a tag."""
    repository = repository_of(reference)
    _, at, digest = reference.partition("@")
    version = at + digest or reference.removeprefix(repository) or ":latest"
    registry, slash, path = repository.partition("/")
    if not slash or not ("." in registry or ":" in registry or registry == "localhost"):
        registry, path = "docker.io", repository
    if registry in ("docker.io", "index.docker.io"):
        registry, path = "docker.io", path if "/" in path else f"library/{path}"
    return f"{registry}/{path}{version}"
