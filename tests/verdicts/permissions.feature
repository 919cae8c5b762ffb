Feature: Permissions

  Rule: Access reviews

    Background:
      Given file "reader.yaml" is applied

    Scenario: What an account can and cannot do
      Then ServiceAccount "reader" can "get" "configmaps"
      And ServiceAccount "reader" can "get" "ConfigMap" in "${NAMESPACE}"
      And ServiceAccount "reader" can "get" "pods/log"
      And ServiceAccount "reader" can "update" "deployments.apps/scale"
      And ServiceAccount "reader" can "update" "deployments/scale.apps"
      But ServiceAccount "reader" cannot "list" "configmaps"
      And ServiceAccount "reader" cannot "get" "configmaps" in "default"
      And ServiceAccount "reader" cannot "get" "configmaps" cluster-wide
      And ServiceAccount "reader" cannot "get" "pods"
      And ServiceAccount "reader" cannot "get" "secrets"
      And ServiceAccount "reader" cannot "get" "nodes"
      And ServiceAccount "reader" cannot "impersonate" "users"

    # says: cannot list configmaps in namespace
    # says: {apiGroups: [""], resources: [configmaps], verbs: [list]}
    Scenario: A missing grant
      Then within 0.3 seconds, ServiceAccount "reader" can "list" "configmaps"

    # says: Role "reader" grants it in namespace
    Scenario: A grant of a moment ago
      Then for 0.1 seconds, ServiceAccount "reader" cannot "get" "configmaps"

    # says: cannot get configmaps cluster-wide
    Scenario: A grant in one namespace is not cluster-wide
      Then within 0.3 seconds, ServiceAccount "reader" can "get" "configmaps" cluster-wide

    # says: Did you mean "list"?
    Scenario: A misspelt verb
      Then ServiceAccount "reader" cannot "lsit" "configmaps"

    # says: "*" is not a verb
    Scenario: A wildcard for a verb
      Then ServiceAccount "reader" cannot "*" "configmaps"

    # says: has no kind "configmpas"
    Scenario: A misspelt resource
      Then ServiceAccount "reader" cannot "get" "configmpas"

    # says: has no kind "deployments.app"
    Scenario: A misspelt group
      Then ServiceAccount "reader" cannot "get" "deployments.app"

    # says: Did you mean "log"?
    Scenario: A misspelt subresource
      Then ServiceAccount "reader" cannot "get" "pods/logs"

    # says: ServiceAccount "raeder" does not exist
    Scenario: A misspelt account
      Then within 0.3 seconds, ServiceAccount "raeder" cannot "get" "configmaps"

    # says: Namespace "defualt" does not exist
    Scenario: A misspelt namespace
      Then within 0.3 seconds, ServiceAccount "reader" cannot "get" "configmaps" in "defualt"

    # says: Write `cluster-wide`
    Scenario: A namespace for what is in none
      Then ServiceAccount "reader" can "get" "nodes" in "default"

  Rule: A system's own account

    Background:
      Given system "demo" is installed

    Scenario: By the system's name, or the account's
      Then system "demo" can "watch" "widgets.demo.example.com" cluster-wide
      And system "demo" can "update" "widgets.demo.example.com/finalizers"
      And ServiceAccount "demo" in namespace "demo-system" can "create" "events" in "default"
      But system "demo" cannot "get" "secrets" in "demo-system"

    # says: system:serviceaccount:demo-system:demo can delete configmaps
    Scenario: The system can after all
      Then within 0.3 seconds, system "demo" cannot "delete" "configmaps"

    Scenario: One permission is lost, and regained
      When system "demo" loses permission to "update" "widgets/status"
      Then system "demo" cannot "update" "widgets/status"
      But system "demo" can "update" "widgets/finalizers"
      When file "widget.yaml" is applied
      And system "demo" regains its permissions
      Then Widget "web" has condition "Ready" = "True"

    # says: has no permission to get secrets to lose
    Scenario: It never had the permission
      When system "demo" loses permission to "get" "secrets"

    # says: has lost no permission
    Scenario: It has lost nothing
      When system "demo" regains its permissions

    # says: ClusterRole "system:basic-user" grants it cluster-wide
    Scenario: A grant from outside its manifests cannot be taken
      When system "demo" loses permission to "create" "selfsubjectaccessreviews"

  Rule: A system's manifests

    Scenario: What they grant and hold
      Then the manifests of system "demo" grant "watch" "widgets.demo.example.com" cluster-wide
      And the manifests of system "demo" grant "update" "widgets/status"
      But the manifests of system "demo" do not grant "delete" "widgets"
      And the manifests of system "demo" hold no Secret
      And the manifests of system "demo" match:
        """
        kind: Deployment
        spec: {template: {spec: {serviceAccountName: demo}}}
        """

    # says: {apiGroups: ["demo.example.com"], resources: [widgets], verbs: [delete]}
    Scenario: They lack a grant
      Then the manifests of system "demo" grant "delete" "widgets"

    # says: ClusterRole "demo" grants it cluster-wide
    Scenario: They hold a grant
      Then the manifests of system "demo" do not grant "get" "widgets"

    # says: has no kind "widgest"
    Scenario: A misspelt resource is not ungranted
      Then the manifests of system "demo" do not grant "get" "widgest"

    # says: hold ClusterRole "demo"
    Scenario: They hold the kind
      Then the manifests of system "demo" hold no clusterroles

    # says: there is no Deployment "other"
    Scenario: They hold no such object
      Then the manifests of system "demo" match:
        """
        {kind: Deployment, metadata: {name: other}}
        """

    # says: has no form "chart"
    Scenario: An unknown form
      Then the "chart" manifests of system "demo" hold no Secret

  Rule: Every verb on every resource

    Background:
      Given resources are applied:
        """
        {apiVersion: v1, kind: ServiceAccount, metadata: {name: admin}}
        ---
        apiVersion: rbac.authorization.k8s.io/v1
        kind: RoleBinding
        metadata: {name: admin}
        roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
        subjects: [{kind: ServiceAccount, name: admin}]
        """

    Scenario: An account may do everything in one namespace only
      Then ServiceAccount "admin" can "*" "*"
      But ServiceAccount "admin" cannot "*" "*" cluster-wide

    # says: can * * in namespace
    Scenario: An account that may do everything
      Then within 0.2 seconds, ServiceAccount "admin" cannot "*" "*"
