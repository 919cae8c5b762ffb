"""The interface that providers implement, a cluster's lifecycle, and what providers share."""
