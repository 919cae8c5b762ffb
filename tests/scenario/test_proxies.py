import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from gherkube.errors import Location
from gherkube.scenario.proxies import Proxies
from gherkube.scenario.step import Steps


@pytest.mark.parametrize(("offset", "codes"), [(-60, []), (60, ["fault-after-checks"])])
def test_a_fault_that_no_check_came_after_is_a_warning(offset, codes):
    injector = SimpleNamespace(faults=[SimpleNamespace(fired_at=time.time() + offset)])
    proxies, step = Proxies(None, None, None), Steps(Location(Path(__file__)), 1).current
    proxies.by_system["demo"] = SimpleNamespace(injector=injector, await_idle=lambda since: None)
    proxies.finish(step)
    assert [code for code, _ in step.warnings] == codes
