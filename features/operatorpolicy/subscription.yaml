apiVersion: operators.coreos.com/v1
kind: OperatorGroup
metadata: {name: greeter}
---
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {name: greeter}
spec:
  name: greeter
  channel: stable
  source: catalog
  sourceNamespace: ${NAMESPACE}
  installPlanApproval: Automatic
