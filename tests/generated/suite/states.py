"""Checks of a state that does not change: one object's fields, conditions, and sets of objects."""

from checks import draw_checks
from kinds import draw_object, manifest
from paths import Filter, at
from player import BRIEFLY, Check

KINDS = ("ConfigMap", "Secret", "Deployment", "Deployment", "Gadget", "Gadget")
SELECTORS = {
    "tier=web": lambda tier: tier == "web",
    "tier!=web": lambda tier: tier != "web",
    "tier in (db,cache)": lambda tier: tier in ("db", "cache"),
    "tier": lambda tier: tier is not None,
    "!tier": lambda tier: tier is None,
    "tier=none": lambda tier: False,
}


def fields(random, player, operator, name):
    kind = random.choice(KINDS)
    player.act("resources are created:", draw_object(random, kind, name))
    obj = operator.wait(kind, name, is_at_rest)
    for _ in range(15 if kind in ("ConfigMap", "Secret") else 40):
        checks = draw_checks(random, obj)
        if random.random() < 0.1:
            checks = [Check(**vars(check) | {"prefix": BRIEFLY}) for check in checks]
        player.judge(*checks)
    assert operator.get(kind, name) == obj, "the object changed under the checks"


def is_at_rest(obj):
    if obj["kind"] != "Deployment":
        return True
    status, spec = obj["status"], obj["spec"]
    reason = at(status, ("conditions", Filter("type", "Progressing"), "reason"))
    return (
        status.get("observedGeneration") == obj["metadata"]["generation"]
        and at(status, ("conditions", Filter("type", "Available"), "status")) == "True"
        and reason == ("DeploymentPaused" if spec.get("paused") else "NewReplicaSetAvailable")
        and status.get("availableReplicas", 0) == spec["replicas"]
    )


def conditions(random, player, operator, name):
    """The status is that of generation 1 or 2, and the object is at 2."""
    subject, observed = f'Gadget "{name}"', random.choice([1, 2, 2])
    held = {
        each: random.choice(["True", "False"]) for each in random.sample(["Ready", "Synced"], 1)
    }
    own = {"observedGeneration": observed} if random.random() < 0.5 else {}
    status = {
        "observedGeneration": observed,
        "conditions": [{"type": each, "status": value, **own} for each, value in held.items()],
    }
    player.act("resources are created:", manifest("Gadget", name, spec={"size": 1}))
    player.act(f'{subject} field ".spec.size" is set to 2')
    player.story.append(f"the operator writes the status {status}")
    operator.update("Gadget", name, lambda obj: obj.update(status=status), "/status")
    is_current = observed == 2
    why = "the values" if is_current else "a stale condition"
    for each in ("Ready", "Synced"):
        value = random.choice(["True", "False"])
        has, lacks = is_current and held.get(each) == value, is_current and held.get(each) != value
        pattern = {"status": {"conditions": [{"type": each, "status": value}]}}
        player.judge(
            Check(f'{subject} has condition "{each}" = "{value}"', has, why),
            Check(f'{subject} has no condition "{each}"', is_current and each not in held, why),
        )
        player.judge(
            Check(f"{subject} matches:", has, why, pattern),
            Check(f"{subject} does not match:", lacks, why, pattern),
        )


def sets(random, player, operator, name):
    """Some labelled objects, of which some are deleted, or terminating under a finalizer."""
    kind, tiers, fates = random.choice(["ConfigMap", "Secret", "Gadget"]), {}, {}
    for member in (f"{name}-{number}" for number in range(random.randint(1, 4))):
        tiers[member] = tier = random.choice(["web", "web", "db", None])
        fates[member] = fate = random.choice(["live", "live", "terminating", "gone"])
        labels = {"set": name} | ({"tier": tier} if tier else {})
        player.act("resources are created:", manifest(kind, member, metadata={"labels": labels}))
        if fate == "terminating":
            player.act(f'{kind} "{member}" is held by a finalizer')
        if fate != "live":
            player.act(f'{kind} "{member}" is deleted')
    for member, fate in [*fates.items(), (f"{name}-never", "gone")]:
        subject, why = f'{kind} "{member}"', f"an object that is {fate}"
        player.judge(
            Check(f"{subject} exists", fate != "gone", why),
            Check(f"{subject} does not exist", fate == "gone", why),
        )
        player.judge(Check(f"{subject} is terminating", fate == "terminating", why))
    for selector in random.sample(list(SELECTORS), 3):
        chosen = [m for m in fates if fates[m] != "gone" and SELECTORS[selector](tiers[m])]
        live = [tiers[member] for member in chosen if fates[member] == "live"]
        selection = f'{kind} labelled "set={name},{selector}"'
        _selection(random, player, selection, live, terminating=len(chosen) - len(live))
    nowhere = f'in namespace "{operator.namespace}-x"'
    for text in (f'{kind} "{name}" {nowhere} does not exist', f"there are 0 {kind} {nowhere}"):
        player.judge(Check(text, False, "a namespace that never existed"))
    player.judge(Check(f'{kind} "{name}" in namespace "default" does not exist', True, "absence"))
    player.judge(Check(f'{kind}x "{name}" does not exist', False, "a misspelt kind"))


def _selection(random, player, selection, live, terminating):
    """`live` has the tier of each selected object that is not terminating."""
    why = "a selection with a terminating object" if terminating else "a selection"
    player.judge(
        Check(f"some {selection} exists", bool(live), why),
        Check(f"every {selection} does not exist", not live and not terminating, why),
    )
    # "Do not count" and "is not gone" pull in opposite directions for a count of 0.
    right = None if terminating and not live else True
    wrong = random.choice([n for n in range(4) if n != len(live)])
    player.judge(
        Check(f"there are {len(live)} {selection}", right, why),
        Check(f"there are {wrong} {selection}", False, why),
    )
    quantifiers = {
        "every": lambda holds: bool(holds) and all(holds),
        "some": any,
        "the only": lambda holds: holds == [True],
    }
    word = random.choice(list(quantifiers))
    is_web = quantifiers[word]([tier == "web" for tier in live])
    is_going = quantifiers[word]([True] * terminating + [False] * len(live))
    player.judge(Check(f'{word} {selection} has label "tier" = "web"', is_web, why))
    player.judge(Check(f"{word} {selection} is terminating", is_going, why))
