"""The cluster providers: one module or package for each value of `cluster.provider`.

To add one, write a module here that defines a subclass of `gherkube.clusters.base.Cluster`.
A package lists its subclass in `__all__`. Nothing else has to be registered.
"""
