"""Each credential of the run's own kubeconfig is masked by itself, in whatever format it shows."""

from types import SimpleNamespace

from gherkube.masking.masker import Masker
from gherkube.masking.secret_watch import SecretWatch

KUBECONFIG = """
clusters:
  - cluster: {proxy-url: "http://me:HIDDEN%211@proxy.example.com"}
users:
  - user:
      token: HIDDEN-2
      auth-provider:
        config: {refresh-token: HIDDEN-3, client-secret: HIDDEN-4, client-id: shown-id}
"""


def test_tokens_and_the_proxys_password_are_masked(tmp_path):
    (file := tmp_path / "kubeconfig").write_text(KUBECONFIG)
    masker = Masker()
    SecretWatch(SimpleNamespace(cluster=SimpleNamespace(kubeconfig=file, is_shared=True)), masker)

    shown = masker.text(f"{KUBECONFIG} HIDDEN!1")

    assert "HIDDEN" not in shown
    assert "shown-id" in shown and "proxy.example.com" in shown
