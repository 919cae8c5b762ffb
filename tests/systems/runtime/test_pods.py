"""Reading the previous and the current log of a pod's containers."""

from types import SimpleNamespace
from unittest.mock import Mock

from gherkube.kube.client import ApiError
from gherkube.systems.runtime.pods import container_logs, logs_for_message

POD = {"status": {"containerStatuses": [{"name": "a"}, {"name": "b"}]}}


def cluster_with(**logs):
    """Each container's logs are given as (previous, current)."""
    return SimpleNamespace(pod_log=lambda _, name, previous=False: logs[name][not previous])


def test_logs_come_oldest_first_without_empty_or_repeated_ones():
    cluster = cluster_with(a=("old", "new"), b=("ended", "ended"))
    assert container_logs(cluster, POD) == ["old", "new", "ended"]
    assert container_logs(cluster_with(b=("", "only")), POD, "b") == ["only"]


def test_a_message_says_why_there_is_no_log():
    cluster = Mock(**{"pod_log.side_effect": ApiError(403, "forbidden")})
    assert logs_for_message(cluster, POD) == ["(the log cannot be read: forbidden (HTTP 403))"]
