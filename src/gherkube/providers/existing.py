"""The `existing` provider: a cluster that the user's kubeconfig names. It is only ever read."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from gherkube import process, progress
from gherkube.clusters import programs
from gherkube.clusters.base import REAL_PODS, Cluster
from gherkube.config.model import ClusterSettings
from gherkube.errors import GherkubeError, SetupError, shown_path, suggest
from gherkube.files import write_atomically
from gherkube.kube.client import ApiError, Unreachable
from gherkube.kube.connection import preload_official_client
from gherkube.kube.objects import Object

_WHO_AM_I = "/apis/authentication.k8s.io/v1/selfsubjectreviews"
_ANONYMOUS = "system:anonymous"
_LOG_IN = "Log in, until `kubectl auth whoami` works with the same kubeconfig and context."


class ExistingCluster(Cluster):
    """A cluster that someone else runs, reached through a private copy of one context."""

    is_shared = True

    @classmethod
    def diagnose(cls, settings: ClusterSettings) -> Iterator[str]:
        files = [file for file in kubeconfig_files(settings) if file.exists()]
        is_configured = settings.provider == cls.provider
        if files and not is_configured and not programs.is_cached("kubectl", settings):
            yield from programs.diagnose(["kubectl"], settings)
            yield f"The contexts in {', '.join(map(shown_path, files))} are unchecked until then."
        else:
            yield f"It would use {describe(resolve(settings))}."
            yield "That cluster was not contacted."

    @property
    def capabilities(self) -> frozenset[str]:
        return frozenset({REAL_PODS})

    def start(self, owner: int | None) -> None:
        preload_official_client()
        config = resolve(self.settings)
        progress.say(f"using the existing cluster {describe(config)}")
        write_atomically(self.kubeconfig, json.dumps(config, indent=2))
        try:
            self._check_login()
        except BaseException:
            self.stop()
            raise

    def is_running(self) -> bool:
        return self.kubeconfig.exists()

    def stop(self) -> None:
        self.disconnect()
        self.kubeconfig.unlink(missing_ok=True)

    def _check_login(self) -> None:
        review = {"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}
        try:
            client = self.client
        except GherkubeError:
            raise
        except Exception as error:  # the official client's errors share no base class
            raise SetupError(f"The kubeconfig's credentials cannot be used: {error}") from error
        try:
            # A review stores nothing. A cluster before 1.28 has none, and any may forbid it.
            reply = client.request("POST", _WHO_AM_I, body=review, tolerate=(403, 404), patience=0)
        except Unreachable as error:
            raise SetupError(
                f"The cluster at {client.server} does not answer: {error.__cause__}\n"
                "Check that it runs, or choose another with --kubeconfig and --context."
            ) from error
        except ApiError as error:
            fix = f"\n{_LOG_IN}" if error.status == 401 else ""
            raise SetupError(f"The cluster at {client.server} refused: {error}{fix}") from error
        if _ANONYMOUS in reply.text:
            raise SetupError(f"The cluster at {client.server} sees {_ANONYMOUS}.\n{_LOG_IN}")


def kubeconfig_files(settings: ClusterSettings) -> list[Path]:
    """The files that kubectl would read, the one that wins first."""
    if settings.kubeconfig:
        return [settings.kubeconfig]
    if listed := os.environ.get("KUBECONFIG"):
        return [Path(each) for each in listed.split(os.pathsep) if each]
    return [Path.home() / ".kube" / "config"]


def resolve(settings: ClusterSettings) -> Object:
    """The chosen context as a kubeconfig that works from any directory. Contacts no cluster."""
    candidates = kubeconfig_files(settings)
    files = [file for file in candidates if file.exists()]
    if not files:
        raise SetupError(
            f"There is no kubeconfig at {_listed(candidates)}. "
            "Name one with --kubeconfig or KUBECONFIG."
        )
    source = [f"--kubeconfig={settings.kubeconfig}"] if settings.kubeconfig else []
    merged = _view(settings, *source)
    contexts = _names(merged, "contexts")
    context = settings.context or merged.get("current-context")
    if context not in contexts:
        problem = f'no context "{context}"' if context else "no current context"
        hint = suggest(context, contexts) if context else ""
        known = f"one of {', '.join(contexts)}" if contexts else "one that you add"
        raise SetupError(f"There is {problem} in {_listed(files)}.{hint} Pass --context {known}.")
    config = _view(settings, *source, f"--context={context}", "--minify", "--flatten")
    if not (config.get("clusters") and config["clusters"][0]["cluster"].get("server")):
        raise SetupError(f'The context "{context}" in {_listed(files)} names no server. Add one.')
    for user in config.get("users") or ():
        _anchor_paths(user, files, settings)
        if config["clusters"][0]["cluster"]["server"].startswith("http://"):
            # Like kubectl, send no credentials in the clear.
            user["user"] = {key: value for key, value in user["user"].items() if key[:2] == "as"}
    return config


def describe(config: Object) -> str:
    """Name the cluster, server, user and context of a resolved kubeconfig."""
    context = config["contexts"][0]["context"]
    return (
        f'"{context["cluster"]}" at {config["clusters"][0]["cluster"]["server"]} '
        f'as user "{context.get("user", "")}" (context "{config["current-context"]}")'
    )


def _anchor_paths(entry: Object, files: list[Path], settings: ClusterSettings) -> None:
    """Make absolute the two paths that flattening leaves relative to the user's own file."""
    user = entry["user"]
    plugin = user.get("exec") or {}
    paths = [(user, "tokenFile")] if user.get("tokenFile") else []
    paths += [(plugin, "command")] if os.sep in plugin.get("command", "") else []
    for section, key in paths:
        if not Path(section[key]).is_absolute():
            origin = next(
                file
                for file in files
                if entry["name"] in _names(_view(settings, f"--kubeconfig={file}"), "users")
            )
            section[key] = str(origin.absolute().parent / section[key])


def _view(settings: ClusterSettings, *options: str) -> Object:
    view = [str(programs.program("kubectl", settings)), "config", "view", "--output=json"]
    viewed = process.run([*view, *options], timeout=30, check=False)
    if viewed.status != 0:
        raise SetupError(
            f"kubectl cannot use the kubeconfig:\n{process.last_lines(viewed.stderr)}\n"
            "Fix the file, or name another with --kubeconfig."
        )
    config: Object = json.loads(viewed.stdout)
    return config


def _names(config: Object, section: str) -> list[str]:
    return [entry["name"] for entry in config.get(section) or ()]


def _listed(files: list[Path]) -> str:
    return " or ".join(map(shown_path, files))
