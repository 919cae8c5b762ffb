"""report.html in a real browser."""

import pytest

from gherkube.report.entries import Section
from gherkube.report.html import render_html

STATUSES = ["passed", "failed", "skipped", "known defect", "flaky", "failed"]
OVERFLOWS = "document.documentElement.scrollWidth > document.documentElement.clientWidth"


@pytest.fixture
def show(browser, tmp_path):
    def show(record, **settings):
        (tmp_path / "report.html").write_text("".join(render_html(record)), "utf-8")
        browser.open(tmp_path / "report.html", **settings)
        return browser

    return show


def headline_colour(page):
    colour = page.value("getComputedStyle(document.querySelector('h1')).color")
    return [int(part) for part in colour[4:-1].split(",")]


def test_a_red_run_leads_from_its_verdict_to_the_cause(show, stored):
    page = show(stored)
    assert page.texts("h1") == ["Failed"]
    red, green, _ = headline_colour(page)
    assert red > 2 * green
    assert page.texts(".requirement > summary .badge") == STATUSES
    assert page.texts(".requirement .key") == ["W1", "W2", "W3", "W4", "W5", "W6"]
    basis = page.texts("#basis")[0]
    (system,) = stored.environment.systems
    facts = [stored.info.commit, stored.scope.features_digest, stored.environment.kubernetes]
    for fact in [*facts, system.description, system.manifests_digest, *system.images.values()]:
        assert fact in basis

    page.click(".scenario.failed a")
    assert 'expected "blue"' in page.texts(":target .message")[0]
    assert "on-call" in page.texts(":target .removed")[0]
    assert 'by system "demo"' in page.texts(":target .by")
    assert len(page.events("Network.requestWillBeSent")) == 1  # the page itself
    assert not page.events("Log.entryAdded")


def test_a_green_run_opens_to_its_steps_and_the_values_seen(show, accepted):
    accepted.add(Section("Proof", "All can fail.", columns=["Fault"], rows=[["no-force"]]))
    page = show(accepted)
    assert page.texts("h1") == ["Accepted"]
    red, green, _ = headline_colour(page)
    assert green > 2 * red
    assert page.texts(".extra td") == ["no-force"]
    assert not page.texts(".seen")
    page.click(".requirement > summary")
    assert page.texts(".seen")[-1] == 'ConfigMap "web" .data.text: "hello"'
    assert all(time.endswith("s") for time in page.texts(".steps .time"))


def test_what_passed_can_be_hidden(show, stored):
    page = show(stored)
    page.click("#hide-passed")
    assert page.texts(".requirement > summary .badge") == STATUSES[1:]


def test_on_paper_nothing_is_folded(show, stored):
    page = show(stored, media="print")
    assert page.texts(".overview .badge") == STATUSES
    assert len(page.texts(".scenario")) == len(stored.scenarios)
    assert not page.texts("nav")


def test_odd_text_neither_runs_nor_widens_the_page(show, stored):
    odd = "<script>document.title = 'ran'</script><img src=x>" + "long" * 100
    for result in stored.scenarios.values():
        result.rule = result.name = result.steps[0].text = odd
    page = show(stored, width=400)
    assert page.value("document.title").startswith("Failed")
    assert page.value("document.querySelectorAll('script, img').length") == 0
    assert odd in page.texts(".scenario .name")
    assert not page.value(OVERFLOWS)
