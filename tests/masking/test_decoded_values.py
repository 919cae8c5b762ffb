"""Nothing that a step decodes from a Secret, or expects to, shows in any output."""

import base64
import gzip

CONFIG = b"users:\n  quentin: {pin: 987654, word: opensesame, on: true}\nmode: zq\n"
KEY = 'within 0.1 seconds, Secret "config" key "c.gz", decoded as gzip'
FEATURE = f'''
Feature: f
  Background:
    Given resources are applied:
      """
      apiVersion: v1
      kind: Secret
      metadata: {{name: config}}
      data: {{c.gz: {base64.b64encode(gzip.compress(CONFIG)).decode()}}}
      """
  Scenario: passes
    Then {KEY}, contains "mode: zq"
    And {KEY} then YAML, field ".mode" is "zq"
    And {KEY} then YAML, field ".users.*.pin" contains 987654
    And {KEY} then YAML, matches:
      """
      mode: zq
      """
  Scenario: a script prints it
    Then {KEY} then YAML, field ".other" is absent
    And the script runs:
      """
      kubectl get secret config -o 'jsonpath={{.data.c\\.gz}}' | base64 -d | gunzip; false
      """
  Scenario: a key is missing
    Then {KEY} then YAML, field ".users.other" is 1
  Scenario: it is no JSON
    Then {KEY} then JSON, field ".other" is absent
'''


def test_no_output_has_a_decoded_value(demo):
    ran = demo.run_text(FEATURE)
    statuses = [result["status"] for result in ran.scenarios.values()]
    assert statuses == ["passed", "failed", "failed", "failed"], ran.output
    assert "it is not JSON at line 1" in ran.output
    texts = [ran.output, *(file.read_text() for file in ran.report.rglob("*") if file.is_file())]
    words = ["quentin", "opensesame", "987654,", "contains 987654", ": zq", '"zq']
    assert [word for word in words if any(word in text for text in texts)] == []
