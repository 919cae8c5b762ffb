import logging
import queue

import pytest

from operators.runtime import ApiError, Client, Informer, Key, Kind, NotSynced, UnknownKind
from operators.runtime.connection import from_kubeconfig

CONFIG_MAP = Kind("v1", "ConfigMap")


@pytest.fixture
def client(cluster):
    # Informers run until the process ends, and would complain once the cluster has stopped.
    logging.getLogger("operators.runtime.informer").disabled = True
    return Client(from_kubeconfig(cluster.kubeconfig), "runtime-test")


def test_writes_reach_the_server_and_dry_runs_do_not(client):
    declared = CONFIG_MAP.new("runtime-writes", "default", data={"text": "🌱"})
    client.apply(declared, manager="one", dry_run=True)
    assert client.find(CONFIG_MAP, *Key.of(declared)) is None
    assert client.apply(declared, manager="one")["data"] == {"text": "🌱"}
    with pytest.raises(ApiError, match='conflict with "one"'):
        client.apply(declared | {"data": {"text": "other"}}, manager="two", force=False)
    assert [client.delete(declared), client.delete(declared)] == [True, False]
    with pytest.raises(UnknownKind):
        client.list(Kind("runtime.example.com/v1", "Nothing"))


def test_a_cache_that_is_forbidden_says_so(client):
    with pytest.raises(NotSynced, match='forbidden: User "nobody"'):
        Informer(client.as_user("nobody"), CONFIG_MAP).wait(1)


def test_an_informer_that_lost_history_reports_what_it_missed(client):
    label = "runtime-test"
    old, new = (CONFIG_MAP.new(f"runtime-{age}", "default") for age in ("old", "new"))
    for obj in (old, new):
        obj["metadata"]["labels"] = {label: "yes"}
    client.create(old)
    changes, gate, watch = queue.Queue(), queue.Queue(), client.watch

    def expire_once(*args, **options):
        gate.get()
        client.watch = watch
        raise ApiError(410, {})

    client.watch = expire_once
    informer = Informer(client, CONFIG_MAP, selector=label)
    informer.wait(30)
    informer.subscribe(lambda change: changes.put((change.type, Key.of(change.obj).name)))
    client.delete(old)
    client.create(new)
    gate.put(None)
    assert [changes.get(timeout=30) for _ in range(3)] == [
        ("ADDED", "runtime-old"),
        ("DELETED", "runtime-old"),
        ("ADDED", "runtime-new"),
    ]
    client.delete(new)
    assert changes.get(timeout=30) == ("DELETED", "runtime-new")
