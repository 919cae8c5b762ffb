"""A disk that is or was full leaves no verdict from a log."""

import threading
import time

import pytest

from gherkube.config.model import ClusterSettings
from gherkube.errors import DiskFull
from gherkube.kube.audit import AuditReader
from gherkube.providers.local import LocalCluster, disk
from gherkube.providers.local.layout import Layout
from gherkube.providers.local.threads import in_background

POD = {"namespace": "n", "name": "p", "uid": "u", "creationTimestamp": "2020-01-01T00:00:00Z"}


def test_a_disk_that_was_full_is_remembered(tmp_path, monkeypatch):
    cluster, ending = LocalCluster(ClusterSettings(), tmp_path), threading.Event()
    assert cluster.pod_log({"metadata": POD}, "c") == ""
    answers = iter([True, False])

    def is_full(_):
        if not (answer := next(answers, False)):
            ending.set()
        return answer

    monkeypatch.setattr(disk, "_is_full", is_full)
    in_background(lambda: disk.watch(Layout(tmp_path), ending)).join()
    with pytest.raises(DiskFull, match="has been full"):
        cluster.pod_log({"metadata": POD}, "c")
    cluster.require_whole_logs(since=time.time() + 0.01)
    assert LocalCluster(ClusterSettings(), tmp_path).pod_log({"metadata": POD}, "c") == ""


def test_an_audit_line_that_was_cut_short_is_noticed(tmp_path):
    start = '{"kind":"Event","apiVersion":"audit.k8s.io/v1",'
    (tmp_path / "audit.log").write_text(f'{start}"ver{start}"verb":"get"}}\n')
    reader = AuditReader(tmp_path / "audit.log", from_start=True)
    assert (reader.requests(), reader.has_broken_line) == ([], True)
