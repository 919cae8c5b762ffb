"""Writes a kubeconfig by which the pods of one cluster reach another."""

import base64
import ipaddress
import json
from dataclasses import dataclass
from urllib.parse import urlsplit

from gherkube.errors import SetupError
from gherkube.kube.api import Api
from gherkube.kube.login import Login
from gherkube.kube.objects import Object
from gherkube.kube.polling import poll
from gherkube.rbac.permissions import Permission, account_user, is_allowed
from gherkube.run.run import Run

_NAMESPACE = "gherkube-access"
_RBAC = "rbac.authorization.k8s.io"
_TOKEN_SECONDS = 365 * 24 * 3600  # a system on a kept cluster may read it only once
_GRANT_SECONDS = 30


@dataclass(frozen=True)
class Kubeconfig:
    """A kubeconfig that needs no file or program beside it."""

    text: str
    server: str
    user: str | None
    """The name that only its holders have in the audit log; None on a shared cluster."""

    @property
    def is_loopback(self) -> bool:
        host = urlsplit(self.server).hostname or ""
        try:
            return ipaddress.ip_address(host).is_loopback
        except ValueError:
            return host == "localhost"


def kubeconfig_of(run: Run, holder: Run, namespace: str) -> Kubeconfig:
    """Return the kubeconfig of one cluster for the pods of another, and mask its credentials."""
    name, login = run.cluster_name, Login(run.session.cluster.kubeconfig)
    cluster = dict(login.cluster)
    cluster["server"] = holder.cluster.route_to(name, run.cluster, login.cluster["server"])
    host = urlsplit(login.cluster["server"]).hostname
    if urlsplit(cluster["server"]).hostname != host:
        cluster.setdefault("tls-server-name", host)
    if run.cluster.is_shared:  # where nothing may be granted, or outlast the scenario
        user, credentials = None, _own_credentials(login)
    else:
        user, credentials = _new_credentials(run.session.api, f"from-{holder.cluster_name}")
    for field in ("token", "password", "client-key-data"):
        run.masker.learn_value(credentials.get(field), encoded=field.endswith("-data"))
    context = {"cluster": name, "user": name, "namespace": namespace}
    document = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": name, "cluster": cluster}],
        "contexts": [{"name": name, "context": context}],
        "current-context": name,
        "users": [{"name": name, "user": credentials}],
    }
    # On one line, since each line of a Secret is masked, wherever it appears.
    return Kubeconfig(json.dumps(document), cluster["server"], user)


def _own_credentials(login: Login) -> Object:
    """Return the user's credentials, with what a plugin or token file gives in its place."""
    credentials = dict(login.user)
    if token := login.token():
        credentials["token"] = token
    if login.certificate:
        pair = base64.b64encode(login.certificate.read_bytes()).decode()
        credentials |= {"client-certificate-data": pair, "client-key-data": pair}
    return credentials


def _new_credentials(api: Api, account: str) -> tuple[str, Object]:
    """Make an administrator whose requests the audit log tells from the scenario's own."""
    subject = {"name": account, "namespace": _NAMESPACE}
    manifests: list[Object] = [
        {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": _NAMESPACE}},
        {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": subject},
        {
            "apiVersion": f"{_RBAC}/v1",
            "kind": "ClusterRoleBinding",
            "metadata": {"name": f"{_NAMESPACE}-{account}"},
            "roleRef": {"apiGroup": _RBAC, "kind": "ClusterRole", "name": "cluster-admin"},
            "subjects": [{"kind": "ServiceAccount", **subject}],
        },
    ]
    for manifest in manifests:
        api.apply(*api.locate(manifest, _NAMESPACE))
    user = account_user(_NAMESPACE, account)
    if not poll(lambda: is_allowed(api, user, Permission("*", "*", "*"), None), _GRANT_SECONDS):
        raise SetupError(f"{user} was not made cluster-admin within {_GRANT_SECONDS} s.")
    path = f"/api/v1/namespaces/{_NAMESPACE}/serviceaccounts/{account}/token"
    reply = api.client.request("POST", path, body={"spec": {"expirationSeconds": _TOKEN_SECONDS}})
    return user, {"token": reply.json()["status"]["token"]}
