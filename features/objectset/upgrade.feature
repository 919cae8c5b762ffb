Feature: A ClusterObjectSet outlives a new release of the operator

  @id:O20
  Rule: The digests that the previous release stored stay valid, and still expose a swap

    Scenario: The set goes on as it was, until its Secret is swapped
      Given system "olm" is installed at release "previous"
      And file "installer.yaml" is applied
      And an immutable Secret "content" with:
        """
        banner: {apiVersion: v1, kind: ConfigMap, metadata: {name: banner}, data: {text: hello}}
        """
      And a ClusterObjectSet "app-${ID}" is created with:
        """
        phases:
        - name: config
          objects:
          - ref: {name: content, key: banner}
        """
      And ClusterObjectSet "app-${ID}" has condition "Progressing" = "True" with reason "Succeeded"
      And ClusterObjectSet "app-${ID}" has recorded the digest of every phase
      And the digest of phase "config" of ClusterObjectSet "app-${ID}" is remembered as "stored"
      And ClusterObjectSet "app-${ID}" is remembered
      And ConfigMap "banner" is annotated with "example.com/on-call" = "blue"
      When system "olm" is upgraded
      And ClusterObjectSet "app-${ID}" is reconciled after setting ".spec.progressDeadlineMinutes" to 60
      Then ClusterObjectSet "app-${ID}" has condition "Progressing" = "True" with reason "Succeeded"
      And ClusterObjectSet "app-${ID}" field ".status.observedPhases" is unchanged
      And the changes to ConfigMap "banner" are preserved
      When Secret "content" is swapped for one with:
        """
        banner: {apiVersion: v1, kind: ConfigMap, metadata: {name: banner}, data: {text: forged}}
        """
      And ClusterObjectSet "app-${ID}" is annotated with "example.com/trigger" = "1"
      Then ClusterObjectSet "app-${ID}" has condition "Progressing" = "False" with reason "Blocked" and message containing "expected digest ${stored}"
