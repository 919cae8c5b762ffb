"""`mustnothave`: reports an operator's parts, and under `enforce` deletes them."""

from __future__ import annotations

from operators.operatorpolicy.api import CATALOG, CRD, CSV, DEPLOYMENT, GROUP, PLAN, SUBSCRIPTION
from operators.operatorpolicy.report import Finding, Report, related
from operators.operatorpolicy.survey import Survey
from operators.runtime import Key, Kind, Object, dig, is_terminating

TOO_MANY_GROUPS = Finding(
    False, "TooManyOperatorGroups", "there is more than one OperatorGroup in the namespace"
)
_PREDICATES = {  # for one object, and for several
    "Present": ("is present", "are present"),
    "Deleting": ("has a deletion timestamp", "have a deletion timestamp"),
    "Deleted": ("was deleted", "were deleted"),
}
_REASONS = {
    "Present": "Resource found but should not exist",
    "Deleting": "The object is being deleted but has not been removed yet",
    "Deleted": "K8s deletion success",
}


class Removal(Survey):
    """One reconcile of a `mustnothave` policy."""

    def run(self) -> None:
        csvs = self.csvs()
        # These go with their owners, so they are looked at first.
        plan, deployments = self.plan(), self.deployments(self.installed_csv(csvs))
        self.handle_group()
        self.handle_subscription_then(csvs)
        if crds := self.crds():
            self.handle(CRD, crds)
        else:
            self.report_no_crds()
        if plan:
            ignore(self.report, PLAN, [plan])
        else:
            self.report_no_plan()
        ignore(self.report, DEPLOYMENT, deployments)
        ignore(self.report, CATALOG, [catalog] if (catalog := self.catalog()) else [])

    def handle_group(self) -> None:
        groups = self.groups()
        if len(groups) > 1:
            entries = [related(group, False, TOO_MANY_GROUPS.message) for group in groups]
            self.report.find(GROUP, TOO_MANY_GROUPS, entries)
        elif groups and (self.keeps(GROUP) or self.is_group_shared()):
            self.report_kept(GROUP, groups)
        elif not groups or not self.is_its_group(groups[0]):
            self.report_absent(self.wish.group())
        elif self.is_owned(groups[0]):
            self.report_kept(GROUP, groups)
        else:
            self.handle(GROUP, groups)

    def handle_subscription_then(self, csvs: list[Object]) -> None:
        """In this order, or OLM would put the CSV back."""
        self.handle_subscription()
        self.handle_csvs(csvs)

    def handle_subscription(self) -> None:
        if self.subscription:
            self.handle(SUBSCRIPTION, [self.subscription])
        else:
            self.report_absent(self.wish.subscription())

    def handle_csvs(self, csvs: list[Object]) -> None:
        if csvs:
            self.handle(CSV, csvs)
        else:
            self.report_absent(CSV.new("-", self.wish.namespace))

    def handle(self, kind: Kind, objects: list[Object]) -> None:
        if self.keeps(kind):
            self.report_kept(kind, objects)
        elif self.enforces():
            self.remove(kind, objects)
        else:
            self.report_states(kind, objects, ["Present"] * len(objects))

    def remove(self, kind: Kind, objects: list[Object]) -> None:
        if not any(map(is_terminating, objects)):
            self.announce_found(kind, objects)
        self.report_states(kind, objects, [self.delete(obj) for obj in objects])

    def announce_found(self, kind: Kind, objects: list[Object]) -> None:
        """By the end of the pass they are gone, and nobody would learn that they were there."""
        self.report_states(kind, objects, ["Present"] * len(objects))
        self.report.announce()

    def delete(self, obj: Object) -> str:
        if is_terminating(obj):
            return "Deleting"
        self.client.delete(obj)
        return "Deleted"

    def groups(self) -> list[Object]:
        return self.client.list(GROUP, self.wish.namespace)

    def is_group_shared(self) -> bool:
        subscriptions = self.client.list(SUBSCRIPTION, self.wish.namespace)
        return any(Key.of(other).name != self.wish.name for other in subscriptions)

    def is_its_group(self, group: Object) -> bool:
        return self.wish.is_its_group(group)

    def is_owned(self, group: Object) -> bool:
        return bool(dig(group, "metadata", "ownerReferences"))

    def keeps(self, kind: Kind) -> bool:
        return self.wish.keeps(kind)

    def enforces(self) -> bool:
        return self.wish.enforces

    def report_absent(self, wanted: Object) -> None:
        kind = Kind.of(wanted)
        finding = Finding(True, f"{kind.name}NotPresent", f"the {kind.name} is not present")
        self.report.find(kind, finding, [related(wanted, True, "Resource not found as expected")])

    def report_kept(self, kind: Kind, objects: list[Object]) -> None:
        finding = Finding(True, f"{kind.name}Kept", f"the policy specifies to keep the {kind.name}")
        reason = (
            f"The {kind.name} is attached to a mustnothave policy, but does not need to be removed"
        )
        self.report.find(kind, finding, [related(obj, None, reason) for obj in objects])

    def report_states(self, kind: Kind, objects: list[Object], states: list[str]) -> None:
        state = "Deleting" if "Deleting" in states else states[0]
        subject, are_several = kind.name, kind == CSV and len(objects) > 1
        if kind == CSV:
            subject += f"{'s' * are_several} ({', '.join(Key.of(obj).name for obj in objects)})"
        message = f"the {subject} {_PREDICATES[state][are_several]}"
        entries = [
            related(obj, each == "Deleted", _REASONS[each])
            for obj, each in zip(objects, states, strict=True)
        ]
        self.report.find(kind, Finding(state == "Deleted", kind.name + state, message), entries)


def ignore(report: Report, kind: Kind, objects: list[Object]) -> None:
    message = f"MustNotHave policies ignore kind {kind.name}"
    reason = "Resource found but will not be handled in mustnothave mode"
    finding = Finding(True, f"{kind.name}NotApplicable", message)
    report.find(kind, finding, [related(obj, True, reason) for obj in objects])
