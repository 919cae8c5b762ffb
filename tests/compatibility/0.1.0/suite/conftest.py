"""Sentences that use each decorator, keyword, template slot and parameter."""

from pytest_bdd import given, parsers, then

from gherkube import Manifest, Mismatch, Scenario, Target, action, check, memory, trial


@check("SUBJECT has N owner[s]", example='Pod "web" has 1 owner')
def has_owners(scenario: Scenario, target: Target, n: int) -> None:
    def judge(obj):
        found = len(obj["metadata"].get("ownerReferences", []))
        return [] if found == n else [Mismatch(("metadata", "ownerReferences"), "", n, found)]

    scenario.expect(target, judge)


@check('the slots (read|give) "name" {word} OBJECT OBJECT KIND VALUE N LIST (way=up|down)')
def slots(name, word, target, other, kind, value, n, items, way):
    assert (name, word, kind, value, n, way) == ("a b", "word", "cm", 1.5, 3, "up")
    assert items == ["x", "y"]
    assert target == Target("ConfigMap", "one")
    assert (other.kind, other.name, other.namespace) == ("Secret", "two", "n")


@check("SUBJECT is a selection")
def selection(target):
    assert target == Target("Pod", selector="app", quantifier="every")


@check('the optional part is {state}[ "text"]')
def optional(state, text="default"):
    assert (state, text) in [("absent", "default"), ("here", "there")]


@check("the variable size is VALUE")
def typed_variable(scenario, value):
    assert value == scenario.variables["size"] == 2


@check("the doc string is expanded:")
def expanded(docstring, tmp_path):
    assert docstring == "blue"
    assert tmp_path.is_dir()


@check("the source is not expanded:")
def not_expanded(source):
    assert source == "${colour}"


@check("the document is read:")
def one_document(document):
    assert document == {"size": 1}


@check("the partial manifests are read:")
def partial(partial_manifests):
    assert [manifest.obj["kind"] for manifest in partial_manifests] == ["ConfigMap"]


@check("the table is read:", columns=["key", "value?"])
def rows(table):
    assert table == [{"key": "blue"}]


@action("these are created:")
def create(scenario, manifests):
    for manifest in manifests:
        assert isinstance(manifest, Manifest)
        assert "own_steps.feature" in str(manifest.at)
        scenario.create(manifest.obj)


@memory('the name of OBJECT is kept as "name"', defines="name")
def keep_name(scenario, target, name):
    scenario.variables[name] = scenario.read_field(target, ".metadata.name")
    scenario.note("a note from the suite")


@trial('the contents of "file" would be accepted', takes_window=True, reads_file="manifests")
def would_be_accepted(scenario, file):
    scenario.expect_accepted([manifest.obj for manifest in scenario.read(file)])


@action('the contents of "file" are created', reads_file="manifests")
def create_file(scenario, file):
    for manifest in scenario.read(file):
        scenario.create(manifest.obj)


@check('the cluster contains "file"', ignore_case=True, reads_file="partial manifests")
def cluster_contains(scenario, file):
    scenario.expect_manifests([manifest.obj for manifest in scenario.read(file, partial=True)])


@action("the demo operator has been restarted", installs=["demo"], exclusive=True)
def restarted(scenario):
    scenario.install("demo").restart()


@trial('the scenario may stop system "system"')
def may_stop(scenario, system):
    scenario.system(system).stop()


@action("the demo operator is made to crash", expects_crash=True)
def crash(scenario):
    (widget,) = scenario.read("widget.yaml")
    scenario.apply(widget.obj | {"spec": {"misbehave": "crash"}})
    scenario.expect_log("demo", "cannot go on")


@check("real pods are needed", requires="real-pods")
def needs_real_pods():
    raise AssertionError("The scenario should have been skipped.")


@given(parsers.parse("a plain step creates ConfigMap {name}"), target_fixture="created")
def plain_given(scenario, name):
    return scenario.create({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}})


@then("a plain step finds it")
def plain_then(scenario, created):
    assert scenario.get(scenario.target_of(created))["metadata"]["name"] == "plain"
