"""Changing a system's settings until the scenario ends."""

from gherkube.errors import InputError
from gherkube.scenario.scenario import Scenario
from gherkube.steps.definition import action

_RECONFIGURED = 'system "system" is reconfigured with'


@action(
    f'{_RECONFIGURED} env "name" = "value"',
    exclusive=True,
    example='system "demo" is reconfigured with env "GREETING" = "hello"',
)
def set_env(scenario: Scenario, system: str, name: str, value: str) -> None:
    """Until the scenario ends. A running system is restarted; a stopped one stays stopped."""
    set_env_from_table(scenario, system, [{"name": name, "value": value}])


@action(
    f"{_RECONFIGURED} env:",
    exclusive=True,
    columns=("name", "value"),
    example='system "demo" is reconfigured with env:\n| name     | value |\n| GREETING | hello |',
)
def set_env_from_table(scenario: Scenario, system: str, table: list[dict[str, str]]) -> None:
    """Several variables, with one restart."""
    env = {row["name"]: row["value"] for row in table}
    if len(env) < len(table):
        raise InputError("The table holds a name twice.")
    if any(not name.strip() or "=" in name for name in env):
        raise InputError('The name of a variable can neither be empty nor hold "=".')
    scenario.system(system).reconfigure(env=env)


@action(
    f"{_RECONFIGURED} arg[s] LIST",
    exclusive=True,
    example='system "demo" is reconfigured with args "--log-level", "debug"',
)
def add_args(scenario: Scenario, system: str, items: list[str]) -> None:
    """Added after its own, until the scenario ends. A running system is restarted."""
    scenario.system(system).reconfigure(args=items)
