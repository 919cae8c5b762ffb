import pytest

from gherkube.kube.workloads import canonical_reference, familiar_repository, repository_of


@pytest.mark.parametrize(
    ("reference", "on_the_node"),
    [
        ("controller", "docker.io/library/controller:latest"),
        ("team/app:1", "docker.io/team/app:1"),
        ("index.docker.io/app", "docker.io/library/app:latest"),
        ("localhost/app", "localhost/app:latest"),
        ("registry:5000/app", "registry:5000/app:latest"),
        ("example.com/a/b:1@sha256:abc", "example.com/a/b@sha256:abc"),
    ],
)
def test_references_are_spelt_as_nodes_spell_them(reference, on_the_node):
    assert canonical_reference(reference) == on_the_node


@pytest.mark.parametrize(
    ("reference", "written", "familiar"),
    [
        ("docker.io/library/nginx:1", "docker.io/library/nginx", "nginx"),
        ("localhost:5000/a", "localhost:5000/a", "localhost:5000/a"),
        ("quay.io/a/b:1@sha256:00", "quay.io/a/b", "quay.io/a/b"),
    ],
)
def test_a_repository_has_no_tag_or_digest(reference, written, familiar):
    assert (repository_of(reference), familiar_repository(reference)) == (written, familiar)
