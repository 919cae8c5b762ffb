"""The generated pages are current, and each example in the step reference passes."""

import base64
import gzip
import re
import runpy
import shutil
import textwrap

import pytest
from kit import TESTS

DOCS = TESTS.parent / "docs"
SETTINGS = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {mode: fast}}"
SEED = "{apiVersion: v1, kind: ConfigMap, metadata: {name: seed}}"
OTHERS = '''Given resources are applied:
"""
{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {user: first}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: held, finalizers: [example.com/hold]}}
"""'''
JOB = '''Given resources are applied:
"""
apiVersion: batch/v1
kind: Job
metadata: {name: migrate}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: migrate}]}}}
"""'''
CONFIG = base64.b64encode(gzip.compress(b"global:\n  scrape_interval: 30s\n")).decode()
PACKED = f'''Given resources are applied:
"""
{{apiVersion: v1, kind: Secret, metadata: {{name: config}}, data: {{app.yaml.gz: {CONFIG}}}}}
"""'''
RELEASE = 'When ConfigMap "held" is released from finalizer "example.com/hold"'
WINDOW = 'Then for 0.01 seconds, ConfigMap "none" does not exist'
EDITS = """When Deployment "web" is annotated with "example.com/on-call" = "blue"
And Deployment "web" is restarted"""
WIDGET = '''Given system "demo" is installed
And file "widget.yaml" is applied
And Widget "web" has condition "Ready" = "True"'''
NEW_TEXT = 'And Widget "web" field ".spec.text" is set to "two"'
RECREATED = '''Given resources are applied:
"""
{apiVersion: demo.example.com/v1, kind: Widget, metadata: {name: NAME}, spec: {misbehave: recreate}}
"""
And ConfigMap "NAME" is remembered
And ConfigMap "NAME" is annotated with "a" = "b"
And ConfigMap "NAME" field ".metadata.uid" has changed'''

# What must come first, for an example that matches the pattern.
PRELUDES = {
    r"settings|script": 'Given file "settings.yaml" is applied\nAnd cm "settings" is remembered',
    r'Deployment "web"|every Pod': 'Given file "deployment.yaml" is applied\n'
    'And Deployment "web" finishes rolling out\nAnd Deployment "web" is remembered',
    r'"login"|"held"': OTHERS,
    r"decoded as": PACKED,
    r'Job "migrate"': JOB,
    r'demo(?!" is (installed at|upgraded))|Widget|ConfigMap "web"|without force': WIDGET,
    r'"held" is terminating': 'When ConfigMap "held" is deleted',
    r"has changed|unchanged except": 'When ConfigMap "settings" key "mode" is set to "slow"',
    r"preserved|rolled out": EDITS,
    r"preserved|unchanged|not recreated|rolled out|not contain": WINDOW,
    r"is started": 'When system "demo" is stopped',
    r'"demo" log contains': 'When system "demo" is restarted',
    r"is upgraded": 'When system "demo" is installed at release "1.2"',
    r"^When the held": f'When the watches of system "demo" for Widget are held\n{NEW_TEXT}',
    r"^When system.*stale": f'When a stale view is kept for system "demo"\n{NEW_TEXT}',
    r"regains": 'When system "demo" loses permission to "delete" "configmaps"',
    r'"demo" crashes': 'When Widget "web" field ".spec.misbehave" is set to "crash"',
    r"script output": 'When the script runs:\n"""\nkubectl get configmaps\n"""',
    r"deleted .* before": "\n".join(
        RECREATED.replace("NAME", name) for name in ("first", "second")
    ),
}


def scenario_for(number, example):
    steps = [steps for pattern, steps in PRELUDES.items() if re.search(pattern, example)]
    needs_release = OTHERS in steps and RELEASE not in example
    steps += [example, RELEASE] if needs_release else [example]
    return f"Scenario: {number}\n" + textwrap.indent("\n".join(steps), "  ")


@pytest.mark.cluster
def test_each_sentence_has_an_example_that_passes(suite):
    demo = suite.with_demo_release()
    page = (DOCS / "reference/steps.md").read_text()
    examples = re.findall(r"```gherkin\n(.*?)\n```", page, re.DOTALL)
    assert len(examples) == page.count("\n**`` ") > 50
    directory = shutil.copytree(TESTS / "verdicts", demo.directory / "examples")
    (directory / "settings.yaml").write_text(SETTINGS)
    (directory / "seed.yaml").write_text(SEED)
    scenarios = [scenario_for(*numbered) for numbered in enumerate(examples)]
    (directory / "examples.feature").write_text("\n".join(["Feature: Examples", *scenarios]))
    ran = demo.run(directory / "examples.feature")
    assert [result["status"] for result in ran.scenarios.values()] == ["passed"] * len(examples), (
        ran.output
    )
    steps = [step for result in ran.scenarios.values() for step in result["steps"]]
    checks = [step for step in steps if step["role"] == "check" or step["type"] == "then"]
    assert [step["text"] for step in checks if not step["seen"]] == []


def test_generated_pages_are_current(suite):
    assert suite.command("steps", "--markdown").output == (DOCS / "reference/steps.md").read_text()
    assert suite.command("schema").output == (DOCS / "gherkube.schema.json").read_text()


def test_the_python_reference_is_current():
    generator = runpy.run_path(str(DOCS / "python_reference.py"))
    assert generator["page"]() == generator["PAGE"].read_text()


def test_every_option_is_documented():
    from gherkube.plugin.flags import RUN_FLAGS

    page = (DOCS / "reference/commands.md").read_text()
    assert [flag.name for flag in RUN_FLAGS if f"`--{flag.name}" not in page] == []


def test_links_lead_somewhere():
    pages = [*DOCS.rglob("*.md"), *TESTS.parent.glob("*.md")]
    links = [
        (page, target)
        for page in pages
        for target in re.findall(
            r"\]\((?!https?:)([^)#]+)[^)]*\)", re.sub(r"``.*``", "", page.read_text())
        )
    ]
    assert links
    assert [link for link in links if not (link[0].parent / link[1]).exists()] == []


def test_links_name_a_heading():
    def anchors(page):
        prose = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)
        headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
        return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}

    broken = [
        f"{page.name}: {file}#{anchor}"
        for page in [*DOCS.rglob("*.md"), *TESTS.parent.glob("*.md")]
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)\)", page.read_text())
        if anchor not in anchors(page.parent / file if file else page)
    ]
    assert broken == []
