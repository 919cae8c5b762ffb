"""Reads each format back, as its viewers do."""

import json
from html.parser import HTMLParser
from xml.etree import ElementTree

from markdown_it import MarkdownIt

FORMATS = ["results.jsonl", "junit.xml", "cucumber.json", "summary.md", "report.html"]


def junit_cases(file):
    """Each case's child elements that tell an outcome."""
    return {
        case.get("name"): [e.tag for e in case if e.tag not in ("properties", "system-out")]
        for case in ElementTree.parse(file).iter("testcase")
    }


def cucumber_scenarios(file):
    return {e["name"]: e for feature in json.loads(file.read_text()) for e in feature["elements"]}


def cucumber_status(scenario):
    """That of its worst step."""
    statuses = {step["result"]["status"] for step in scenario["steps"]}
    assert statuses <= {"failed", "pending", "skipped", "passed"}
    return next(s for s in ("failed", "pending", "skipped", "passed") if s in statuses)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = set(), []
        self.feed(html)

    @classmethod
    def of_markdown(cls, file):
        return cls(MarkdownIt().enable("table").render(file.read_text()))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.texts += filter(None, [data.strip()])

    def neighbours(self):
        return set(zip(self.texts, self.texts[1:], strict=False))


def all_text(directory):
    return {file: file.read_text() for file in directory.rglob("*") if file.is_file()}


def first(record):
    return next(iter(record.scenarios.values()))
