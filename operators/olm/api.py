"""The names of OLM's API, and the two ways in which a pass can fail."""

from operators.runtime import Kind

GROUP = "olm.operatorframework.io"

CATALOG = Kind(f"{GROUP}/v1", "ClusterCatalog")
EXTENSION = Kind(f"{GROUP}/v1", "ClusterExtension")
OBJECT_SET = Kind(f"{GROUP}/v1", "ClusterObjectSet")
SECRET = Kind("v1", "Secret")
SERVICE_ACCOUNT = Kind("v1", "ServiceAccount")

FIELD_MANAGER = GROUP
MANAGED_BY = "app.kubernetes.io/managed-by"
TEARDOWN = f"{GROUP}/teardown"

ACCOUNT_NAME = f"{GROUP}/service-account-name"
ACCOUNT_NAMESPACE = f"{GROUP}/service-account-namespace"
BUNDLE_NAME = f"{GROUP}/bundle-name"
BUNDLE_REFERENCE = f"{GROUP}/bundle-reference"
BUNDLE_VERSION = f"{GROUP}/bundle-version"
OWNER_KIND = f"{GROUP}/owner-kind"
OWNER_NAME = f"{GROUP}/owner-name"
PACKAGE_NAME = f"{GROUP}/package-name"
REVISION = f"{GROUP}/revision"
REVISION_NAME = f"{GROUP}/revision-name"


class Blocked(Exception):
    """Only a person can fix this, so there is no retry."""


class Retrying(Exception):
    """This may fix itself: try again after `delay` seconds, or else after a growing delay."""

    def __init__(self, message: str, delay: float | None = None) -> None:
        super().__init__(message)
        self.delay = delay
