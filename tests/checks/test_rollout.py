import pytest

from gherkube.checks.rollout import rolled_out
from gherkube.errors import InputError

COUNTS = ["replicas", "updatedReplicas", "availableReplicas", "readyReplicas", "numberAvailable"]
COUNTS += ["desiredNumberScheduled", "updatedNumberScheduled", "observedGeneration"]
TIMED_OUT = [{"type": "Progressing", "reason": "ProgressDeadlineExceeded"}]


def workload(kind, strategy=None, **status):
    return {
        "kind": kind,
        "metadata": {"generation": 2},
        "spec": {"replicas": 2, "updateStrategy": strategy or {"type": "RollingUpdate"}},
        "status": dict.fromkeys(COUNTS, 2) | status,
    }


@pytest.mark.parametrize("kind", ["Deployment", "StatefulSet", "DaemonSet"])
def test_done_only_once_observed(kind):
    assert rolled_out(workload(kind)) == []
    assert rolled_out(workload(kind, observedGeneration=1))
    assert rolled_out(workload(kind) | {"status": {}})


@pytest.mark.parametrize(
    ("obj", "says"),
    [
        (workload("Deployment", updatedReplicas=1), "1 of 2 pods are updated"),
        (workload("Deployment", replicas=3), "replaced"),
        (workload("Deployment", replicas=3, updatedReplicas=3, availableReplicas=3), "removed"),
        (workload("StatefulSet", replicas=3, readyReplicas=3), "removed"),
        (workload("Deployment", availableReplicas=1), "available"),
        (workload("Deployment", conditions=TIMED_OUT), "deadline"),
        (workload("DaemonSet", updatedNumberScheduled=1), "updated"),
        (workload("DaemonSet", numberAvailable=0), "available"),
        (workload("StatefulSet", readyReplicas=1), "ready"),
        (workload("StatefulSet", updateRevision="b", currentRevision="a"), "revision"),
        (workload("StatefulSet", {"rollingUpdate": {"partition": 1}}, updatedReplicas=0), "0 of 1"),
    ],
)
def test_waits(obj, says):
    assert says in rolled_out(obj)[0].render()


@pytest.mark.parametrize("obj", [workload("Pod"), workload("DaemonSet", {"type": "OnDelete"})])
def test_what_has_no_rollout(obj):
    with pytest.raises(InputError):
        rolled_out(obj)
