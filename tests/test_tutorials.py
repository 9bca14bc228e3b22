"""The tutorials, followed block by block in an empty folder, as a reader would."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"(?:as `(?P<file>[^`]+)`:\n\n)?^```(?P<kind>\w+)\n(?P<text>.*?)^```", re.MULTILINE | re.DOTALL)
# What makes a tutorial quick enough for a test. The output that it shows is then not checked.
SMALLER = {
    "design.md": {
        "--size 120": "--size 6",
        "--size 60": "--size 3",
        "80kHz": "2kHz",
        "--seconds 600": "--steps 40",
        "--seconds 10": "--steps 5",
    },
}
NEEDS_A_CLUSTER = {"cluster.md"}  # tests/runtime follows it


def follow(page, folder, changes=None, environment=None):
    """Save, run or check each block: one after "as `NAME`:" is a file, and a `text` block is the last one's output."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    variables, output, ran = {**os.environ, "PATH": path, **(environment or {})}, "", 0
    for block in BLOCK.finditer(page.read_text(encoding="utf-8")):
        text = block["text"]
        for usual, smaller in (changes or {}).items():
            text = text.replace(usual, smaller)
        if block["file"]:
            (folder / block["file"]).write_text(text, encoding="utf-8")
        elif block["kind"] in ("sh", "python"):
            program = ["bash", "-euo", "pipefail"] if block["kind"] == "sh" else [sys.executable]
            done = subprocess.run([*program, "-c", text], cwd=folder, env=variables, capture_output=True, text=True)
            assert done.returncode == 0, f"{text}\n{done.stdout}\n{done.stderr}"
            output, ran = " ".join(done.stdout.split()), ran + 1
        elif block["kind"] == "text" and not changes:
            for shown in (" ".join(part.split()) for line in text.splitlines() for part in line.split("...")):
                assert shown in output
    assert ran


@pytest.mark.parametrize("name", sorted({page.name for page in ROOT.glob("docs/tutorials/*.md")} - NEEDS_A_CLUSTER))
def test_a_tutorial_can_be_followed(name, tmp_path):
    follow(ROOT / "docs/tutorials" / name, tmp_path, SMALLER.get(name))
