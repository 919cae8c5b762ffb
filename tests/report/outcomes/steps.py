"""Copied beside the feature as its conftest.py."""

from pathlib import Path

from pytest_bdd import then


@then("it works at the second attempt")
def works_at_the_second_attempt():
    tried = Path(__file__).with_name("tried")
    is_second = tried.exists()
    tried.touch()
    assert is_second, "no answer yet"
