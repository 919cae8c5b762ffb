"""The ClusterExtension controller: one ClusterObjectSet for each bundle that it resolves to."""

from operators.olm import api
from operators.olm.api import Retrying
from operators.olm.bundles import render
from operators.olm.catalogs import Bundle, Catalogs
from operators.olm.objectsets import has_succeeded, is_archived
from operators.olm.revisions import build_revision, bundle_of
from operators.runtime import (
    ApiError,
    Controller,
    Key,
    Object,
    controller_of,
    find_condition,
    is_terminating,
    owner_reference,
    set_condition,
)

DEPRECATIONS = ("Deprecated", "PackageDeprecated", "ChannelDeprecated", "BundleDeprecated")


class Extensions(Controller):
    """Reconciles ClusterExtensions."""

    kind = api.EXTENSION
    expected_errors = (Retrying,)

    def setup(self) -> None:
        super().setup()
        self.catalogs = Catalogs(self.options.ca_file)
        self.handed_over: set[str] = set()
        self.known_catalogs = self.watch(api.CATALOG, self.everything)
        self.watch(api.OBJECT_SET, self.owners)

    def reconcile(self, obj: Object) -> None:
        if is_terminating(obj):
            return
        with self.saving_status(obj):
            for type_ in DEPRECATIONS:
                set_condition(obj, type_, False, "NotDeprecated", "not deprecated")
            self.require_account(obj)
            revisions = self.revisions(obj)
            try:
                revisions += self.next_revisions(obj, revisions)
                for object_set in revisions:
                    self.hand_over_secrets(object_set)
            except (Retrying, ApiError) as error:
                self.report(obj, revisions)
                set_condition(obj, "Progressing", True, "Retrying", str(error))
                raise
            self.report(obj, revisions)

    def require_account(self, obj: Object) -> None:
        name, namespace = obj["spec"]["serviceAccount"]["name"], obj["spec"]["namespace"]
        if self.client.find(api.SERVICE_ACCOUNT, name, namespace) is None:
            message = f'service account "{name}" not found in namespace "{namespace}"'
            set_condition(obj, "Installed", "Unknown", "Failed", message)
            set_condition(obj, "Progressing", True, "Retrying", message)
            raise Retrying(message)

    def revisions(self, obj: Object) -> list[Object]:
        """Oldest first. A namesake's sets, not yet collected, are not among them."""
        labelled = self.client.list(api.OBJECT_SET, selector=f"{api.OWNER_NAME}={Key.of(obj)}")
        owned = [s for s in labelled if controller_of(s) == owner_reference(obj)]
        return sorted(owned, key=lambda object_set: object_set["spec"]["revision"])

    def next_revisions(self, obj: Object, revisions: list[Object]) -> list[Object]:
        """Creates a set if the catalogs now offer another bundle, and no rollout is under way."""
        active = [s for s in revisions if not is_archived(s)]
        if active and not has_succeeded(active[-1]):
            return []
        installed = bundle_of(active[-1]) if active else None
        wanted = obj["spec"]["source"]["catalog"]
        bundle = self.catalogs.resolve(self.known_catalogs.list(), wanted, installed)
        if bundle == installed:
            return []
        number = revisions[-1]["spec"]["revision"] + 1 if revisions else 1
        return [self.create_revision(obj, number, bundle)]

    def create_revision(self, obj: Object, number: int, bundle: Bundle) -> Object:
        objects = render(self.catalogs.pull(bundle.image), bundle.package, obj["spec"]["namespace"])
        home = self.client.connection.namespace
        object_set, secret = build_revision(obj, number, bundle, objects, home)
        if self.client.find(api.OBJECT_SET, *Key.of(object_set)):
            raise Retrying(f'ClusterObjectSet "{Key.of(object_set)}" exists and has another owner')
        self.client.apply(secret, manager=api.FIELD_MANAGER)
        return self.client.apply(object_set, manager=api.FIELD_MANAGER)

    def hand_over_secrets(self, object_set: Object) -> None:
        """Until the set exists, the extension owns them. A pass may end between the two writes."""
        if (owner := owner_reference(object_set))["uid"] in self.handed_over:
            return
        home = self.client.connection.namespace
        selector = f"{api.REVISION_NAME}={Key.of(object_set).name}"
        for secret in self.client.list(api.SECRET, home, selector=selector):
            if controller_of(secret) == controller_of(object_set):
                self.client.patch(secret, {"metadata": {"ownerReferences": [owner]}})
        self.handed_over.add(owner["uid"])

    def report(self, obj: Object, revisions: list[Object]) -> None:
        active = [s for s in revisions if not is_archived(s)]
        installed = next((s for s in reversed(active) if has_succeeded(s)), None)
        current = active[active.index(installed) :] if installed else active
        obj["status"]["activeRevisions"] = [{"name": Key.of(s).name} for s in current]
        if installed:
            bundle = bundle_of(installed)
            obj["status"]["install"] = {"bundle": {"name": bundle.name, "version": bundle.version}}
            message = f"Installed bundle {bundle.image} successfully"
            set_condition(obj, "Installed", True, "Succeeded", message)
            _mirror(obj, installed, "Available")
        else:
            obj["status"].pop("install", None)
            reason = "Absent" if active else "Failed"
            set_condition(obj, "Installed", False, reason, "No bundle installed")
        if active and not _mirror(obj, active[-1], "Progressing"):
            message = f"Revision {bundle_of(active[-1]).version} is rolling out."
            set_condition(obj, "Progressing", True, "RollingOut", message)


def _mirror(extension: Object, object_set: Object, type_: str) -> bool:
    if found := find_condition(object_set, type_):
        set_condition(extension, type_, found["status"], found["reason"], found["message"])
    return found is not None
