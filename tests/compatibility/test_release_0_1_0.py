"""What was written for release 0.1.0 still works. These tests pass on 0.1.0, too."""

import json
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from kit import Ran, Suite

from gherkube.cli import main
from gherkube.cli.parser import parse
from gherkube.config.loading import load_config
from gherkube.report.record import load

FROZEN = Path(__file__).with_name("0.1.0")
FORMATS = ["junit.xml", "cucumber.json", "summary.md", "report.html"]


def read_entries(directory):
    return [json.loads(line) for line in (directory / "results.jsonl").read_text().splitlines()]


def contains(new, old):
    """Whether `new` is `old`, but for added keys."""
    if isinstance(old, dict):
        return all(key in new and contains(new[key], old[key]) for key in old)
    if isinstance(old, list):
        return len(new) == len(old) and all(map(contains, new, old))
    return new == old


def key_paths(value, path):
    """The keys at every depth, except those of maps whose keys are data."""
    if isinstance(value, list):
        return {path}.union(*(key_paths(item, path) for item in value))
    if isinstance(value, dict) and not path.endswith((".images", ".objects")):
        return {path}.union(*(key_paths(item, f"{path}.{key}") for key, item in value.items()))
    return {path}


def record_keys(directory):
    # An earlier attempt has the keys of a scenario.
    paths = (path for entry in read_entries(directory) for path in key_paths(entry, entry["type"]))
    return {path.replace(".attempts.", ".") for path in paths}


def not_passed(ran):
    assert ran.scenarios, ran.output
    return {name: r["status"] for name, r in ran.scenarios.items() if r["status"] != "passed"}


@pytest.fixture(scope="module")
def old_suite(tmp_path_factory):
    """The frozen suite. Its config is not that of `demo`, so it keeps a cluster of its own."""
    directory = tmp_path_factory.mktemp("compatibility") / "suite"
    suite = Suite(directory).with_demo()
    shutil.copytree(FROZEN / "suite", directory, dirs_exist_ok=True)
    up = suite.command("up")
    assert up.status == 0, up.output
    yield suite
    suite.command("down")


@pytest.fixture(scope="module")
def feature_run(old_suite):
    ran = old_suite.run("--set", "size=2")
    # Lint has advice on many of these minimal scenarios, which would bury a failure.
    ran.output = re.sub(r"(?m)^features/\S+: warning: .*\n", "", ran.output)
    return ran


@pytest.mark.cluster
def test_features_and_their_own_sentences(feature_run):
    assert feature_run.status == 0, feature_run.output
    assert not_passed(feature_run) == {
        "A known defect": "known defect",
        "Skipped by its tag": "skipped",
        "Skipped for a capability": "skipped",
        "Skipped for a sentence's capability": "skipped",
        **{f"Forms {number}": "skipped" for number in range(1, 89)},
    }
    assert "Sentence 88" in feature_run.scenarios
    assert "a note from the suite" in (feature_run.report / "report.html").read_text()


@pytest.mark.cluster
def test_a_new_record_has_all_the_old_keys(feature_run):
    assert record_keys(FROZEN / "report") - record_keys(feature_run.report) == set()


@pytest.mark.cluster
def test_python_under_plain_pytest(old_suite, tmp_path):
    command = [sys.executable, "-m", "pytest", "test_api.py", "test_signatures.py"]
    command += ["--gherkube-cluster=local", f"--gherkube-report={tmp_path}"]
    done = subprocess.run(command, cwd=old_suite.directory, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert not_passed(Ran(0, done.stdout, tmp_path)) == {}


@pytest.mark.cluster
def test_known_defects_that_quote_old_messages(old_suite):
    ran = old_suite.run("known_defects")
    statuses = {result["tags"][0]: result["status"] for result in ran.scenarios.values()}
    assert statuses == {f"id:K{number}": "known defect" for number in range(1, 10)}, ran.output
    assert ran.status == 0, ran.output


def test_every_config_key_keeps_its_value():
    file = FROZEN / "every-key.yaml"
    loaded = load_config(file).model_dump(mode="json", by_alias=True, exclude_unset=True)
    assert loaded == yaml.safe_load(file.read_text())


@pytest.mark.parametrize("line", (FROZEN / "command-lines.txt").read_text().splitlines())
def test_every_command_and_flag_parses(line):
    words = shlex.split(line)
    left_to_pytest = [word for word in parse(words).rest if word.startswith("--")]
    assert set(left_to_pytest) <= {"--lf", "--junitxml", "--reruns", "--fail-on-flaky"}


def test_the_version_flag(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out.startswith("gherkube ")


def test_every_flag_parses_under_plain_pytest(pytester):
    flags = """cluster=existing kubeconfig=file context=name config=g.yaml tags=@a set=a=1
        timeout=5s report=out shard=1/2 repeat=2 pause-on-failure keep show-secrets traceback"""
    config = pytester.parseconfig(*(f"--gherkube-{flag}" for flag in flags.split()))
    assert config.getoption("--gherkube-shard") == "1/2"


def test_every_stored_value_survives_loading_and_saving():
    saved = [json.loads(line) for line in load(FROZEN / "report").lines()]
    assert contains(saved, read_entries(FROZEN / "report"))


def test_the_record_renders_in_every_format(tmp_path):
    assert main(["report", str(FROZEN / "report"), "--out", str(tmp_path)]) == 1
    for name in FORMATS:
        assert "An annotation is kept" in (tmp_path / name).read_text()
    attempt = tmp_path / "evidence" / "001-an-annotation-is-kept-attempt-1"
    files = {"failure.txt", "timeline.txt", "objects.yaml", "system.log"}
    assert files <= {file.name for file in attempt.iterdir()}


def test_a_script_adds_a_section(tmp_path, monkeypatch):
    report = shutil.copytree(FROZEN / "report", tmp_path / "reports" / "last")
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(FROZEN / "add_section.py"))
    assert "No known vulnerability." in (report / "summary.md").read_text()
    section = {"type": "section", "title": "Image scan", "finding": "No known vulnerability."}
    section |= {"holds": True, "explanation": "", "columns": [], "rows": [], "bad_rows": []}
    assert any(contains(entry, section) for entry in read_entries(report))
