"""Handles the parts of a kubeconfig's user that the official client gets wrong.

That client goes on anonymously when a credential plugin fails, ignores `as` and `as-groups`, and
sends a token file's final newline.
"""

import json
import os
import secrets
import threading
import time
from datetime import datetime
from pathlib import Path
from urllib.parse import quote

from gherkube import process
from gherkube.errors import SetupError
from gherkube.files import write_atomically
from gherkube.kube.objects import Object

_PLUGIN_SECONDS = 120.0  # it may wait for a sign-in in the browser
_EARLY_SECONDS = 10.0
_PLUGIN_EXTENSION = "client.authentication.k8s.io/exec"


class Login:
    """Runs a kubeconfig's credential plugin, and reads its token file. Thread-safe.

    `config` is the kubeconfig without those two, for the official client.
    """

    def __init__(self, kubeconfig: Path) -> None:
        import yaml

        self.config: Object = yaml.safe_load(kubeconfig.read_bytes())
        context = self._entry("context", self.config.get("current-context"))
        self.cluster = self._entry("cluster", context.get("cluster"))
        self.user = self._entry("user", context.get("user"))
        self._plugin: Object | None = self.user.pop("exec", None)
        if self.user.keys() & {"token", "tokenFile", "username", "client-certificate-data"}:
            self._plugin = None  # as in kubectl
        self._token_file: str | None = self.user.pop("tokenFile", None)
        self._directory = kubeconfig.parent
        self._lock = threading.Lock()
        self._token: str | None = None
        self._expiry = 0.0
        self.certificate: Path | None = None
        """A client certificate with its key, if the plugin gave one. Renewed in place."""
        self.token()

    def token(self) -> str | None:
        """The token file's token, or the plugin's, from a new run if the last has expired."""
        if self._token_file:
            try:
                return (self._directory / self._token_file).read_text().strip()
            except OSError as error:
                raise SetupError(f"The kubeconfig's tokenFile cannot be read: {error}") from error
        with self._lock:
            if self._plugin and time.time() >= self._expiry - _EARLY_SECONDS:
                self._run(self._plugin)
            return self._token

    def forget(self) -> None:
        """Run the plugin again for the next request, since the server refused its credentials."""
        self._expiry = 0.0

    def impersonation(self) -> list[tuple[str, str]]:
        """The headers for the user's `as`, `as-uid`, `as-groups` and `as-user-extra`."""
        user = self.user
        return [
            *([("Impersonate-User", user["as"])] if user.get("as") else []),
            *([("Impersonate-Uid", user["as-uid"])] if user.get("as-uid") else []),
            *(("Impersonate-Group", group) for group in user.get("as-groups") or ()),
            *(
                (f"Impersonate-Extra-{quote(key, safe='')}", value)
                for key, values in (user.get("as-user-extra") or {}).items()
                for value in values
            ),
        ]

    def _entry(self, section: str, name: str | None) -> Object:
        entries = self.config.get(f"{section}s") or ()
        return next((each.get(section) or {} for each in entries if each["name"] == name), {})

    def _run(self, plugin: Object) -> None:
        command = [plugin.get("command", ""), *(plugin.get("args") or ())]
        env = {**os.environ, **{each["name"]: each["value"] for each in plugin.get("env") or ()}}
        env["KUBERNETES_EXEC_INFO"] = json.dumps(self._request(plugin))
        # Its standard output is never shown, since it may contain a credential.
        try:
            answer = process.run(command, env=env, timeout=_PLUGIN_SECONDS, check=False)
        except process.CommandFailed as error:
            raise _failed(plugin, error.problem, plugin.get("installHint", "")) from None
        if answer.status != 0:
            raise _failed(plugin, f"exited with status {answer.status}", answer.stderr)
        try:
            self._accept(json.loads(answer.stdout)["status"])
        except (ValueError, KeyError, TypeError, AttributeError):
            problem = "printed no ExecCredential with a token or a certificate"
            raise _failed(plugin, problem, answer.stderr) from None

    def _request(self, plugin: Object) -> Object:
        spec: Object = {"interactive": False}
        if plugin.get("provideClusterInfo"):
            spec["cluster"] = {k: v for k, v in self.cluster.items() if k != "extensions"}
            for extension in self.cluster.get("extensions") or ():
                if extension["name"] == _PLUGIN_EXTENSION:
                    spec["cluster"]["config"] = extension["extension"]
        return {"apiVersion": plugin.get("apiVersion"), "kind": "ExecCredential", "spec": spec}

    def _accept(self, status: Object) -> None:
        self._token = status.get("token")
        if status.get("clientCertificateData") or not self._token:
            pem = status["clientCertificateData"] + "\n" + status["clientKeyData"]
            self.certificate = self.certificate or self._directory / f"{secrets.token_hex(8)}.pem"
            write_atomically(self.certificate, pem)
        expiry = status.get("expirationTimestamp")
        self._expiry = datetime.fromisoformat(expiry).timestamp() if expiry else float("inf")


def _failed(plugin: Object, problem: str, output: str) -> SetupError:
    said = f":\n{process.last_lines(output)}" if output.strip() else "."
    return SetupError(
        f"Could not log in: the credential plugin {plugin.get('command')} {problem}{said}\n"
        "Log in, until `kubectl auth whoami` works with the same kubeconfig and context."
    )
