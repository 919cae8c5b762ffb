"""Private pod networks, Services and webhooks."""

import base64
import os
import socket
from types import SimpleNamespace

import pytest
import trustme
from providers.local.pods import LOOPBACK, SERVER, is_ready, until

from gherkube.clusters.programs import program
from gherkube.config.model import ClusterSettings
from gherkube.providers.local.kubelet.services import Services
from gherkube.providers.local.linux.network import PrivateNetwork

WEBHOOKS = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations"
CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"

WEBHOOK = """
import http.server, json, os, ssl

class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()

    def do_POST(self):
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = review.pop("request")
        if self.path.startswith("/convert"):
            changes = {"apiVersion": request["desiredAPIVersion"], "converted": True}
            objects = [{**each, **changes} for each in request["objects"]]
            answer = {"result": {"status": "Success"}, "convertedObjects": objects}
        else:
            answer = {"allowed": False, "status": {"message": "the pod says no"}}
        self.do_GET()
        review["response"] = {"uid": request["uid"], **answer}
        self.wfile.write(json.dumps(review).encode())

context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain(os.getenv("CERTS", "/tmp/k8s-webhook-server/serving-certs") + "/tls.pem")
address = os.getenv("BIND_ADDRESS", ""), int(os.getenv("PORT", 9443))
server = http.server.ThreadingHTTPServer(address, Handler)
server.socket = context.wrap_socket(server.socket, server_side=True)
server.serve_forever()
"""


def serving(port):
    return {"args": [str(port)], "readinessProbe": {"httpGet": {"port": port}}}


@pytest.mark.usefixtures("sandbox")
def test_pods_share_a_port_with_each_other_and_the_host(runner):
    with socket.create_server(("127.0.0.1", 0)) as of_host:
        port, image = of_host.getsockname()[1], runner.image(SERVER)
        for name in ("one", "two"):
            runner.pod(name, image, serving(port))
        for name in ("one", "two"):
            assert runner.cluster.pod_get(runner.wait(name, is_ready), port, "/") == (200, name)
    status, cause = runner.cluster.pod_get(runner.find("pods/one"), 1, "/")
    assert status == 503 and "refused" in cause


def test_a_server_of_the_host_does_not_answer_for_a_pod_that_has_ended(runner):
    runner.pod("over", runner.image(command=["true"], network="host"), restartPolicy="Never")
    runner.output("over")
    with socket.create_server(("127.0.0.1", 0)) as of_host:
        status, cause = runner.cluster.pod_get(
            runner.find("pods/over"), of_host.getsockname()[1], "/"
        )
    assert status == 503 and "none of its containers runs" in cause


@pytest.mark.parametrize(
    ("network", "ports", "is_private"),
    [("auto", [], False), ("auto", [80], True), ("host", [80], False), ("private", [], True)],
)
@pytest.mark.usefixtures("sandbox")
def test_which_pods_get_a_network_of_their_own(runner, network, ports, is_private):
    image = runner.image(command=["readlink", "/proc/self/ns/net"], network=network)
    inside = runner.run(image, {"ports": [{"containerPort": port} for port in ports]})
    assert (inside.strip() != os.readlink("/proc/self/ns/net")) is is_private  # noqa: PTH115


@pytest.mark.parametrize("flags", [[], ["--server=https://kubernetes.default.svc"]])
@pytest.mark.usefixtures("sandbox")
def test_a_private_pod_reaches_the_api_server(runner, flags):
    account = "/var/run/secrets/kubernetes.io/serviceaccount"
    login = f'--certificate-authority={account}/ca.crt --token="$(cat {account}/token)"'
    script = f'"$0" get --raw /version "$@" {login if flags else ""}'
    kubectl = str(program("kubectl", ClusterSettings()))
    image = runner.image(command=["sh", "-c", script, kubectl], network="private")
    assert "gitVersion" in runner.run(image, {"args": flags})


@pytest.mark.usefixtures("sandbox")
def test_a_pod_reaches_a_later_service_by_name_and_by_address(runner):
    client = runner.image(
        """
        import socket, sys, time, urllib.request
        print("waiting")
        while sys.argv[1] not in open("/etc/hosts").read():
            time.sleep(0.02)
        for host in sys.argv[1], "web", socket.gethostbyname("web"):
            print(host, urllib.request.urlopen(f"http://{host}:80").read().decode())
        """,
        network="private",
    )
    name = f"web.{runner.namespace}.svc"
    runner.pod("server", runner.image(SERVER), serving(8443), labels={"app": "web"})
    runner.pod("client", client, {"args": [name]}, restartPolicy="Never")
    runner.wait("server", is_ready)
    runner.log_shows("client", "waiting")
    spec = {"selector": {"app": "web"}, "ports": [{"port": 80, "targetPort": 8443}]}
    ip = runner.create("services", "web", spec=spec)["spec"]["clusterIP"]
    assert runner.output("client").splitlines()[1:] == [f"{to} server" for to in (name, "web", ip)]


@pytest.mark.usefixtures("sandbox")
def test_a_pod_reaches_others_on_the_very_port_that_it_listens_on(runner):
    caller = runner.image("""
        import socket, sys, urllib.request
        with socket.create_server(("", 8443)):
            for host in sys.argv[1:]:
                print(urllib.request.urlopen(f"http://{host}:8443", timeout=30).read().decode())
    """)
    spec = {"selector": {"app": "web"}, "ports": [{"port": 8443}]}
    service = runner.create("services", "web", spec=spec)["spec"]["clusterIP"]
    runner.pod("server", runner.image(SERVER), serving(8443), labels={"app": "web"})
    pod = runner.wait("server", is_ready)["status"]["podIP"]
    container = {"args": [service, pod], "ports": [{"containerPort": 8443}]}
    assert runner.run(caller, container).split() == ["server", "server"]


def test_without_redirection_only_ports_that_the_pod_leaves_free_are_forwarded(tmp_path):
    class WithoutNftables(PrivateNetwork):
        redirects = False

        def __init__(self):
            self.forwarded = set()

        def forward(self, addresses):
            self.forwarded = set(addresses)

    metadata = {"name": "it", "namespace": "ns", "uid": "1", "labels": {"app": "it"}}
    pod = {"metadata": metadata, "spec": {"containers": [{"ports": [{"containerPort": 80}]}]}}
    backend = SimpleNamespace(pod=pod, network=WithoutNftables(), hosts_file=tmp_path / "hosts")
    ports = [{"port": port, "targetPort": 8443, "protocol": "TCP"} for port in (80, 81, 8443)]
    spec = {"clusterIP": "127.96.0.9", "selector": {"app": "it"}, "ports": ports}
    services = Services(client=None, layout=None, api_port=6443)
    services.add_backend(backend)
    services.update({"metadata": metadata, "spec": spec}, gone=False)
    to_api_server = {("127.0.0.1", 6443), ("127.96.0.1", 443)}
    assert backend.network.forwarded == {*to_api_server, ("127.96.0.9", 81)}


@pytest.mark.usefixtures("sandbox")
def test_a_pod_can_bind_the_undeclared_port_of_its_own_service(runner):
    runner.create(
        "services", "metrics", spec={"selector": {"app": "it"}, "ports": [{"port": 8443}]}
    )
    runner.pod("it", runner.image(SERVER), {"args": ["8443"]}, labels={"app": "it"})
    runner.wait("it", lambda pod: runner.cluster.pod_get(pod, 8443, "/") == (200, "it"))


def test_the_api_server_calls_admission_and_conversion_webhooks_in_a_pod(runner, request):
    authority = trustme.CA()
    pair = authority.issue_cert(f"hooks.{runner.namespace}.svc").private_key_and_cert_chain_pem
    runner.create("secrets", "certs", stringData={"tls.pem": pair.bytes().decode()})
    ports = [{"port": 443, "targetPort": "hooks"}]
    runner.create("services", "hooks", spec={"selector": {"app": "hooks"}, "ports": ports})

    def client_config(path):
        service = {"name": "hooks", "namespace": runner.namespace, "path": path}
        return {
            "service": service,
            "caBundle": base64.b64encode(authority.cert_pem.bytes()).decode(),
        }

    group = f"{runner.namespace}.example.com"
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "resources": ["configmaps"]}
    hook = {
        "name": group,
        "clientConfig": client_config("/validate"),
        "rules": [{**rule, "operations": ["CREATE"]}],
        "objectSelector": {"matchLabels": {"guarded-by": runner.namespace}},
        "sideEffects": "None",
        "admissionReviewVersions": ["v1"],
    }
    runner.create(WEBHOOKS, group, webhooks=[hook])
    request.addfinalizer(lambda: runner.request("DELETE", f"{WEBHOOKS}/{group}"))

    def try_to_create():
        body = {"metadata": {"name": "it", "labels": {"guarded-by": runner.namespace}}}
        options = {"query": {"dryRun": "All"}, "tolerate": range(600)}
        return runner.request("POST", "configmaps", body, **options).text

    until(lambda: "no endpoints available" in try_to_create(), try_to_create)
    container = {
        "ports": [{"name": "hooks", "containerPort": 9443}],
        "readinessProbe": {"httpGet": {"port": 9443, "scheme": "HTTPS"}},
        "volumeMounts": [{"name": "certs", "mountPath": "/tmp/k8s-webhook-server/serving-certs"}],
    }
    volumes = [{"name": "certs", "secret": {"secretName": "certs"}}]
    plain = {"volumes": {"/tmp/k8s-webhook-server/serving-certs": "CERTS"}, "ports": {9443: "PORT"}}
    image = runner.image(WEBHOOK, withoutSandbox={**plain, "env": LOOPBACK})
    runner.pod("hooks", image, container, {"app": "hooks"}, volumes=volumes)
    runner.wait("hooks", is_ready)
    assert "the pod says no" in try_to_create()

    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    webhook = {"clientConfig": client_config("/convert"), "conversionReviewVersions": ["v1"]}
    spec = {
        "group": group,
        "scope": "Namespaced",
        "names": {"plural": "things", "kind": "Thing"},
        "versions": [
            {"name": name, "served": True, "storage": name == "v1", "schema": schema}
            for name in ("v1", "v1beta1")
        ],
        "conversion": {"strategy": "Webhook", "webhook": webhook},
    }
    runner.create(CRDS, f"things.{group}", spec=spec)
    request.addfinalizer(lambda: runner.request("DELETE", f"{CRDS}/things.{group}"))
    until(lambda: runner.find(f"{group}:things"))
    thing = {"apiVersion": f"{group}/v1beta1", "kind": "Thing", "metadata": {"name": "it"}}
    path = f"/apis/{group}/v1beta1/namespaces/{runner.namespace}/things/it"
    options = {"content_type": "application/apply-patch+yaml", "query": {"fieldManager": "test"}}
    assert runner.request("PATCH", path, thing, **options).json()["converted"] is True
