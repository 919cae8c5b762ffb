"""report.html in a real browser."""

from dataclasses import replace

import pytest
from report.paper import STICKING_OUT, UNFOLD, assert_readable

from gherkube.report.directory import ReportDirectory
from gherkube.report.entries import Section
from gherkube.report.html import MAX_DIAGNOSTICS, render_html

STATUSES = ["passed", "failed", "skipped", "known defect", "flaky", "failed"]


@pytest.fixture
def show(browser, tmp_path):
    def show(record, **settings):
        (tmp_path / "report.html").write_text("".join(render_html(record)), "utf-8")
        browser.open(tmp_path / "report.html", **settings)
        return browser

    return show


def colour_of(page, selector):
    colour = page.value(f"getComputedStyle(document.querySelector('{selector}')).color")
    return [int(part) for part in colour[4:-1].split(",")]


def test_a_red_run_leads_from_its_verdict_to_the_cause(show, stored):
    page = show(stored)
    assert page.texts("h1") == ["Failed"]
    red, green, _ = colour_of(page, "h1")
    assert red > 2 * green
    assert page.texts(".requirement > summary .badge") == STATUSES
    assert page.texts("h2")[0] == "What went wrong"
    assert page.texts(".requirement .key") == ["W1", "W2", "W3", "W4", "W5", "W6"]
    basis = page.texts("#basis")[0]
    (system,) = stored.environment.systems
    facts = [stored.info.commit, stored.scope.features_digest, stored.environment.kubernetes]
    for fact in [*facts, system.description, system.manifests_digest, *system.images.values()]:
        assert fact in basis

    page.click("#failures .rows a:not(.key)")
    assert 'expected "blue"' in page.texts(":target .message")[0]
    assert "on-call" in page.texts(":target .removed")[0]
    assert page.texts(":target code") == ["gherkube run features/widgets.feature:23"]
    assert not page.texts(".scenario")
    page.click(":target .key")
    assert page.texts(".scenario .name") == ["An annotation is kept"]


def test_a_green_run_says_what_was_not_tried(show, accepted):
    table = {"columns": ["Fault"], "rows": [["no-force"]], "doubtful_rows": [0]}
    accepted.add(Section("Faults", "1 not tried", **table))
    page = show(accepted)
    assert page.texts("h1") == ["Accepted"]
    red, green, _ = colour_of(page, "h1")
    assert green > 2 * red
    assert page.texts("#verdict .finding") == ["1 not tried"]
    red, green, _ = colour_of(page, "#verdict .finding")
    assert red > green


def test_an_id_has_one_row_with_its_worst_outcome(show, stored):
    passed, failed, *_ = stored.scenarios.values()
    passed.tags, failed.tags, failed.file = ["id:W10", "id:a#b"], ["id:W10"], "other.feature"
    page = show(stored)
    assert page.texts(".requirement .key") == ["a#b", "W3", "W4", "W5", "W6", "W10"]
    assert page.texts(".requirement > summary .badge")[::5] == ["passed", "failed"]
    page.click(".requirement .key")
    assert page.texts(".scenario .name") == [passed.name]


def test_what_passed_can_be_hidden(show, stored):
    page = show(stored)
    page.click("#hide-passed")
    assert page.texts(".requirement > summary .badge") == STATUSES[1:]


def test_a_record_of_the_first_release_is_readable(browser, stored, tmp_path):
    # As that release's `prove` wrote its faults.
    columns = ["Fault", "Verdict", *map(str, range(1, 100)), "Why"]
    row = ["no-force", "caught", *["o"] * 98, "X", "Timed out:\n  It has not changed."]
    stored.add(Section("Faults", "1 fault: 1 caught", columns=columns, rows=[row]))
    ReportDirectory(tmp_path).publish(stored)
    assert_readable(browser, tmp_path)


def test_of_2000_scenarios_little_is_laid_out_at_first(show, stored):
    six = list(stored.scenarios.values())
    copies = [replace(six[n % 6], id=str(n), line=n, tags=[f"id:R{n // 4}"]) for n in range(2000)]
    stored.scenarios = {each.id: each for each in copies}
    page = show(stored)
    assert page.value("document.querySelectorAll('.scenario').length") == 2000
    whole = "document.querySelectorAll('.failure:has(.is-step)').length"
    assert page.value(whole) <= MAX_DIAGNOSTICS
    shown = "e => e.checkVisibility({contentVisibilityAuto: true})"
    assert page.value(f"[...document.querySelectorAll('main *')].filter({shown}).length") < 20_000


def test_odd_text_neither_runs_nor_widens_the_page(show, stored):
    odd = "<script>document.title = 'ran'</script><img src=x>" + "long" * 100
    for result in stored.scenarios.values():
        result.rule = result.name = result.description = result.steps[0].text = odd
        result.tags = [f'id:">{odd}']
        vars(result.steps[0]).update(seen=[odd * 3], variables={odd: odd}, table=[[f'">{odd}']] * 2)
    page = show(stored, width=320)
    page.value(UNFOLD)
    assert page.value("document.title").startswith("Failed")
    assert page.value("document.querySelectorAll('script, img').length") == 0
    assert odd in page.texts(".scenario .name")
    assert page.value(STICKING_OUT) == []
