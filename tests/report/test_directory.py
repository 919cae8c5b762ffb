"""Writing and clearing a report directory."""

import pytest
from report.readers import Page, cucumber_scenarios, junit_cases

from gherkube.report.directory import ReportDirectory
from gherkube.report.entries import Section


def test_earlier_diagnostics_go_and_other_files_stay(stored, tmp_path):
    directory = ReportDirectory(tmp_path / "out")
    directory.publish(stored)
    own = [directory.path / "notes.txt", min((directory.path / "evidence").iterdir()) / "mine.txt"]
    outside = tmp_path / "outside.txt"
    for file in [*own, outside]:
        file.write_text("mine")
    with (directory.path / ".gherkube-files").open("a") as index:
        index.write("evidence/../../outside.txt\n")
    directory.clear()
    assert {f for f in tmp_path.rglob("[!.]*") if f.is_file()} == {*own, outside}
    assert len(list((directory.path / "evidence").iterdir())) == 1


def test_an_interrupted_page_leaves_no_partial_file(stored, tmp_path, monkeypatch):
    def interrupted(_):
        raise KeyboardInterrupt

    monkeypatch.setattr("gherkube.report.text.printable", interrupted)
    with pytest.raises(KeyboardInterrupt):
        ReportDirectory(tmp_path).publish(stored)
    assert (tmp_path / "junit.xml").exists()
    assert not list(tmp_path.glob("*report.html*"))


def test_markup_and_control_characters_stay_text(stored, tmp_path):
    odd = "<script>a</script> ]]> \x1b[2J\x00 | *b* ``` [c](d) &amp;"
    shown = odd.replace("\x1b", r"\x1b").replace("\x00", r"\x00")
    failed = next(result for result in stored.scenarios.values() if result.status == "failed")
    failed.name = failed.rule = failed.steps[0].text = odd
    failed.failure.message = f"{odd}\n```\n<b>bold</b>"
    stored.add(Section(odd, odd, columns=[odd], rows=[[odd]], bad_rows=[0]))
    ReportDirectory(tmp_path).publish(stored)

    assert shown in junit_cases(tmp_path / "junit.xml")
    assert odd in cucumber_scenarios(tmp_path / "cucumber.json")
    html = Page((tmp_path / "report.html").read_text())
    markdown = Page.of_markdown(tmp_path / "summary.md")
    assert shown in html.texts
    assert shown in markdown.texts
    assert "script" not in html.tags
    assert not markdown.tags & {"script", "b", "em", "a"}


def test_reports_have_the_permissions_of_any_new_file(stored, tmp_path):
    (tmp_path / "plain").touch()
    ReportDirectory(tmp_path).publish(stored)
    assert len({file.stat().st_mode for file in tmp_path.rglob("*") if file.is_file()}) == 1
