apiVersion: v2
name: gizmos
version: 1.0.0
