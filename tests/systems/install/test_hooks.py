"""A chart's hooks."""

import pytest
from systems.helpers import hook

from gherkube.config.model import Image
from gherkube.errors import SetupError
from gherkube.kube.polling import poll_until
from gherkube.systems.install.apply import Applier
from gherkube.systems.install.reading import read_for_cluster


def apply(system, action):
    session, state = system.session, system.installation
    file = session.cluster.files.system(system.name).state
    objects = read_for_cluster(session, system.name, None, action, state)
    return Applier(session, system.name, system.settings, state, file).apply(objects, action, [])


def config_maps(sample):
    """Their names, in the order in which they were last written."""
    found = [obj["metadata"] for obj in sample.get("configmaps")["items"]]
    ordered = sorted(found, key=lambda each: int(each["resourceVersion"]))
    return [each["name"] for each in ordered if each["name"] != "kube-root-ca.crt"]


def test_each_runs_in_its_phase_by_weight_and_name_and_none_is_lasting(sample):
    def made(name, events, **settings):
        return hook(sample.object("ConfigMap", name), events, **settings)

    templates = [
        made("post", "post-install"),
        made("heavy", "pre-install", weight=10),
        made("b", "pre-install, pre-upgrade", weight=9),
        made("a", "pre-install", weight=9),
        made("light", "pre-install", weight=-1),
        made("brief", "pre-install", delete_policy="hook-succeeded"),
        made("upgraded", "post-upgrade"),
        made("undone", "pre-rollback"),
        made("never", "test,pre-delete,post-delete"),
        sample.object("ConfigMap", "main"),
    ]
    # Under kubectl, Helm's annotations mean nothing.
    sample.chart({"templates/all.yaml": templates}, before=[made("plain", "test")])
    system = sample.install()
    installed = ["plain", "light", "a", "b", "heavy", "main", "post"]
    assert config_maps(sample) == installed
    lasting = [obj["metadata"]["name"] for obj in system.installation.objects]
    assert lasting == [sample.name, "plain", "main"]
    apply(system, "upgrade")
    apply(system, "rollback")
    assert config_maps(sample) == [*(n for n in installed if n != "b"), "b", "upgraded", "undone"]
    assert system.uninstall() == []
    assert config_maps(sample) == []


def test_a_job_and_a_pod_end_before_the_next_begins(sample):
    job = sample.job("sleep 0.5")
    pod = sample.object("Pod", "check", spec=job["spec"]["template"]["spec"])
    hooks = [hook(job, "pre-install", weight=1), hook(pod, "pre-install", weight=2)]
    sample.chart({"templates/all.yaml": [*hooks, sample.object("ConfigMap", "main")]})
    sample.install()
    job, pod, main = map(sample.get, ["batch/jobs/setup", "pods/check", "configmaps/main"])
    assert (job["status"]["succeeded"], pod["status"]["phase"]) == (1, "Succeeded")
    versions = [int(obj["metadata"]["resourceVersion"]) for obj in (job, pod, main)]
    assert versions == sorted(versions)


@pytest.mark.parametrize("kind", ["Job", "Pod"])
def test_a_failure_stops_the_installation_and_shows_the_log(sample, kind):
    job = sample.job("echo no database; exit 1", backoffLimit=0)
    pod = sample.object("Pod", "setup", spec=job["spec"]["template"]["spec"])
    failing = hook(job if kind == "Job" else pod, "pre-install", delete_policy="hook-failed")
    sample.chart({"templates/all.yaml": [failing, sample.object("ConfigMap", "main")]})
    with pytest.raises(SetupError, match=f'(?s)pre-install hook.*{kind} "setup".*no database'):
        sample.install()
    assert config_maps(sample) == []
    assert sample.get("batch/jobs/setup" if kind == "Job" else "pods/setup") is None


def test_a_simulated_job_succeeds_is_named_and_does_not_pile_up(sample, capfd):
    job = hook(sample.job("", image="example.com/other", completions=2), "post-install")
    job["metadata"] |= {"name": None, "generateName": "migrate-"}
    for value in "ab":
        sample.chart({"templates/job.yaml": [job, sample.workload()], "values.yaml": f"a: {value}"})
        simulated = sample.install().installation.simulated_pods
    (name,) = sample.names("batch/jobs")
    assert [pod.startswith(name) for pod in simulated] == [True, True]
    assert f'hook Job "{name}" of system "{sample.name}" is only sim' in capfd.readouterr().err
    path = f"batch/jobs/{name}"
    poll_until(lambda: sample.get(path)["status"].get("completionTime"), "It did not complete")


@pytest.mark.parametrize("policy", ["Never", "OnFailure"])
def test_a_simulated_job_fails_if_its_image_says_so(sample, policy):
    image = f"example.com/{sample.name}"
    job = hook(sample.job("", image=image, backoffLimit=0), "pre-install")
    job["spec"]["template"]["spec"]["restartPolicy"] = policy
    sample.chart({"templates/job.yaml": [job, sample.workload()]})
    sample.cluster.provide_image([image], Image(simulate="fail"), sample.directory)
    with pytest.raises(SetupError, match='pre-install hook did not succeed: Job "setup" failed'):
        sample.install()


def test_what_someone_else_made_is_not_deleted(sample):
    sample.install(sample.object("Secret", "s"))
    theirs = sample.send("POST", "configmaps", sample.object("ConfigMap", "c"))
    policy = "before-hook-creation,hook-succeeded"
    same = hook(sample.object("ConfigMap", "c"), "pre-install", delete_policy=policy)
    sample.chart({"templates/c.yaml": [same]})
    sample.install()
    assert sample.get("configmaps/c")["metadata"]["uid"] == theirs["metadata"]["uid"]


def test_an_upgrade_leaves_crds_alone_and_recreates_nothing(sample):
    crd, secret = sample.crd("Own"), sample.object("Secret", "s")
    sample.chart({"crds/own.yaml": [crd], "templates/s.yaml": [secret]})
    system = sample.install()
    crd["spec"]["names"]["shortNames"] = ["changed"]
    sample.chart({"crds/own.yaml": [crd, sample.crd("Later")]})
    assert crd["metadata"]["name"] in [o["metadata"]["name"] for o in apply(system, "upgrade")]
    own, later = (sample.cluster.client.request("GET", p, tolerate=[404]) for p in sample.leftovers)
    assert ("shortNames" in own.json()["spec"]["names"], later.status) == (False, 404)
    sample.chart({"templates/s.yaml": [secret | {"type": "example.com/other"}]})
    with pytest.raises(SetupError, match="immutable"):
        apply(system, "upgrade")
