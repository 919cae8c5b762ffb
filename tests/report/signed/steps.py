"""Copied into the suite as its conftest.py."""

from gherkube import check


@check("the settings please a check of the suite's own")
def settings_please(scenario):
    assert scenario.get(scenario.target("ConfigMap", "settings"))["data"]["mode"]


@check("the Secret pleases a check of the suite's own")
def secret_pleases(scenario):
    scenario.expect(scenario.target("Secret", "login"), lambda _: [])
