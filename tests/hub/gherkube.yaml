timeout: 20s
clusters:
  edge: {provider: local}
systems:
  hub:
    install: [{manifests: hub.yaml}]
    images:
      example.com/hub: {command: [python, hub.py]}
    reconcile:
      Parcel: {toggle: .spec.tick, values: [1, 2]}
  demo:
    cluster: edge
    install: [{manifests: manifests.yaml}]
    images:
      example.com/demo: {command: [python, widgets.py]}
    reconcile:
      Widget: {toggle: .spec.tick, values: [1, 2]}
