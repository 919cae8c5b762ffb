"""Finding and fetching programs, against a channel on loopback."""

import hashlib
import http.server
import io
import platform
import re
import subprocess
import sys
import tarfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from gherkube.clusters import download, programs
from gherkube.clusters.download import Package
from gherkube.clusters.programs import is_cached, program
from gherkube.config.model import ClusterSettings
from gherkube.errors import InputError, SetupError

CONTENT = b"#!/bin/sh\necho fetched\n"


def small_package(mode="w:bz2"):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=mode) as archive:
        for name in ("bin/helm", "bin/needless"):
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode = len(CONTENT), 0o755
            archive.addfile(entry, io.BytesIO(CONTENT))
    return packed.getvalue()


class Channel(http.server.ThreadingHTTPServer):
    """Serves one package, with each of `faults` in turn and then as it should be."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.package, self.faults, self.requests = small_package(), [], []
        self.open = threading.Event()
        self.open.set()
        self.settings = ClusterSettings(channel=f"http://127.0.0.1:{self.server_port}/mirror")

    def handle_error(self, *_):
        pass  # a client that gives up breaks the pipe


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        channel = self.server
        channel.requests.append(self.path)
        channel.open.wait()
        fault = channel.faults.pop(0) if channel.faults else None
        whole = channel.package
        self.send_response(404 if fault == "absent" else 200)
        if fault not in ("short", "long"):
            self.send_header("Content-Length", str(len(whole)))
        self.end_headers()
        bodies = {"cut": whole[:50], "short": whole[:50], "long": whole * 2, "corrupt": whole[::-1]}
        if fault == "slow":
            for start in range(0, len(whole), 20):
                time.sleep(download.STALL_SECONDS / 5)
                self.wfile.write(whole[start : start + 20])
        else:
            self.wfile.write(bodies.get(fault, whole))

    def log_message(self, *_):
        pass


@pytest.fixture
def channel(tmp_path, monkeypatch):
    with Channel() as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        digest = hashlib.sha256(server.package).hexdigest()
        pins = {"helm": [Package("helm-1-0.tar.bz2", digest, len(server.package))]}
        monkeypatch.setattr(programs, "_pins", lambda: {"linux-64": pins})
        monkeypatch.setattr(programs, "_subdir", lambda: "linux-64")
        monkeypatch.setenv("GHERKUBE_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield server
        server.open.set()
        server.shutdown()


def test_two_runs_with_an_empty_cache_fetch_once(channel, monkeypatch):
    assert not is_cached("helm", channel.settings)
    channel.open.clear()  # until the second run says that it waits for the first
    monkeypatch.setattr(download.progress, "say", lambda _: channel.open.set())
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(program, ["helm"] * 2, [channel.settings] * 2)
    assert first == second and is_cached("helm", channel.settings)
    assert channel.requests == ["/mirror/linux-64/helm-1-0.tar.bz2"]
    assert subprocess.check_output([first]) == b"fetched\n"
    assert list(first.parent.iterdir()) == [first]


@pytest.mark.parametrize("fault", ["cut", "short", "long", "corrupt"])
def test_a_bad_download_is_refused_and_fetched_again(channel, fault):
    channel.faults = [fault]
    assert program("helm", channel.settings).read_bytes() == CONTENT
    assert len(channel.requests) == 2


@pytest.mark.parametrize(("fault", "says"), [("corrupt", "SHA-256"), ("absent", "404")])
def test_a_download_that_stays_bad_leaves_nothing_in_the_cache(channel, fault, says):
    channel.faults = [fault] * download.ATTEMPTS
    settings = ClusterSettings(channel=channel.settings.channel.replace("//", "//me:password@"))
    with pytest.raises(SetupError, match=f"{says}.*\n.*cluster.channel") as raised:
        program("helm", settings)
    assert "password" not in str(raised.value)
    assert {path.suffix for path in programs.cache_directory().glob("*/*/*")} <= {".lock"}
    assert program("helm", channel.settings).read_bytes() == CONTENT


def test_a_silent_channel_is_given_up(channel, monkeypatch):
    channel.open.clear()
    monkeypatch.setattr(download, "STALL_SECONDS", 0.05)
    with pytest.raises(SetupError, match="nothing arrived"):
        program("helm", channel.settings)


def test_a_slow_channel_is_not_given_up(channel, monkeypatch):
    channel.faults = ["slow"]
    monkeypatch.setattr(download, "STALL_SECONDS", 0.4)
    assert program("helm", channel.settings).read_bytes() == CONTENT
    assert len(channel.requests) == 1


def test_a_cached_program_is_found_without_rattler():
    program("etcd", ClusterSettings())
    code = (
        "import sys\n"
        "from gherkube.clusters.programs import program\n"
        "from gherkube.config.model import ClusterSettings\n"
        "program('etcd', ClusterSettings())\n"
        "print([name for name in ('rattler', 'filelock', 'rich') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", code]) == b"[]\n"


def test_the_users_directory_must_hold_the_control_plane_but_not_the_tools(channel, tmp_path):
    settings = ClusterSettings(binaries=tmp_path, channel=channel.settings.channel)
    (tmp_path / "etcd").touch(mode=0o755)
    (tmp_path / "kubectl").touch(mode=0o644)
    assert program("etcd", settings) == tmp_path / "etcd"
    assert program("helm", settings).read_bytes() == CONTENT
    with pytest.raises(SetupError, match=r"kube-apiserver does not exist.*cluster\.binaries"):
        program("kube-apiserver", settings)
    with pytest.raises(SetupError, match="kubectl is not an executable"):
        program("kubectl", settings)


def test_an_unknown_minor_lists_the_known_ones():
    with pytest.raises(InputError, match=r"1\.99 .* 1\.29, 1\.30, .*1\.34"):
        program("kube-apiserver", ClusterSettings(kubernetes="1.99"))


def test_another_platform_uses_path_or_gets_the_fix(monkeypatch, tmp_path):
    monkeypatch.setattr(programs, "_subdir", lambda: "osx-arm64")
    monkeypatch.setenv("PATH", str(tmp_path))
    (tmp_path / "kind").touch(mode=0o755)
    assert program("kind", ClusterSettings()) == tmp_path / "kind"
    with pytest.raises(SetupError, match=r"etcd for osx-arm64.*cluster\.binaries.*kind"):
        program("etcd", ClusterSettings())


@pytest.mark.parametrize(
    ("system", "machine", "in_url"),
    [
        ("Darwin", "arm64", "darwin.arm64"),
        ("Darwin", "x86_64", "darwin.amd64"),
        ("Linux", "aarch64", "linux.arm64"),
    ],
)
def test_the_tools_are_pinned_for_macos_and_arm(monkeypatch, system, machine, in_url):
    monkeypatch.setattr(platform, "system", lambda: system)
    monkeypatch.setattr(platform, "machine", lambda: machine)
    for name in ("kind", "helm", "kustomize", "kubectl"):
        [package] = programs._packages(name, ClusterSettings())
        assert re.fullmatch("[0-9a-f]{64}", package.sha256)
        assert name in package.url and re.search(in_url, package.url)
        assert f"v{package.stem.partition('-')[2]}" in package.url


@pytest.mark.parametrize("file", ["helm-1", "helm-1.tar.gz"])
def test_a_makers_release_is_verified_and_unpacked(channel, monkeypatch, file):
    channel.package = small_package("w:gz") if file.endswith(".gz") else CONTENT
    url, digest = f"{channel.settings.channel}/x", hashlib.sha256(channel.package).hexdigest()
    pins = {"helm": [Package(file, digest, url=url)]}
    monkeypatch.setattr(programs, "_pins", lambda: {"linux-64": pins})
    channel.faults = ["corrupt"]
    assert subprocess.check_output([program("helm", channel.settings)]) == b"fetched\n"
    assert channel.requests == ["/mirror/x"] * 2
