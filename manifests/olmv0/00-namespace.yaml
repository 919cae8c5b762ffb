apiVersion: v1
kind: Namespace
metadata: {name: olmv0-system}
