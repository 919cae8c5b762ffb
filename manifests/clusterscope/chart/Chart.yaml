apiVersion: v2
name: kollect
description: The reference operator for KollectClusterScope
version: 0.1.0
