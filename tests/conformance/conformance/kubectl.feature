Feature: kubectl reaches pods that really run

  Background:
    Given system "web" is installed

  Scenario: Logs, whole and in part
    Then the script runs:
      """
      test "$(kubectl -n conformance logs web-0 | head -n 2 | tr '\n' /)" = "first line/listening/"
      test "$(kubectl -n conformance logs web-0 --limit-bytes 5)" = first
      test "$(kubectl -n conformance logs web-0 --tail 1 | wc -l)" = 1
      """

  Scenario: A command gets input and the container's variables, and gives its output and status
    Then the script runs:
      """
      out=$(echo hello | kubectl -n conformance exec -i web-0 -- sh -c 'cat; printenv COLOUR; echo no >&2' 2>/dev/null)
      test "$(echo $out)" = "hello blue"
      kubectl -n conformance exec web-0 -- sh -c 'echo oops >&2; exit 7' >/dev/null || echo "status $?"
      """
    And the script output contains "oops"
    And the script output contains "status 7"

  Scenario: A forwarded port takes several connections
    Then the script runs:
      """
      #!/usr/bin/env python3
      import re, subprocess, urllib.request
      command = ["kubectl", "-n", "conformance", "port-forward", "web-1", ":8080"]
      with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as kubectl:
          address = re.search(r"127\S+", kubectl.stdout.readline())[0]
          print([urllib.request.urlopen(f"http://{address}").read() for _ in range(2)])
          kubectl.terminate()
      """
    And the script output contains "[b'this is web-1\n', b'this is web-1\n']"

  Scenario: An account without the right is refused
    Then the script runs:
      """
      ! kubectl -n conformance exec web-0 --as system:serviceaccount:conformance:default -- true
      """
    And the script output contains "Forbidden"

  @requires:simulated-pods
  Scenario: A simulated pod says so
    Given file "db.yaml" is applied
    And Pod "db-0" has condition "Ready" = "True"
    Then the script runs:
      """
      kubectl logs db-0 2>&1 | grep 'is simulated'
      kubectl exec db-0 -- true 2>&1 | grep 'is simulated'
      kubectl port-forward db-0 :5432 2>&1 | grep 'is simulated'
      """
