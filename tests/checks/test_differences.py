from gherkube.checks.differences import differences, without_bookkeeping
from gherkube.checks.segments import ABSENT


def test_differences():
    before = {"a": 1, "b": [1, 2], "c": [1], "d": {"e": None}, "f": 1}
    after = {"a": True, "b": [1, 3], "c": [1, 2], "f": 1.0, "g": {}}
    assert differences(before, after) == [
        (("a",), 1, True),
        (("b", 1), 2, 3),
        (("c",), [1], [1, 2]),
        (("d", "e"), None, ABSENT),
        (("g",), ABSENT, {}),
    ]


def test_only_bookkeeping_is_dropped():
    kept = {"type": "Ready", "lastTransitionTime": "t", "lastUpdateTime": "t"}
    noise = {"observedGeneration": 1, "lastHeartbeatTime": "t", "lastProbeTime": "t"}
    obj = {
        "metadata": {"uid": "u", "resourceVersion": "1", "generation": 1, "managedFields": []},
        "spec": noise,
        "status": {"observedGeneration": 1, "conditions": [kept | noise]},
    }
    bare = {"metadata": {"uid": "u"}, "spec": noise, "status": {"conditions": [kept]}}
    assert without_bookkeeping(obj) == bare
    assert obj["metadata"]["generation"] == 1
