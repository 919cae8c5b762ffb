cluster: {provider: local}
namespace:
  labels: {team: blue}
timeout: 20s
variables: {colour: blue, size: 1}
systems:
  demo:
    description: Demo operator
    install:
      - manifests: manifests.yaml
        patch:
          - {kind: ClusterRole, name: demo, with: {metadata: {labels: {patched: "yes"}}}}
    forms:
      plain: {manifests: manifests.yaml, skip: [{kind: Namespace}]}
    images:
      example.com/demo:
        command: [python, widgets.py]
        sources: [widgets.py]
    ready: {log: Starting}
    startTimeout: 2m
    reconcile:
      Widget:
        toggle: .spec.tick
        values: [1, 2]
        tamper: {kind: ConfigMap, path: .data.text}
    capabilities: [widgets]
    knownDefects:
      - {id: K0, says: .status.text, reason: The status does not show the text}
      - {id: K1, says: Still not so after}
      - {id: K2, says: not so after 0.2 s}
      - {id: K3, says: "Still not so after 0.2 s:\n  ConfigMap \"none\" does not exist"}
      - {id: K4, says: It stopped being so}
      - {id: K5, says: It was not so from the start}
      - {id: K6, says: It was not so after}
      - {id: K7, says: the system has had its chance}
      - {id: K8, says: "No verdict: nothing shows that"}
      - {id: K9, says: folder}
    faults:
      wrong-text: {env: {MISBEHAVE: wrong-text}, caughtBy: [W1]}
