"""Ctrl-C before a run has begun, and during `up`."""

import signal

import pytest

from gherkube.clusters import lifecycle

AT_IMPORT = """
    import signal, sys

    def interrupt(event, arguments):
        if event == "import" and arguments[0] == {module!r}:
            {how}

    class Finalized:
        def __del__(self):
            signal.raise_signal(signal.SIGINT)

    sys.addaudithook(interrupt)
"""


@pytest.mark.parametrize(
    ("module", "how"),
    [
        ("gherkube.errors", "signal.raise_signal(signal.SIGINT)"),
        ("gherkube.cli.parser", "signal.raise_signal(signal.SIGTERM)"),
        ("pytest", "Finalized()"),
        ("gherkube.plugin.activation", "signal.raise_signal(signal.SIGINT)"),
    ],
)
def test_a_signal_while_the_command_loads(suite, module, how):
    hook = suite.write("site/sitecustomize.py", AT_IMPORT.format(module=module, how=how))
    suite.write("features/f.feature", '@skip\nFeature: f\nScenario: s\nThen Node "n" exists')
    ran = suite.command("run", env={"PYTHONPATH": str(hook.parent)})
    assert ran.status == 130 and "Traceback" not in ran.output, ran.output


@pytest.mark.cluster
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_up_leaves_nothing(suite, number):
    for name in ("etcd", "kube-apiserver", "kube-controller-manager"):  # it never gets ready
        suite.write(f"bin/{name}", "#!/bin/sh\nexec sleep 900").chmod(0o755)
    suite.write("gherkube.yaml", "cluster: {binaries: bin}")
    with suite.spawn("up") as up:
        assert "starting a local cluster" in up.stdout.readline()
        up.send_signal(number)
        assert (up.communicate()[0], up.returncode) == ("", 130)
    assert not lifecycle.kept_directory(suite.directory).exists()
