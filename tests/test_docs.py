"""The manual's examples run, and it defines every column and figure."""

import re
import runpy
import shutil
import sys
from pathlib import Path

import pytest

import spreadsearch
from spreadsearch.store import schema

ROOT = Path(__file__).parents[1]
DEMO_FOLDER = "results/demo"
SMALL_DEMO = """
name = "demo"
lengths = [31]
sizes = [3]
seeds = 2
objective.kind = "mean-square"
methods.nes.steps = 50
"""


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def pages_with_examples():
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]:
        if code := "".join(examples(page)):
            starts_ray = DEMO_FOLDER in code or re.search(r"\brun\(", code)
            yield pytest.param(page, id=page.name, marks=[pytest.mark.ray] if starts_ray else [])


@pytest.fixture(scope="module")
def demo_results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    (folder / "demo.toml").write_text(SMALL_DEMO)
    spreadsearch.run(folder / "demo.toml", folder / "results", cpus=1, report=False)
    return folder / "results"


@pytest.mark.parametrize("page", list(pages_with_examples()))
def test_examples_run(page, tmp_path, monkeypatch, request):
    blocks = examples(page)
    if DEMO_FOLDER in "".join(blocks):
        shutil.copytree(request.getfixturevalue("demo_results"), tmp_path / DEMO_FOLDER)
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for number, block in enumerate(blocks, 1):
        exec(compile(block, f"{page.name}, example {number}", "exec"), namespace)


def quoted_in_tables(name):
    rows = re.findall(r"^\| (`.*?) \|", (ROOT / "docs" / name).read_text(encoding="utf-8"), re.MULTILINE)
    return set(re.findall(r"`(.*?)`", " ".join(rows)))


def test_every_column_is_defined():
    tables = (schema.RUNS, schema.HISTORY, schema.LEADERBOARD, schema.CHIPS, schema.FAILURES)
    assert {name for table in tables for name in table.names} <= quoted_in_tables("tables.md")


def test_every_figure_is_defined():
    whole_signal = {"paired": True, "overlay": "random:length=8,size=4"}
    figures = spreadsearch.evaluate("gold:size=4", 7, doppler=1, chip_rate=100, against="m-sequence", **whole_signal)
    general = {
        r"even|odd|aperiodic": "PARITY",
        r"(?<=PARITY_)(auto|cross)": "PART",
        r"(?<=percentile_)[\d.]+": "P",
        r"(?<=[A-Z])_(db|pair|lag|hz|curve)$": "",
    }
    keys = set(figures)
    for pattern, placeholder in general.items():
        keys = {re.sub(pattern, placeholder, key) for key in keys}
    assert keys <= quoted_in_tables("evaluate.md")


def test_the_manuals_table_is_gps(tmp_path):
    (table,) = re.findall(r"^```toml\n(.*?)^```", (ROOT / "docs/generators.md").read_text("utf-8"), re.M | re.S)
    (tmp_path / "gps.toml").write_text(table)
    assert (spreadsearch.load_family(tmp_path / "gps.toml") == spreadsearch.generate("gps-l1ca", size=2)).all()


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.S)
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            anchors = [re.sub(r"[^\w\- ]", "", each.lower()).replace(" ", "-") for each in headings]
            assert anchor in anchors or anchors.count(anchor.removesuffix("-1")) > 1, file


def test_the_readme_picture_can_be_redrawn(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["", "Gold=gold:length=31", "--out", str(tmp_path / "a.png")])
    runpy.run_path(str(ROOT / "docs/images/sidelobes.py"))
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
