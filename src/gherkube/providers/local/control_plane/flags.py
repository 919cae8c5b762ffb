"""The flags and config files of the control plane's programs."""

from gherkube.clusters.audit_policy import AUDIT_FLAGS
from gherkube.providers.local.control_plane.credentials import SERVICE_RANGE
from gherkube.providers.local.layout import Layout

EGRESS_SOCKET = "egress.sock"

# Sockets in the private directory need neither ports nor TLS. etcd wants their names as host:port.
ETCD_CLIENTS = "unix://etcd:1"
_ETCD_PEERS = "unix://etcd:2"
_IDLE_CONTROLLERS = (
    # There are no heartbeats, metrics, volume drivers or signing key.
    *("nodelifecycle", "nodeipam", "ttl", "horizontalpodautoscaling"),
    *("attachdetach", "persistentvolume-expander", "csrsigning", "csrapproving", "csrcleaner"),
)
EGRESS_CONFIG = {
    "apiVersion": "apiserver.k8s.io/v1beta1",
    "kind": "EgressSelectorConfiguration",
    "egressSelections": [
        {
            "name": "cluster",
            "connection": {
                "proxyProtocol": "HTTPConnect",
                "transport": {"uds": {"udsName": EGRESS_SOCKET}},
            },
        }
    ],
}


def etcd() -> dict[str, object]:
    return {
        "data-dir": "data",
        "listen-client-urls": ETCD_CLIENTS,
        "advertise-client-urls": ETCD_CLIENTS,
        "listen-peer-urls": _ETCD_PEERS,
        "initial-advertise-peer-urls": _ETCD_PEERS,
        "initial-cluster": f"default={_ETCD_PEERS}",
        "unsafe-no-fsync": "true",
        "heartbeat-interval": 20,  # a lone member waits out one election before it serves
        "election-timeout": 100,
        "enable-grpc-gateway": "false",
    }


def api_server(layout: Layout, port: int) -> dict[str, object]:
    return {
        "etcd-servers": ETCD_CLIENTS,
        "bind-address": "127.0.0.1",
        "advertise-address": "127.0.0.1",
        "secure-port": port,
        "endpoint-reconciler-type": "none",
        # The supervisor answers to that name on the egress socket, so the kubelet needs no port.
        "kubelet-preferred-address-types": "Hostname",
        "kubelet-client-certificate": "serving.crt",
        "kubelet-client-key": "serving.key",
        "tls-cert-file": "serving.crt",
        "tls-private-key-file": "serving.key",
        "client-ca-file": "ca.crt",
        "token-auth-file": "tokens.csv",
        "anonymous-auth": "false",
        "authorization-mode": "RBAC",
        "service-account-issuer": "https://kubernetes.default.svc.cluster.local",
        "service-account-key-file": "accounts.key",
        "service-account-signing-key-file": "accounts.key",
        "service-cluster-ip-range": SERVICE_RANGE,
        "egress-selector-config-file": "egress.json",
        "allow-privileged": "true",
        "audit-policy-file": "audit-policy.json",
        "audit-log-path": layout.audit_log,
        **AUDIT_FLAGS,
        "watch-cache": "false",  # it needs progress requests, which etcd 3.4.16 lacks
        "enable-priority-and-fairness": "false",
        "profiling": "false",
    }


def controller_manager() -> dict[str, object]:
    return {
        "kubeconfig": "controllers",
        "controllers": ",".join(["*", *(f"-{name}" for name in _IDLE_CONTROLLERS)]),
        "secure-port": 0,
        "leader-elect": "false",
        "root-ca-file": "ca.crt",
        "service-account-private-key-file": "accounts.key",
        "flex-volume-plugin-dir": "volume-plugins",  # it would create the default on the host
        "pvclaimbinder-sync-period": "1s",  # binding a claim can take two periods of 15 s
        "kube-api-qps": 1000,
        "kube-api-burst": 2000,
    }
