"""Seeded faults of the OLM operator. Importing the modules registers them."""

from operators.faults import olm_content, olm_extensions, olm_objectsets

__all__ = ["olm_content", "olm_extensions", "olm_objectsets"]
