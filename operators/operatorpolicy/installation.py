"""`musthave`: reports what an operator lacks, and under `enforce` has OLM install it."""

from __future__ import annotations

from operators.operatorpolicy.api import CATALOG, CRD, CSV, DEPLOYMENT, GROUP, PLAN
from operators.operatorpolicy.removal import TOO_MANY_GROUPS
from operators.operatorpolicy.report import Finding, related
from operators.operatorpolicy.survey import Survey
from operators.runtime import Key, Kind, Object, dig


class Installation(Survey):
    """One reconcile of a `musthave` policy."""

    def run(self) -> None:
        has_group = self._ensure_group()
        self._ensure(self.wish.subscription(), self.subscription, may_create=has_group)
        self._approve_plan()
        csv = self.installed_csv(self.csvs())
        self._judge_csv(csv)
        if crds := self.crds():
            message = "there are CRDs present for the operator"
            self._tell(CRD, Finding(True, "RelevantCRDFound", message), *crds)
        else:
            self.report_no_crds()
        self._judge_deployments(self.deployments(csv))
        self._judge_catalog()

    def _ensure_group(self) -> bool:
        groups = self.client.list(GROUP, self.wish.namespace)
        if len(groups) > 1:
            return self._tell(GROUP, TOO_MANY_GROUPS, *groups)
        if not groups or self.wish.is_its_group(groups[0]):
            return self._ensure(self.wish.group(), groups[0] if groups else None)
        if "operatorGroup" in self.wish.spec:
            return self._tell(GROUP, _mismatch(GROUP), *groups)
        message = "the policy names no OperatorGroup, so the one in the namespace is used"
        return self._tell(GROUP, Finding(True, "PreexistingOperatorGroupFound", message), *groups)

    def _ensure(self, wanted: Object, found: Object | None, *, may_create: bool = True) -> bool:
        kind = Kind.of(wanted)

        def tell(outcome: str, message: str, obj: Object) -> bool:
            finding = Finding(True, kind.name + outcome, f"the {kind.name} {message}")
            return self._tell(kind, finding, obj)

        if found and all(dig(found, "spec", key) == v for key, v in wanted["spec"].items()):
            return tell("Matches", "matches what is required by the policy", found)
        self._tell(kind, _mismatch(kind) if found else _missing(kind), found or wanted)
        if not (self.wish.enforces and (found or may_create)):
            return False
        self.report.announce()
        if found:
            updated = self.client.patch(found, {"spec": wanted["spec"]})
            return tell("Updated", "was updated to match the policy", updated)
        return tell("Created", "required by the policy was created", self.client.create(wanted))

    def _approve_plan(self) -> None:
        if (plan := self.plan()) is None:
            self.report_no_plan()
            return
        version = dig(self.subscription, "status", "currentCSV")
        is_first = not dig(self.subscription, "status", "installedCSV")
        is_wanted = self.wish.allows(version) and (
            is_first or self.wish.spec["upgradeApproval"] == "Automatic"
        )
        if dig(plan, "status", "phase") == "Failed":
            finding = Finding(False, "InstallPlanFailed", "the current InstallPlan has failed")
        elif dig(plan, "spec", "approved"):
            message = "no InstallPlans requiring approval were found"
            finding = Finding(True, "NoInstallPlansRequiringApproval", message)
        elif is_wanted and self.wish.enforces:
            self.client.patch(plan, {"spec": {"approved": True}})
            message = f"the InstallPlan for {version} was approved"
            finding = Finding(True, "InstallPlanApproved", message)
        else:
            message = f"the InstallPlan for {version} awaits approval"
            finding = Finding(not is_first, "InstallPlanRequiresApproval", message)
        self._tell(PLAN, finding, plan)

    def _judge_csv(self, csv: Object | None) -> None:
        if csv is None:
            self._tell(CSV, _missing(CSV), CSV.new(self.wish.name, self.wish.namespace))
            return
        name, status = Key.of(csv).name, csv.get("status", {})
        finding = Finding(
            status.get("phase") == "Succeeded",
            status.get("reason") or "Pending",
            f"{CSV.name} ({name}) - {status.get('message', '')}",
        )
        if not self.wish.allows(name):
            message = f"{CSV.name} ({name}) is not an approved version"
            finding = Finding(False, "UnapprovedVersion", message)
        self._tell(CSV, finding, csv)

    def _judge_deployments(self, deployments: list[Object]) -> None:
        if not deployments:
            finding = Finding(True, "NoExistingDeployments", "no operator Deployments exist")
        elif any(dig(each, "status", "unavailableReplicas") for each in deployments):
            finding = Finding(False, "DeploymentsUnavailable", "a Deployment lacks replicas")
        else:
            finding = Finding(True, "DeploymentsAvailable", "all Deployments are available")
        self._tell(DEPLOYMENT, finding, *deployments)

    def _judge_catalog(self) -> None:
        catalog = self.catalog()
        if catalog is None:
            message = "CatalogSource was not found"
            self._tell(CATALOG, Finding(False, "CatalogSourcesNotFound", message))
        elif dig(catalog, "status", "connectionState", "lastObservedState") == "READY":
            message = "CatalogSource was found"
            self._tell(CATALOG, Finding(True, "CatalogSourcesFound", message), catalog)
        else:
            message = "CatalogSource was found but is unhealthy"
            self._tell(CATALOG, Finding(False, "CatalogSourcesFoundUnhealthy", message), catalog)

    def _tell(self, kind: Kind, finding: Finding, *objects: Object) -> bool:
        entries = [related(obj, finding.is_good, finding.message) for obj in objects]
        self.report.find(kind, finding, entries)
        return bool(finding.is_good)


def _missing(kind: Kind) -> Finding:
    message = f"the {kind.name} required by the policy was not found"
    return Finding(False, f"{kind.name}Missing", message)


def _mismatch(kind: Kind) -> Finding:
    message = f"the {kind.name} found on the cluster does not match the policy"
    return Finding(False, f"{kind.name}Mismatch", message)
