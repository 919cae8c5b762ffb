"""Finds the objects that make up an operator. Reads are live, so nothing is deleted twice."""

from __future__ import annotations

from operators.operatorpolicy.api import CATALOG, CRD, CSV, DEPLOYMENT, PLAN, SUBSCRIPTION, Wish
from operators.operatorpolicy.report import Finding, Report, related
from operators.runtime import Client, Key, Object, dig

NO_CRDS = Finding(True, "RelevantCRDNotFound", "no CRDs were found for the operator")
_NO_PLANS = Finding(
    True, "NoInstallPlansFound", "there are no relevant InstallPlans in the namespace"
)


class Survey:
    """One pass over one policy."""

    def __init__(self, client: Client, wish: Wish, report: Report) -> None:
        self.client, self.wish, self.report = client, wish, report
        self.subscription = client.find(SUBSCRIPTION, wish.name, wish.namespace)
        """As it was when the pass began."""

    def run(self) -> None:
        raise NotImplementedError

    def csvs(self) -> list[Object]:
        return self.client.list(CSV, self.wish.namespace, selector=self.wish.label)

    def installed_csv(self, csvs: list[Object]) -> Object | None:
        name = dig(self.subscription, "status", "installedCSV")
        return next((csv for csv in csvs if Key.of(csv).name == name), None)

    def crds(self) -> list[Object]:
        return self.client.list(CRD, selector=self.wish.label)

    def plan(self) -> Object | None:
        """The newest that names the Subscription's CSV."""
        names = {dig(self.subscription, "status", key) for key in ("currentCSV", "installedCSV")}
        plans = [
            plan
            for plan in (self.client.list(PLAN, self.wish.namespace) if any(names) else [])
            if names.intersection(dig(plan, "spec", "clusterServiceVersionNames") or [])
        ]
        return max(plans, key=lambda plan: dig(plan, "spec", "generation") or 0, default=None)

    def deployments(self, csv: Object | None) -> list[Object]:
        entries = dig(csv, "spec", "install", "spec", "deployments") or []
        found = (self.client.find(DEPLOYMENT, e["name"], self.wish.namespace) for e in entries)
        return [deployment for deployment in found if deployment]

    def catalog(self) -> Object | None:
        spec = dig(self.subscription, "spec") or {}
        spec = self.wish.spec["subscription"] | spec
        return self.client.find(CATALOG, spec["source"], spec["sourceNamespace"])

    def report_no_crds(self) -> None:
        placeholder = related(CRD.new("-"), None, "No relevant CustomResourceDefinitions found")
        self.report.find(CRD, NO_CRDS, [placeholder | {"compliant": "Inapplicable"}])

    def report_no_plan(self) -> None:
        placeholder = PLAN.new("-", self.wish.namespace)
        self.report.find(PLAN, _NO_PLANS, [related(placeholder, True, _NO_PLANS.message)])
