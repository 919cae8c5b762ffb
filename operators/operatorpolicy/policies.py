"""The OperatorPolicy controller."""

from __future__ import annotations

from collections.abc import Iterable
from typing import ClassVar

from operators.operatorpolicy.api import (
    CATALOG,
    CRD,
    CSV,
    DEPLOYMENT,
    GROUP,
    PLAN,
    POLICY,
    SUBSCRIPTION,
    InvalidSpec,
    Wish,
    operator_label,
)
from operators.operatorpolicy.installation import Installation
from operators.operatorpolicy.removal import Removal, ignore
from operators.operatorpolicy.report import Finding, Report
from operators.operatorpolicy.survey import NO_CRDS
from operators.runtime import Change, Controller, Key, Kind, NotSynced, Object, dig, labels

_NO_CSV = Finding(
    False, "RelevantCSVNotFound", "a relevant installed ClusterServiceVersion could not be found"
)


class Policies(Controller):
    """Reconciles OperatorPolicies."""

    kind = POLICY
    expected_errors = (NotSynced,)
    removal: ClassVar[type[Removal]] = Removal
    report: ClassVar[type[Report]] = Report

    def reconcile(self, obj: Object) -> None:
        with self.saving_status(obj):
            report = self.report(obj)
            try:
                self.evaluate(obj["spec"], report)
                report.conclude()
            finally:
                self._tell_owner(obj, report.announcements)

    def watch_operators(self) -> None:
        """Not at the start, since OLM may be installed later."""
        for kind in (GROUP, SUBSCRIPTION, PLAN, CSV, CATALOG, CRD, DEPLOYMENT):
            self.watch(kind, self._concerned)

    def evaluate(self, spec: Object, report: Report) -> None:
        removes = spec["complianceType"] == "mustnothave"
        try:
            wish = Wish(spec)
        except InvalidSpec as problem:
            _report_invalid(report, str(problem), removes=removes)
        else:
            self.watch_operators()
            report.validity()
            (self.removal if removes else Installation)(self.client, wish, report).run()

    def _concerned(self, change: Change) -> Iterable[Key]:
        namespace = Key.of(change.obj).namespace
        keys = {*labels(change.obj), *labels(change.old or {})}
        for policy in self.cache.list():
            wanted = policy["spec"]["subscription"]
            is_near = namespace in (wanted.get("namespace"), wanted.get("sourceNamespace"))
            if is_near or operator_label(wanted.get("name"), wanted.get("namespace")) in keys:
                yield Key.of(policy)

    def _tell_owner(self, policy: Object, messages: list[str]) -> None:
        key = Key.of(policy)
        for reference in (dig(policy, "metadata", "ownerReferences") or [])[:1]:
            owner = Kind.of(reference).new(reference["name"], key.namespace)
            owner["metadata"]["uid"] = reference["uid"]
            is_bad = policy["status"].get("compliant") != "Compliant"
            for message in messages:
                self.manager.event(owner, f"policy: {key}", message, warning=is_bad)


def _report_invalid(report: Report, problem: str, *, removes: bool) -> None:
    report.validity(problem)
    for kind in (GROUP, SUBSCRIPTION, PLAN, DEPLOYMENT, CATALOG):
        if removes and kind in (DEPLOYMENT, CATALOG):
            ignore(report, kind, [])
            continue
        why = f"the status of the {kind.name} could not be determined because the policy is invalid"
        report.find(kind, Finding(None, "InvalidPolicySpec", why))
    report.find(CSV, _NO_CSV)
    report.find(CRD, NO_CRDS)
