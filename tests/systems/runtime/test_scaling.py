"""Stopping and starting a system."""


def test_stateful_sets_and_daemon_sets_stop_and_start(sample):
    store = sample.workload(kind="StatefulSet", name="store")
    store["spec"] |= {"replicas": 2, "updateStrategy": {"type": "OnDelete"}}
    system = sample.install(store, sample.workload(kind="DaemonSet", name="agent"))
    before = sample.pods()
    assert len(before) == 3
    system.stop()
    assert not sample.pods()
    system.restore()
    assert len(sample.pods().keys() - before.keys()) == 3


def test_a_system_that_is_kept_stopped_starts_only_once_that_is_allowed(sample):
    system = sample.install(sample.workload())
    system.keep_stopped()
    system.start()
    system.wait_until_ready()
    assert sample.get("apps/deployments/manager")["spec"]["replicas"] == 0
    system.allow_start()
    system.restore()
    assert len(sample.pods()) == 1
