"""The law that an operator's delay, within the settling time or a window, earns no pass."""

import time
from concurrent.futures import ThreadPoolExecutor

from kinds import manifest
from player import AT_ONCE, BRIEFLY, Check

LONGEST_DELAY = 0.05
TIME_OUT = 0.6
"""Of a check without a window. It is below the default settling time, and so takes its place."""
WINDOW = 20
"""The operator's answer ends it."""


def _creates(operator, name):
    operator.create(manifest("ConfigMap", f"{name}-new", metadata={"labels": {"of": name}}))


def _degrades(operator, name):
    def change(obj):
        obj["status"] = {"phase": "Failed", "observedGeneration": obj["metadata"]["generation"]}

    operator.update("Gadget", name, change, "/status")


def _rewrites(operator, name):
    operator.update("ConfigMap", name, lambda obj: obj.update(data={"mode": "slow", "port": "1"}))


def _reverts(operator, name):
    operator.update("Gadget", name, lambda obj: obj["spec"].update(size=1))


ANSWERS = {
    'ConfigMap "{}-new" does not exist': _creates,
    'there are 0 ConfigMaps labelled "of={}"': _creates,
    'Gadget "{}" field ".status.phase" is "Ready"': _degrades,
    'ConfigMap "{}" key "mode" is "fast"': _rewrites,
    'ConfigMap "{}" field ".data.port" is absent': _rewrites,
    'the changes to Gadget "{}" are preserved': _reverts,
}


def delay(random, player, operator, name):
    """Play one story twice: the operator answers before the check, and then during it."""
    text = random.choice(list(ANSWERS))
    answer, has_window = ANSWERS[text], ANSWERS[text] is _reverts or random.random() < 0.3

    _prepare(player, operator, f"{name}-prompt")
    answer(operator, f"{name}-prompt")
    prefix = BRIEFLY if has_window else AT_ONCE
    player.judge(Check(text.format(f"{name}-prompt"), False, "the values", prefix=prefix))

    def answer_late(seconds):
        time.sleep(seconds)
        answer(operator, name)
        return time.monotonic()

    limit = WINDOW if has_window else TIME_OUT
    prefix = f"{'for' if has_window else 'within'} {limit} seconds, "
    check = Check(text.format(name), False, "the operator answers a moment later", prefix=prefix)
    acted = _prepare(player, operator, name)
    with ThreadPoolExecutor(1) as pool:
        answered = pool.submit(answer_late, random.uniform(LONGEST_DELAY / 2, LONGEST_DELAY))
        error = player.attempt(check)
    # On a busy machine the answer may really come too late, and then a pass is right.
    if answered.result() - acted < limit / 2:
        player.record(check, error)


def _prepare(player, operator, name):
    """Make each check hold, then act. Returns a time just before the action."""
    player.act("resources are created:", manifest("ConfigMap", name, data={"mode": "fast"}))
    player.act("resources are created:", manifest("Gadget", name, spec={"size": 1}))
    status = {"phase": "Ready", "observedGeneration": 1}
    operator.update("Gadget", name, lambda obj: obj.update(status=status), "/status")
    before = time.monotonic()
    player.act(f'Gadget "{name}" field ".spec.size" is set to 2')
    return before
