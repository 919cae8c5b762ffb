"""Installing, stopping and starting systems."""

from gherkube.scenario.scenario import Scenario
from gherkube.steps.definition import action


@action('system "system" is installed', example='system "demo" is installed')
def install(scenario: Scenario, system: str) -> None:
    """Installs it once a run, and awaits its readiness."""
    scenario.install(system)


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
