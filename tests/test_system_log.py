"""What a kubelet may do to a log, which the local cluster never does."""

import socket
import threading

import pytest
import urllib3

from gherkube.kube import download
from gherkube.scenario.system_log import SystemLog

RUN = ("uid", "manager", 0)


class Kubelet:
    """Stands for the pods of a system: one, with one container."""

    def __init__(self, text):
        self.texts = {RUN: text}
        self.live = [{"metadata": {"uid": "uid"}}]
        self.ending = None

    def logs(self):
        return self.texts.items()

    def follow_logs(self):
        return [(run, lambda: self.ending) for run in self.texts]

    def remove_pod(self):
        self.texts, self.live = {}, []


@pytest.fixture
def kubelet():
    return Kubelet("before\n")


@pytest.fixture
def log(kubelet):
    return SystemLog("demo", kubelet, from_now=True)


@pytest.mark.parametrize("rotated", ["", "new\n", "new, and longer than the old\n"])
def test_a_rotation_is_a_gap_that_only_a_mark_after_the_pod_clears(kubelet, log, rotated):
    kubelet.texts[RUN] = rotated
    log.mark()
    assert log.read() == ""
    assert log.has_gap(since_mark=True)
    kubelet.remove_pod()
    log.mark()
    assert (log.has_gap(), log.has_gap(since_mark=True)) == (True, False)


def test_a_stale_status_leaves_no_gap(kubelet, log):
    kubelet.texts[RUN] = "of the next run\n"
    log.read()
    kubelet.texts = {RUN: "before\ncrash\n", ("uid", "manager", 1): "of the next run\n"}
    assert log.read() == "crash\nof the next run\n"
    assert not log.has_gap()


def test_a_read_within_a_character_is_no_gap(kubelet, log):
    kubelet.texts[RUN] = "before\ncaf\N{REPLACEMENT CHARACTER}"
    log.read()
    kubelet.texts[RUN] = "before\ncafé\n"
    assert log.read() == "café\n"
    assert not log.has_gap()


def test_a_pod_that_was_read_while_it_ended_may_have_logged_more(kubelet, log):
    kubelet.live = []
    log.read()
    assert not log.has_gap()
    kubelet.remove_pod()
    log.read()
    assert log.has_gap()


@pytest.mark.parametrize(("ending", "text"), [("before\nlast\n", "last\n"), (None, "")])
def test_a_stop_leaves_a_gap_unless_the_log_was_read_to_its_end(kubelet, log, ending, text):
    log.follow_to_end()
    kubelet.remove_pod()
    kubelet.ending = ending
    assert log.read() == text
    assert log.has_gap() == (ending is None)


@pytest.mark.parametrize(("end", "text"), [("whole", "line\n"), ("broken", None), ("never", None)])
def test_only_a_stream_that_the_server_ends_is_whole(monkeypatch, end, text):
    if end == "never":
        monkeypatch.setattr(download, "END_SECONDS", 0.1)
    judged = threading.Event()

    def serve():
        with server.accept()[0] as connection:
            connection.recv(65536)
            connection.sendall(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")
            connection.sendall(b"5\r\nline\n\r\n" + (b"0\r\n\r\n" if end == "whole" else b""))
            if end == "never":
                judged.wait()

    with socket.create_server(("127.0.0.1", 0)) as server, urllib3.PoolManager() as pool:
        threading.Thread(target=serve, daemon=True).start()
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        whole = download.Download(pool.request("GET", url, preload_content=False)).whole()
        judged.set()
    assert whole == text
