from base64 import b64decode
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest


class Page(HTMLParser):
    """What a browser would find: the elements, the words, the rows of each section's tables, and each plot's words."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.texts, self.plots, self.links, self.rows, self.sections = set(), [], [], [], {}, {}
        self.tag = self.look = self.section = self.headline = None
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.tag, self.look = tag, dict(attrs).get("class")
        self.links += [value for key, value in attrs if key in ("src", "href")]
        if tag == "img":
            self.plots.append(list(ElementTree.fromstring(b64decode(dict(attrs)["src"].split(",")[1])).itertext()))
        if tag == "tr":
            self.rows.setdefault(self.section, []).append([])

    def handle_endtag(self, tag):
        self.tag = self.look = None

    def handle_data(self, data):
        self.texts.append(data)
        self.section = data if self.tag == "h2" else self.section
        self.sections[self.section] = self.sections.get(self.section, "") + data
        if self.tag in ("td", "th"):
            self.rows[self.section][-1].append("★" * (self.look == "best") + data)
        if self.look == "headline":
            self.headline = data

    def stands_alone(self):
        return not self.tags & {"b", "script", "link"} and all(link.startswith(("#", "data:")) for link in self.links)


@pytest.fixture(scope="session")
def read_page():
    return Page


@pytest.fixture(scope="session")
def awkward():
    """A name that HTML, a plot's mathematics or a font might trip on."""
    return "_<b>x&amp; $\\nosuch$ 码"
