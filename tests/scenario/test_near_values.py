"""Checks that hold only to the letter warn, and their sound twins do not."""

import textwrap

import pytest

OBJECTS = '''Given system "demo" is installed
And resources are applied:
"""
apiVersion: v1
kind: Pod
metadata: {name: p, labels: {app: p}}
spec:
  containers:
    - name: a
      image: a
      args: [--insecure, --port=1]
      securityContext: {runAsNonRoot: true}
      resources: {limits: {memory: 16Gi}}
    - {name: b, image: b}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: c, labels: {app: c}}
data:
  flag: "on\\n"
  app.json: '{"pw":"a\\u0026b","debug":true,"jobs":[{"port":80}]}'
binaryData: {blob: aGk=}
---
{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {pw: "twelve-char\\n"}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: r}
rules:
  - {apiGroups: [""], resources: [secrets], verbs: [list, patch]}
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
  - {apiGroups: [""], resources: [pods], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: r}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: r}
subjects:
  - {kind: ServiceAccount, name: default}
  - {kind: ServiceAccount, name: demo, namespace: demo-system}
"""'''
WORKLOAD = '''When resources are applied:
"""
apiVersion: apps/v1
kind: %s
metadata: {name: w}
spec:
  updateStrategy: {rollingUpdate: {%s}}
  selector: {matchLabels: {app: w}}
  template:
    metadata: {labels: {app: w}}
    spec: {nodeSelector: {%s}, containers: [{name: a, image: a}]}
"""
'''
NEW_IMAGE = """And StatefulSet "w" finishes rolling out
And StatefulSet "w" is remembered
And StatefulSet "w" field ".spec.template.spec.containers[0].image" is set to "b"
Then for 0.1 seconds, StatefulSet "w" rolled out 1 time"""
EVICTED = '''When the script runs:
"""
echo '{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": "p"}}' |
  kubectl --token "$(kubectl create token demo -n demo-system)" create -f - \\
  --raw /api/v1/namespaces/$NAMESPACE/pods/p/eviction
"""
Then for 0.1 seconds, system "demo" sent no "delete" request for Pod "p"'''
WIDGET = '''Given resources are applied:
"""
{apiVersion: demo.example.com/v1, kind: Widget, metadata: {name: web}, spec: {text: one}}
"""
And Widget "web" has condition "Ready" = "True"
'''
PRESERVED = """When ConfigMap "web" is annotated with "k" = "v"
Then for 0.1 seconds, the changes to ConfigMap "web" are preserved"""
HELD = 'And the watches of system "demo" for ConfigMap are held\n'
EXPIRE = '\nWhen the held watches of system "demo" expire'
CHANGED = """And ConfigMap "web" is remembered
And Widget "web" field ".spec.text" is set to "two"
And ConfigMap "web" key "text" is "two"
When Widget "web" field %s
Then ConfigMap "web" field ".data.text" has changed"""
CRASH = """When Widget "web" field ".spec.misbehave" is set to "crash"
Then system "demo" crashes"""
AGAIN = '\nWhen ConfigMap "c" is annotated with "k" = "v"\nThen system "demo" crashes'
ONLY = 'the only ConfigMap labelled "app=c"'
RELABELLED = f"""{WIDGET}When ConfigMap "c" is deleted
And ConfigMap "web" is labelled with "app" = "c"
Then """
POD, JSON = 'Then Pod "p"', 'Then ConfigMap "c" key "app.json", decoded as JSON,'
EACH = "\".spec.containers[?(@.name!='x')]"
MEMORY = "resources.limits.memory"
CASES = [
    (f"{POD} satisfies \"self.spec.containers[0].{MEMORY} <= '512Mi'\"", "text-order"),
    (f"{POD} field \".spec.containers[?(@.{MEMORY}>'512Mi')]\" is absent", "text-order"),
    (f'{POD} field ".spec.containers[?(@.{MEMORY}<\'512Mi\')].name" is "a"', "text-order"),
    (f"{POD} satisfies \"self.spec.containers[0].name < 'b'\"", None),
    ('Then Secret "s" field ".data.pw" matches "^.{16,}$"', "encoded-value"),
    ('Then Secret "s" satisfies "size(self.data.pw) >= 16"', "encoded-value"),
    ('Then Secret "s" satisfies "self.data[\'pw\'].size() == 16"', "encoded-value"),
    ('Then Secret "s" satisfies "size(self.data.pw) > 0 && size(self.data) < 3"', None),
    ('Then Secret "s" field ".data.pw" matches ".+"', None),
    (f'{POD} field {EACH}.securityContext.runAsNonRoot" is true', "items-left-out"),
    (f'{POD} field ".spec.containers[*].securityContext" is not null', "items-left-out"),
    (f'{POD} field ".spec.containers[*].name" is not null', None),
    (f'{POD} field ".spec.containers[*].args[*]" contains "--insecure"', None),
    (
        f'{POD} does not match:\n"""\nspec: {{containers: [{{args: [--insecure]}}]}}\n"""',
        "near-miss",
    ),
    (f'{POD} does not match:\n"""\nspec: {{containers: [{{args: [--debug]}}]}}\n"""', None),
    ('Then Secret "s" does not match:\n"""\nstringData: {pw: twelve-char}\n"""', "near-miss"),
    ('Then ConfigMap "c" field ".data.flag" is not "on"', "near-miss"),
    ('Then ConfigMap "c" field ".data.flag" is not "off"', None),
    ('Then ConfigMap "c" field ".data.blob" is absent', "near-miss"),
    ('Then ConfigMap "c" field ".data.Flag" is absent', "near-miss"),
    ('Then ConfigMap "c" field ".data.other" is absent', None),
    (f'{JSON} does not contain "a&b"', "near-miss"),
    (f'{JSON} does not contain "\\"debug\\": true"', "near-miss"),
    (f'{JSON} does not contain "\\"debug\\": false"', None),
    (f"{JSON} field \".jobs[?(@.port=='80')]\" is absent", "near-miss"),
    (f'{JSON} field ".jobs[?(@.port==81)]" is absent', None),
    ('Then Deployment "demo" does not exist', "near-miss"),
    ('Then Deployment "demo" in namespace "${NAMESPACE}" does not exist', None),
    (
        'When ConfigMap "c" field ".metadata.labels.app" is removed\n'
        'Then every ConfigMap labelled "app=c" does not exist',
        "near-miss",
    ),
    ('When ConfigMap "c" is deleted\nThen every ConfigMap labelled "app=c" does not exist', None),
    ('Then ServiceAccount "default" cannot "get" "secrets"', "near-miss"),
    ('Then ServiceAccount "default" cannot "update" "secrets"', "near-miss"),
    ('Then ServiceAccount "default" cannot "delete" "secrets"', None),
    (
        'Then ServiceAccount "default" can "list" "secrets"\n'
        'And ServiceAccount "default" cannot "get" "secrets"',
        None,
    ),
    (
        WORKLOAD % ("DaemonSet", "", "a: b") + 'Then DaemonSet "w" finishes rolling out',
        "pods-left-out",
    ),
    (WORKLOAD % ("DaemonSet", "", "") + 'Then DaemonSet "w" finishes rolling out', None),
    (WORKLOAD % ("StatefulSet", "partition: 1", "") + NEW_IMAGE, "pods-left-out"),
    (EVICTED, "near-miss"),
    ('Then ConfigMap "c" field ".data.flag" is not "on\\n"', "near-miss"),
    (f"{RELABELLED}{ONLY} was deleted at most 0 times", "near-miss"),
    (
        f'{RELABELLED}for 0.1 seconds, system "demo" sent no "delete" request for {ONLY}',
        "near-miss",
    ),
    (f"Then {ONLY} was deleted at most 0 times", None),
    (
        f"""{WIDGET}When system "demo" is stopped
And the script runs:
\"""
kubectl patch widget web --subresource status --type merge \\
  -p '{{"status":{{"observedGeneration":9}}}}'
\"""
Then Widget "web" has condition "Ready" = "True\"""",
        "status-ahead",
    ),
    (WIDGET + HELD + PRESERVED + EXPIRE, "system-hindered"),
    (
        f'{WIDGET}And system "demo" loses permission to "patch" "configmaps"\n{PRESERVED}',
        "system-hindered",
    ),
    (f'{WIDGET}And system "demo" loses permission to "create" "events"\n{PRESERVED}', None),
    (WIDGET + CHANGED % '".spec.tick" is set to 1', "before-action"),
    (WIDGET + CHANGED % '".spec.text" is set to "three"\nAnd Widget "web" is reconciled', None),
    (WIDGET + CRASH + AGAIN, "before-action"),
    (WIDGET + CRASH, None),
    (
        f'{WIDGET}And {ONLY} is remembered\nWhen ConfigMap "web" is labelled with "app" = "c"\n'
        f"Then for 0.1 seconds, {ONLY} is unchanged",
        "near-miss",
    ),
    (f"Given {ONLY} is remembered\nThen for 0.1 seconds, {ONLY} is unchanged", None),
    (
        'When ConfigMap "c" is held by a finalizer\nAnd ConfigMap "c" is deleted\n'
        'Then the cluster matches:\n"""\n{kind: ConfigMap, metadata: {name: c}}\n"""',
        "terminating-counted",
    ),
]


@pytest.fixture(scope="module")
def ran(demo):
    parts = [("Background:", OBJECTS)]
    parts += [(f"Scenario: {number}", steps) for number, (steps, _) in enumerate(CASES)]
    lines = [f"{heading}\n{textwrap.indent(steps, '  ')}" for heading, steps in parts]
    demo.write("near/a.feature", "\n".join(["Feature: F", *lines]))
    return demo.run("near", "--parallel", "4")


@pytest.mark.parametrize("number", range(len(CASES)))
def test_a_pass_has_its_warning(ran, number):
    steps, code = CASES[number]
    assert ran.scenarios, ran.output
    result = ran.scenarios[str(number)]
    assert result["status"] == "passed", (steps, result["failure"])
    assert [each["code"] for each in result["warnings"]] == [code] * bool(code), steps


def test_no_warning_shows_a_secret(ran):
    assert "near-miss" in ran.output
    assert "twelve-char" not in ran.output


@pytest.mark.parametrize(
    ("path", "has_hint"), [(".spec.nodeName", False), (".status.reason", True)]
)
def test_only_a_wait_for_a_status_points_to_a_simulated_pod(demo, path, has_hint):
    steps = f'{OBJECTS}\nAnd Pod "p" has condition "Ready" = "True"'
    steps += f'\nThen within 0.1 seconds, Pod "p" field "{path}" is "other"'
    demo.write("hint/a.feature", f"Feature: F\nScenario: S\n{steps}")
    ran = demo.run("hint")
    assert "Timed out" in ran.output
    assert ("which is simulated" in ran.output) == has_hint


def test_a_failure_leaves_out_what_was_denied_in_another_scenarios_namespace(demo):
    script = """kubectl --token "$(kubectl create token demo -n demo-system)" \\
    get %s -n %s || true"""
    lines = [script % ("leases", "gherkube-other"), script % ("services", "$NAMESPACE")]
    steps = 'Given system "demo" is installed\nWhen the script runs:\n"""\n%s\n"""'
    steps = steps % "\n".join(lines) + '\nThen within 0.1 seconds, ConfigMap "none" exists'
    demo.write("denied/a.feature", f"Feature: F\nScenario: S\n{steps}")
    message = demo.run("denied").scenarios["S"]["failure"]["message"]
    assert "list services" in message
    assert "leases" not in message


def test_a_crash_that_the_last_step_causes_fails_its_own_scenario(demo):
    steps = f'Given system "demo" is installed\n{WIDGET}{CRASH.splitlines()[0]}'
    demo.write("last/a.feature", f"Feature: F\n@exclusive\nScenario: S\n{steps}")
    assert 'System "demo" crashed' in demo.run("last").scenarios["S"]["failure"]["message"]


def test_an_eviction_does_not_create_its_pod(demo):
    evict = EVICTED.rpartition("Then")[0]
    check = 'Then within 0.2 seconds, system "demo" sent a "create" request for Pod "p"'
    demo.write("below/a.feature", f"Feature: F\nScenario: S\n{OBJECTS}\n{evict}{check}")
    assert "found 0" in demo.run("below").scenarios["S"]["failure"]["message"]
