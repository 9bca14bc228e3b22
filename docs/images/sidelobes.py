"""Draw the README's picture: how the sidelobes of some families are distributed."""

import argparse
from pathlib import Path

from spreadsearch.metrics.exact.evaluation import evaluations
from spreadsearch.report.families.distributions import distributions
from spreadsearch.report.plots import rendered

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("families", nargs="+", metavar="TITLE=FAMILY")
parser.add_argument("--out", type=Path, default=Path(__file__).with_suffix(".png"))
arguments = parser.parse_args()

titles, sources = zip(*(text.split("=", 1) for text in arguments.families), strict=True)
figure = distributions(dict(zip(titles, evaluations(sources), strict=True)))
arguments.out.write_bytes(rendered(figure, "png"))
