"""Runs a scenario's shell scripts. Variables reach them by the environment, never by expansion."""

from __future__ import annotations

import contextlib
import json
import os
import tempfile
from pathlib import Path

from gherkube import process
from gherkube.checks.conditions import contains_fragment
from gherkube.clusters.programs import program
from gherkube.documents.yaml import parse_one
from gherkube.errors import CheckFailed, InputError, Location
from gherkube.kube.api import MANAGER
from gherkube.scenario.context import Context

OUTPUT_LIMIT = 16 * 2**20


class Scripts:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._output: str | None = None
        self.leftovers = contextlib.ExitStack()
        """Closing it kills what the scripts left in the background."""

    @property
    def has_run(self) -> bool:
        return self._output is not None

    def run(self, script: str, *, is_action: bool = True) -> str:
        """Run `sh -e` in the feature's directory, and return what it printed."""
        context = self._context
        if not script.strip():
            raise InputError("The script is empty.")
        if context.actor.manager != MANAGER:
            raise InputError("A script cannot run `as manager`. Give kubectl --field-manager.")
        if is_action:
            context.evidence.acted()
        with tempfile.TemporaryDirectory(dir=context.run.files.directory) as name:
            file = Path(name) / "script"
            file.write_text(script + "\n")
            try:
                self._output = process.run(
                    ["sh", "-e", file],
                    timeout=context.timeout,
                    cwd=context.directory,
                    env=self._environment(Path(name)),
                    merge_output=True,
                    output_limit=OUTPUT_LIMIT,
                    leftovers=self.leftovers,
                ).stdout
            except process.CommandFailed as error:
                output = process.last_lines(context.masker.text(error.output[-100_000:]))
                output = output.replace(str(file), "script")
                raise CheckFailed(
                    f"The script {error.problem}" + (f":\n{output}" if output else ".")
                ) from None
            finally:
                context.api.discovery.forget()
        return self._output

    def expect_output(self, fragment: str) -> None:
        if self._output is None:
            raise InputError("No script has run in this scenario. Add `the script runs:` earlier.")
        if not contains_fragment(self._output, fragment):
            shown = process.last_lines(self._context.masker.text(self._output[-100_000:]))
            raise CheckFailed(f'The output lacks "{fragment}". It was:\n{shown or "  (empty)"}')

    def _environment(self, directory: Path) -> dict[str, str]:
        context = self._context
        cluster = context.session.cluster
        # A copy, so that a script's `kubectl config` cannot redirect the run.
        kubeconfig = parse_one(cluster.kubeconfig.read_text(), Location(cluster.kubeconfig, 1))
        kubeconfig["contexts"][0]["context"]["namespace"] = context.namespace
        if context.actor.user:
            kubeconfig["users"][0]["user"]["as"] = context.actor.user
        (directory / "kubeconfig").touch(0o600)
        (directory / "kubeconfig").write_text(json.dumps(kubeconfig))
        (directory / "bin").mkdir()
        (directory / "bin" / "kubectl").symlink_to(program("kubectl", cluster.settings))
        variables = {
            name: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            for name, value in context.variables.items()
            if "=" not in name and "\0" not in str(value)
        }
        return {
            **os.environ,
            **variables,
            "KUBECONFIG": str(directory / "kubeconfig"),
            "KUBECACHEDIR": str(directory / "cache"),
            "PATH": f"{directory / 'bin'}{os.pathsep}{os.environ.get('PATH', os.defpath)}",
        }
