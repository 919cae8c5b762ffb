"""Creates a cluster's certificates and tokens."""

import base64
import json
import os
from pathlib import Path

from gherkube.files import write_atomically

NODE = "local"
SERVICE_RANGE = "127.96.0.0/16"
API_SERVICE_IP = "127.96.0.1"

_SERVICE = "kubernetes.default.svc"
_SERVICE_NAMES = ("kubernetes", "kubernetes.default", _SERVICE, f"{_SERVICE}.cluster.local")
_SERVER_NAMES = ("127.0.0.1", "localhost", API_SERVICE_IP, *_SERVICE_NAMES)
# The audit policy goes by these names and groups.
_USERS = {
    "admin": ("gherkube-admin", "system:masters"),
    "controllers": ("system:kube-controller-manager", "system:masters"),
    "kubelet": (f"system:node:{NODE}", "system:masters,system:nodes"),
}


class Credentials:
    """Writes the API server's certificates and tokens. The CA's key is never stored."""

    def __init__(self, directory: Path, port: int) -> None:
        import trustme

        self.port = port
        self.server = f"https://127.0.0.1:{port}"
        authority = trustme.CA(organization_name="gherkube")
        serving = authority.issue_cert(*_SERVER_NAMES)
        self.ca = authority.cert_pem.bytes()
        self.tokens = {role: os.urandom(24).hex() for role in _USERS}
        write_atomically(directory / "ca.crt", self.ca)
        write_atomically(directory / "serving.crt", serving.cert_chain_pems[0].bytes())
        write_atomically(directory / "serving.key", serving.private_key_pem.bytes())
        write_atomically(directory / "accounts.key", trustme.CA().private_key_pem.bytes())
        rows = (
            f'{self.tokens[role]},{user},{role},"{groups}"\n'
            for role, (user, groups) in _USERS.items()
        )
        write_atomically(directory / "tokens.csv", "".join(rows))

    def kubeconfig(self, token: str, namespace: str = "default", port: int | None = None) -> str:
        """Return the text of a kubeconfig that logs in with a token."""
        name = "gherkube-local"
        cluster = {
            "server": f"https://127.0.0.1:{port or self.port}",
            "certificate-authority-data": base64.b64encode(self.ca).decode(),
        }
        context = {"cluster": name, "user": name, "namespace": namespace}
        document = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": name, "cluster": cluster}],
            "users": [{"name": name, "user": {"token": token}}],
            "contexts": [{"name": name, "context": context}],
            "current-context": name,
        }
        return json.dumps(document, indent=2) + "\n"
