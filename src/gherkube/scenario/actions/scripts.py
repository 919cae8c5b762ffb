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
from gherkube.scenario.base import ScenarioBase

OUTPUT_LIMIT = 16 * 2**20


class ScriptActions(ScenarioBase):
    """Shell scripts."""

    _script_output: str | None = None

    def run_script(self, script: str, *, is_action: bool = True) -> str:
        """Run a script with `sh -e` in the feature's directory, and return what it printed.

        It gets KUBECONFIG, kubectl and the variables. Pass `is_action=False` if it only reads.
        """
        if not script.strip():
            raise InputError("The script is empty.")
        if self._step.actor.manager != MANAGER:
            raise InputError("A script cannot run `as manager`. Give kubectl --field-manager.")
        self._lookup.validator.written.add_script(script, self._step.at.file.parent)
        if is_action:
            self._evidence.record_action()
        recorded = self._last_action.unseen_writes() if is_action else contextlib.nullcontext()
        with recorded, tempfile.TemporaryDirectory(dir=self._state.run.files.directory) as name:
            file = Path(name) / "script"
            file.write_text(script + "\n")
            try:
                self._script_output = process.run(
                    ["sh", "-e", file],
                    timeout=self._step.timeout,
                    cwd=self._step.at.file.parent,
                    env=self._script_environment(Path(name)),
                    merge_output=True,
                    output_limit=OUTPUT_LIMIT,
                    leftovers=self._state.cleanup.record_script(),
                ).stdout
            except process.CommandFailed as error:
                output = process.last_lines(self._masker.text(error.output[-100_000:]))
                output = output.replace(str(file), "script")
                ending = f":\n{output}" if output else "."
                raise CheckFailed(f"The script {error.problem}{ending}") from None
            finally:
                self._api.discovery.forget()
        return self._script_output

    def expect_script_output(self, fragment: str) -> None:
        """Check that the last script's output contains a text."""
        if self._script_output is None:
            raise InputError("No script has run in this scenario. Add `the script runs:` earlier.")
        if not contains_fragment(self._script_output, fragment):
            shown = process.last_lines(self._masker.text(self._script_output[-100_000:]))
            raise CheckFailed(f'The output lacks "{fragment}". It was:\n{shown or "  (empty)"}')

    def _script_environment(self, directory: Path) -> dict[str, str]:
        cluster = self._session.cluster
        # A copy, so that a script's `kubectl config` cannot redirect the run.
        kubeconfig = parse_one(cluster.kubeconfig.read_text(), Location(cluster.kubeconfig, 1))
        kubeconfig["contexts"][0]["context"]["namespace"] = self.namespace
        if self._step.actor.user:
            kubeconfig["users"][0]["user"]["as"] = self._step.actor.user
        (directory / "kubeconfig").touch(0o600)
        (directory / "kubeconfig").write_text(json.dumps(kubeconfig))
        (directory / "bin").mkdir()
        (directory / "bin" / "kubectl").symlink_to(program("kubectl", cluster.settings))
        variables = {
            name: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            for name, value in self.variables.items()
            if "=" not in name and "\0" not in str(value)
        }
        return {
            **os.environ,
            **variables,
            "KUBECONFIG": str(directory / "kubeconfig"),
            "KUBECACHEDIR": str(directory / "cache"),
            "PATH": f"{directory / 'bin'}{os.pathsep}{os.environ.get('PATH', os.defpath)}",
        }
