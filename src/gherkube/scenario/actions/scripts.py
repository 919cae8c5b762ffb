"""Runs a scenario's shell scripts. Variables reach them by the environment, never by expansion."""

from __future__ import annotations

import contextlib
import json
import os
import re
import shutil
import tempfile
from pathlib import Path

from gherkube import process
from gherkube.checks.conditions import contains_fragment
from gherkube.clusters.programs import program
from gherkube.documents.yaml import parse_one
from gherkube.errors import CheckFailed, InputError, Location
from gherkube.kube.api import MANAGER
from gherkube.scenario.base import ScenarioBase
from gherkube.scenario.expect.text import line_with

OUTPUT_LIMIT = 16 * 2**20
_SHELLS = ("sh", "bash", "dash", "ash", "ksh", "mksh", "zsh")
# A wrong guess costs only the settling time.
_KUBECTL_WRITE = re.compile(
    r"\b(annotate|apply|create|delete|label|patch|replace|restart|scale|set (env|image))\s"
)


class ScriptActions(ScenarioBase):
    """Shell scripts."""

    _script_output: str | None = None

    def run_script(self, script: str, *, is_action: bool = True) -> str:
        """Run a script in the feature's directory, and return what it printed.

        It runs under the program of its `#!` line, or else `sh`. A shell gets `-e`.
        It gets KUBECONFIG, kubectl and the variables. Pass `is_action=False` if it only reads.
        """
        if not script.strip():
            raise InputError("The script is empty.")
        if self._step.actor.manager != MANAGER:
            raise InputError("A script cannot run `as manager`. Give kubectl --field-manager.")
        self._lookup.validator.written.add_script(script, self._step.at.file.parent)
        interpreter = _interpreter(script, self._step.at.file.parent)
        if is_action:
            self._evidence.record_action()
        else:
            self._state.settling.wait_after_when()
        may_write = is_action or _KUBECTL_WRITE.search(script)
        recorded = self._last_action.unseen_writes() if may_write else contextlib.nullcontext()
        with recorded, tempfile.TemporaryDirectory(dir=self._state.run.files.directory) as name:
            file = Path(name) / "script"
            file.write_text(script + "\n")
            try:
                self._script_output = process.run(
                    [*interpreter, file],
                    timeout=self._step.timeout,
                    cwd=self._step.at.file.parent,
                    env=self._script_environment(Path(name)),
                    merge_output=True,
                    output_limit=OUTPUT_LIMIT,
                    leftovers=self._state.cleanup.record_script(),
                ).stdout
            except process.CommandFailed as error:
                self._take_in(script, error.output)
                output = process.last_lines(error.output, mask=self._masker.text)
                output = output.replace(str(file), "script")
                ending = f":\n{output}" if output else "."
                raise CheckFailed(f"The script {error.problem}{ending}") from None
            finally:
                self._api.discovery.forget()
        self._take_in(script, self._script_output)
        if not is_action:
            output = process.last_lines(self._script_output, mask=self._masker.text)
            self.note(
                "exit status 0" + (f", and this end of its output:\n{output}" if output else "")
            )
        return self._script_output

    def expect_script_output(self, fragment: str) -> None:
        """Check that the last script's output contains a text."""
        if self._script_output is None:
            raise InputError("No script has run in this scenario. Add `the script runs:` earlier.")
        if not contains_fragment(self._script_output, fragment):
            shown = process.last_lines(self._script_output, mask=self._masker.text)
            raise CheckFailed(f'The output lacks "{fragment}". It was:\n{shown or "  (empty)"}')
        self.note(self._masker.text(line_with(self._script_output, fragment)))

    def _take_in(self, script: str, output: str) -> None:
        """Note what a script may have created, and skip the scenario if it was denied something."""
        if leftovers := self._state.leftovers:
            leftovers.record_script(script, output)
        self._api.rights.require_none_denied(output)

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


def _interpreter(script: str, directory: Path) -> list[str]:
    """The command that runs a script: that of its `#!` line, with `-e` for a shell."""
    first = script.lstrip().splitlines()[0]
    words = first[2:].split() if first.startswith("#!") else ["sh"]
    if not words or not shutil.which(directory / words[0] if "/" in words[0] else words[0]):
        raise InputError(f'The first line of the script, "{first}", names no program that is here.')
    if any(Path(word).name in _SHELLS for word in words):
        return [*(word for word in words if word not in ("-", "--")), "-e"]
    return words
