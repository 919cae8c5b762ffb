"""The kinds of kollect.dev/v1alpha1 that this operator handles."""

from operators.runtime import Kind

VERSION = "kollect.dev/v1alpha1"
SCOPE = Kind(VERSION, "KollectClusterScope")
PROFILE = Kind(VERSION, "KollectProfile")
TARGET = Kind(VERSION, "KollectClusterTarget")
INVENTORY = Kind(VERSION, "KollectClusterInventory")
NAMESPACE = Kind("v1", "Namespace")

TARGET_FINALIZER = "kollect.dev/cluster-target-cleanup"
INVENTORY_FINALIZER = "kollect.dev/cluster-inventory-cleanup"
SINK_FAMILIES = ("snapshot", "database", "event")
