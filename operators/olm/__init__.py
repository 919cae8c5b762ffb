"""A reference for OLMv1's ClusterObjectSet and ClusterExtension controllers."""
