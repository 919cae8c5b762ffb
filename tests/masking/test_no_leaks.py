"""One run sends a different value down each way out; none may arrive."""

import base64
import hashlib
import json
import re
import shutil
import stat
from pathlib import Path

import forked
import pytest

from gherkube.clusters import lifecycle

SOURCE = Path(__file__).with_name("secrets")
# Long values begin with "hush", short ones with "Q" and a digit.
VALUE = re.compile(r"hush-[a-z-]+|\bQ\d[a-z]\b")
OTHERS = ["hush-by-set", "Q9s", "hush-rotated-away", "hush-made-by-script"]
VALUES = {*OTHERS, *(v for f in SOURCE.glob("*.*") for v in VALUE.findall(f.read_text()))}


def encoded(value):
    return base64.b64encode(value.encode()).decode()


def leaks(texts):
    forms = [rf"(?:\b|\\n){v}\b" for value in VALUES for v in (value, encoded(value).rstrip("="))]
    pattern = re.compile("|".join([*forms, "PRIVATE KEY", r"eyJ[\w-]+\.eyJ", "LS0tLS1CRUdJTiBQ"]))
    return sorted(
        {
            f"{name}: {text[max(found.start() - 60, 0) : found.end() + 10]!r}"
            for name, text in texts.items()
            for found in pattern.finditer(text)
        }
    )


def written(ran, directory):
    files = [file for file in (*ran.report.rglob("*"), *directory.glob("out/*")) if file.is_file()]
    return {"terminal": ran.output, **{str(file): file.read_text() for file in files}}


@pytest.fixture(scope="module")
def directory(demo):
    made = shutil.copytree(SOURCE, demo.directory / "secrets")
    (made / "out").mkdir()
    return made


def run(demo, directory, *arguments):
    settings = ["--set=phrase=hush-by-set", "--set=pin=Q9s"]
    return demo.run(directory, *settings, f"--junitxml={directory}/out/junit.xml", *arguments)


@pytest.fixture(scope="module")
def ran(demo, directory):
    return run(demo, directory, "-n", "2", "-v", "-rA", "--traceback", "--showlocals")


def test_each_scenario_gets_as_far_as_its_leak(ran):
    for name, result in ran.scenarios.items():
        status = next(t for t in result["tags"] if t in ("passed", "failed", "skip"))
        assert result["status"].startswith(status), (name, result["failure"])
        if status == "failed" and "early" not in result["tags"]:
            assert result["steps"][-1]["status"] == "failed", (name, result["failure"])
            assert "<secret: " in json.dumps([result["failure"], result["evidence"]]), name


def test_no_value_is_shown_or_written(ran, directory):
    texts = written(ran, directory)
    assert any("cluster-logs" in name and "<secret: " in text for name, text in texts.items())
    assert not (found := leaks(texts)), "\n".join(found)


def test_a_mismatch_shows_lengths_and_digests(ran):
    message = ran.scenarios["A mismatch"]["failure"]["message"]
    for value in (b"hush-expected", b"hush-actual"):
        assert f"{len(value)} bytes, sha256 {hashlib.sha256(value).hexdigest()[:8]}" in message


def test_ordinary_words_and_names_stay_readable(ran):
    message = ran.scenarios["Ordinary values"]["failure"]["message"]
    assert 'ConfigMap "database"' in message
    assert "admin is true on 5432 by default, with a password" in message


def test_a_later_run_on_the_kept_cluster_exports_no_earlier_value(ran, demo, directory):
    later = demo.run_text('Feature: f\nScenario: s\nThen within 0.1 seconds, Pod "a" exists')
    texts = written(later, directory)
    assert any("<secret: " in text for name, text in texts.items() if "demo-system" in name)
    assert not leaks(texts)


def test_show_secrets_reveals(demo, directory):
    shown = run(demo, directory, "--show-secrets", "-k", "mismatch or Examples")
    (directory / "out" / "junit.xml").unlink()
    assert all(value in shown.output for value in ("hush-expected", "hush-actual", "hush-in-row"))
    assert "<secret: " not in shown.output


def test_files_with_credentials_are_private(ran, demo):
    kept = lifecycle.kept_directory(demo.directory)
    assert stat.S_IMODE(kept.stat().st_mode) == 0o700
    holders = [
        file
        for file in kept.glob("*")
        if file.is_file() and re.search(rb"hush-|PRIVATE KEY|token|key-data", file.read_bytes())
    ]
    assert len(holders) > 1
    assert {stat.S_IMODE(file.stat().st_mode) for file in holders} == {0o600}


@pytest.mark.parametrize("command", ["lint", "run"])
def test_bad_steps_are_told_without_their_values(suite, command):
    suite.write(
        "features/a.feature",
        '''
        Feature: f
          Scenario: s
            When Secret "a" key "pw" is sett to "hush-actual"
            Then Secret "a" field ".data.pw" matches "(hush-expected"
            And Secret "a" matches:
              """
              stringData: {pw: "hush-in-row, other: [}
              """
        ''',
    )
    ran = forked.gherkube(suite, command)
    assert (ran.status, ran.output.count("a.feature:")) == (2, 3), ran.output
    assert not leaks({"terminal": ran.output})


@pytest.mark.cluster
def test_a_systems_own_secrets_and_its_known_defect(suite):
    secret = "{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {pw: hush-actual}}"
    suite.write("good.yaml", secret)
    suite.write(
        "bad.yaml", secret.replace("hush-actual", "[hush-expected]").replace(": a}", ": b}")
    )
    suite.write(
        "gherkube.yaml",
        """
        systems:
          good:
            install: [{manifests: good.yaml}]
            knownDefects: [{id: D1, says: "told actual", reason: It talks}]
          bad: {install: [{manifests: bad.yaml}]}
        """.replace("told actual", "told hush-act"),
    )
    ran = suite.run_text(
        '''
        Feature: f
          @id:D1
          Scenario: defect
            Given system "good" is installed
            Then the script runs:
              """
              echo told "$(printf 'hush-%s' actual)"; false
              """
          Scenario: refused
            Given system "bad" is installed
        '''
    )
    assert ran.scenarios["defect"]["status"] == "known defect"
    assert ran.status == 3, ran.output
    assert not (found := leaks(written(ran, suite.directory))), "\n".join(found)
