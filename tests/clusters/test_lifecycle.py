import pytest

from gherkube.clusters import lifecycle
from gherkube.config.model import ClusterSettings
from gherkube.config.providers import provider_names
from gherkube.errors import InputError

SETTINGS_OF_0_1_0 = (
    '{"provider":"kind","kubernetes":"1.34","binaries":null,"channel":"conda-forge",'
    '"allowUnsandboxedPods":false,"kind":{"image":null,"config":null},'
    '"kubeconfig":null,"context":null}'
)


@pytest.mark.parametrize("name", provider_names())
def test_each_provider_is_found_by_its_name(name):
    found = lifecycle.provider_class(name)
    assert (found.provider, found.is_shared) == (name, name == "existing")


def test_a_cluster_kept_by_0_1_0_opens(tmp_path):
    (tmp_path / "cluster.json").write_text(SETTINGS_OF_0_1_0)
    kept = lifecycle.cluster_in(tmp_path)
    assert (kept.provider, kept.settings) == ("kind", ClusterSettings(provider="kind"))


def test_a_shared_cluster_cannot_be_kept(tmp_path):
    with pytest.raises(InputError, match="an existing one stays"):
        lifecycle.make_kept(tmp_path, ClusterSettings(provider="existing"))
