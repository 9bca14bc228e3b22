"""docs/api.md is what the docstrings say today."""

import inspect
import runpy
from pathlib import Path

import spreadsearch

DOCS = Path(__file__).parents[1] / "docs"


def written_afresh():
    return runpy.run_path(str(DOCS / "api.py"))["page"]()


def test_the_page_is_up_to_date():
    assert (DOCS / "api.md").read_text(encoding="utf-8") == written_afresh(), "run `python docs/api.py`"


def test_each_public_name_has_its_summary_and_parameters():
    entries = dict(entry.split("`\n", 1) for entry in written_afresh().split("\n### `")[1:])
    assert set(entries) == set(spreadsearch.__all__)
    for name, entry in entries.items():
        public = getattr(spreadsearch, name)
        assert inspect.getdoc(public).splitlines()[0] in entry
        if inspect.isfunction(public):
            assert all(f"{parameter}: " in entry for parameter in inspect.signature(public).parameters)
