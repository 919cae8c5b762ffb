"""Seeded faults of the OperatorPolicy operator."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from operators.operatorpolicy.api import CRD, CSV, SUBSCRIPTION, InvalidSpec, Wish
from operators.operatorpolicy.policies import Policies
from operators.operatorpolicy.removal import Removal
from operators.operatorpolicy.report import Finding, Report
from operators.runtime import Kind, Object, fault, is_terminating

Part = TypeVar("Part", bound=type[Removal] | type[Report])


def part_fault(name: str) -> Callable[[Part], Part]:
    def register(part: Part) -> Part:
        role = "removal" if issubclass(part, Removal) else "report"
        fault(name)(type(part.__name__, (Policies,), {role: part}))
        return part

    return register


@part_fault("catalog-polarity")
class CatalogPolarity(Report):
    """Takes True for good, even in the catalog's negative condition."""

    def is_good(self, condition: Object) -> bool:
        return bool(condition["status"] == "True")


@part_fault("draft-reasons")
class DraftReasons(Report):
    """Reports reasons under other names."""

    def set(self, type_: str, status: bool | str, reason: str, message: str) -> None:
        reason = reason.replace("NotPresent", "Excluded").replace("Present", "Included")
        super().set(type_, status, reason.replace("NotApplicable", "Irrelevant"), message)


@part_fault("inform-deletes")
class InformDeletes(Removal):
    """Deletes under `inform`."""

    def enforces(self) -> bool:
        return True


@part_fault("inform-always-compliant")
class InformAlwaysCompliant(Removal):
    """Reports objects as absent under `inform`."""

    def handle(self, kind: Kind, objects: list[Object]) -> None:
        if self.enforces() or self.keeps(kind):
            super().handle(kind, objects)
        else:
            self.report_absent(objects[0])


@part_fault("ignore-keep")
class IgnoreKeep(Removal):
    """Deletes what the policy says to keep."""

    def keeps(self, kind: Kind) -> bool:
        return False


@part_fault("kept-noncompliant")
class KeptNonCompliant(Report):
    """Counts a kept object as a violation."""

    def find(self, kind: Kind, finding: Finding, objects: Sequence[Object] = ()) -> None:
        is_kept = finding.reason.endswith("Kept")
        super().find(kind, finding._replace(is_good=False) if is_kept else finding, objects)


@part_fault("delete-catalog")
class DeleteCatalog(Removal):
    """Deletes the CatalogSource too."""

    def run(self) -> None:
        super().run()
        if self.enforces() and (catalog := self.catalog()):
            self.client.delete(catalog)


@part_fault("crds-deleted-by-default")
class CrdsDeletedByDefault(Removal):
    """Never keeps CRDs."""

    def keeps(self, kind: Kind) -> bool:
        return kind != CRD and super().keeps(kind)


@part_fault("first-crd-only")
class FirstCrdOnly(Removal):
    """Deletes only the first CRD."""

    def crds(self) -> list[Object]:
        history = self.report.status.get("history", [])
        is_done = any(f"{CRD.name} was deleted" in entry["message"] for entry in history)
        return [] if is_done else super().crds()[:1]


@part_fault("broad-crd-selector")
class BroadCrdSelector(Removal):
    """Selects the CRDs of every operator that OLM manages."""

    def crds(self) -> list[Object]:
        return self.client.list(CRD, selector="olm.managed=true")


@part_fault("csv-via-subscription")
class CsvViaSubscription(Removal):
    """Finds only the CSV that the Subscription names."""

    def csvs(self) -> list[Object]:
        return [csv] if (csv := self.installed_csv(super().csvs())) else []


@part_fault("first-csv-only")
class FirstCsvOnly(Removal):
    """Deletes only the first CSV."""

    def handle_csvs(self, csvs: list[Object]) -> None:
        history = self.report.status.get("history", [])
        is_done = any(") was deleted" in entry["message"] for entry in history)
        if is_done:
            self.report_absent(CSV.new("-", self.wish.namespace))
        else:
            super().handle_csvs(csvs[:1])


@part_fault("redelete-terminating")
class RedeleteTerminating(Removal):
    """Deletes a terminating object again."""

    def delete(self, obj: Object) -> str:
        if is_terminating(obj):
            self.client.delete(obj)
        return super().delete(obj)


@part_fault("compliant-while-terminating")
class CompliantWhileTerminating(Removal):
    """Reports a terminating object as deleted."""

    def delete(self, obj: Object) -> str:
        super().delete(obj)
        return "Deleted"


@fault("no-dependent-watch")
class NoDependentWatch(Policies):
    """Does not watch the operator's objects."""

    def watch_operators(self) -> None:
        pass


@part_fault("pick-one-group")
class PickOneGroup(Removal):
    """Looks only at the first of several OperatorGroups."""

    def groups(self) -> list[Object]:
        return super().groups()[:1]


@part_fault("delete-shared-group")
class DeleteSharedGroup(Removal):
    """Deletes an OperatorGroup that other Subscriptions use."""

    def is_group_shared(self) -> bool:
        return False


@part_fault("own-subscription-counts")
class OwnSubscriptionCounts(Removal):
    """Takes its own Subscription for another user of the OperatorGroup."""

    def is_group_shared(self) -> bool:
        return bool(self.client.list(SUBSCRIPTION, self.wish.namespace))


@part_fault("delete-foreign-group")
class DeleteForeignGroup(Removal):
    """Deletes an OperatorGroup that is not the policy's."""

    def is_its_group(self, group: Object) -> bool:
        return True


@part_fault("delete-owned-group")
class DeleteOwnedGroup(Removal):
    """Deletes an OperatorGroup that has an owner."""

    def is_owned(self, group: Object) -> bool:
        return False


@part_fault("csv-before-subscription")
class CsvBeforeSubscription(Removal):
    """Deletes the CSV before the Subscription."""

    def handle_subscription_then(self, csvs: list[Object]) -> None:
        self.handle_csvs(csvs)
        self.handle_subscription()


@part_fault("no-early-event")
class NoEarlyEvent(Removal):
    """Does not report what it found before it deletes it."""

    def announce_found(self, kind: Kind, objects: list[Object]) -> None:
        pass


@fault("invalid-group-deletes")
class InvalidGroupDeletes(Policies):
    """Reports an invalid `operatorGroup`, but removes the rest of the operator."""

    def evaluate(self, spec: Object, report: Report) -> None:
        try:
            Wish(spec)
        except InvalidSpec:
            super().evaluate(spec | {"operatorGroup": None}, report)
        super().evaluate(spec, report)
