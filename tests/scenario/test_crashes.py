"""What a crash of the system does to a scenario."""


def test_a_crash_ends_a_wait_at_once(demo):
    ran = demo.run_text('''
        Feature: Crashes
          @exclusive
          Scenario: waits
            Given system "demo" is installed
            When resources are applied:
              """
              apiVersion: demo.example.com/v1
              kind: Widget
              metadata: {name: web}
              spec: {misbehave: crash}
              """
            Then within 60 seconds, ConfigMap "never" exists
        ''')
    result = ran.scenarios["waits"]
    assert result["failure"]["message"].startswith('System "demo" crashed.'), ran.output
    assert "exited with status 3" in ran.output
    assert "cannot go on with web" in ran.output
    assert result["steps"][-1]["seconds"] < 60
