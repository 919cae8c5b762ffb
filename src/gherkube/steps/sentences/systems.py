"""Installing, stopping and starting systems."""

from gherkube.scenario.scenario import Scenario
from gherkube.steps.definition import action


@action('system "system" is installed', example='system "demo" is installed')
def install(scenario: Scenario, system: str) -> None:
    """Installs it once a run, and awaits its readiness."""
    scenario.install(system)


@action(
    'system "system" is installed at release "release"',
    exclusive=True,
    example='system "demo" is installed at release "1.2"',
)
def install_release(scenario: Scenario, system: str, release: str) -> None:
    """Installs one of its `releases` in place of any other, and awaits its readiness."""
    scenario.install(system, release=release)


@action(
    'system "system" is upgraded[ to release "release"]',
    exclusive=True,
    example='system "demo" is upgraded',
)
def upgrade(scenario: Scenario, system: str, release: str | None = None) -> None:
    """To the present release, unless one is named. Ends when only the new pods are left."""
    scenario.system(system).upgrade(release)


@action(
    'system "system" is rolled back to release "release"',
    exclusive=True,
    example='system "demo" is rolled back to release "1.2"',
)
def roll_back(scenario: Scenario, system: str, release: str) -> None:
    """As an upgrade, but with a chart's rollback hooks."""
    scenario.system(system).roll_back(release)


@action('system "system" is stopped', exclusive=True, example='system "demo" is stopped')
def stop(scenario: Scenario, system: str) -> None:
    """Returns once none of its pods is left."""
    scenario.system(system).stop()


@action(
    'system "system" is started[ (at_once=without waiting)]',
    exclusive=True,
    example='system "demo" is started',
)
def start(scenario: Scenario, system: str, at_once: str = "") -> None:
    """Awaits its readiness. After `without waiting`, a crash ends no wait."""
    scenario.system(system).start(wait=not at_once)


@action('system "system" is restarted', exclusive=True, example='system "demo" is restarted')
def restart(scenario: Scenario, system: str) -> None:
    """Stops it, starts it, and awaits its readiness."""
    scenario.system(system).restart()
