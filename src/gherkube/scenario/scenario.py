"""`Scenario`, put together from one class per topic."""

from gherkube.scenario.actions.faults import FaultActions
from gherkube.scenario.actions.fields import FieldActions
from gherkube.scenario.actions.kubeconfig import KubeconfigActions
from gherkube.scenario.actions.objects import ObjectActions
from gherkube.scenario.actions.pods import PodActions
from gherkube.scenario.actions.reconcile import ReconcileActions
from gherkube.scenario.actions.scripts import ScriptActions
from gherkube.scenario.actions.seed import SeedActions
from gherkube.scenario.expect.access import AccessChecks
from gherkube.scenario.expect.admission import AdmissionChecks
from gherkube.scenario.expect.counts import CountChecks
from gherkube.scenario.expect.crashes import CrashChecks
from gherkube.scenario.expect.events import EventChecks
from gherkube.scenario.expect.http import HttpChecks
from gherkube.scenario.expect.lifetimes import LifetimeChecks
from gherkube.scenario.expect.logs import LogChecks
from gherkube.scenario.expect.manifests import ManifestChecks
from gherkube.scenario.expect.requests import RequestChecks
from gherkube.scenario.expect.unchanged import UnchangedChecks
from gherkube.scenario.expect.values import ValueChecks


class Scenario(
    SeedActions,
    KubeconfigActions,
    ObjectActions,
    ReconcileActions,
    FieldActions,
    ScriptActions,
    FaultActions,
    PodActions,
    ValueChecks,
    CountChecks,
    UnchangedChecks,
    LifetimeChecks,
    EventChecks,
    RequestChecks,
    LogChecks,
    HttpChecks,
    CrashChecks,
    AccessChecks,
    AdmissionChecks,
    ManifestChecks,
):
    """A namespace on the run's cluster, and all that a step or test can do and check there.

    The `scenario` fixture gives one. Most `expect…` methods wait until their check holds, and
    raise CheckFailed at the time-out. One that "needs evidence" says that something did not
    happen, and raises Inconclusive unless a reconcile or a window followed the last action.

    Example:
        def test_a_note_survives(scenario):
            scenario.install("demo")
            scenario.apply_all(scenario.read("widget.yaml"))
            web = scenario.target("ConfigMap", "web")
            scenario.annotate(web, {"note": "mine"})
            scenario.reconcile(scenario.target("Widget", "web"))
            scenario.expect_preserved(web)
    """
