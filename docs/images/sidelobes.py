"""Draw the README's picture: how the sidelobes of some families are distributed under Doppler, at 1.023 Mchip/s.

python docs/images/sidelobes.py "GPS C/A=gps-l1ca" "Designed=results/published/families/doppler-32x1023.txt"
"""

import argparse
from pathlib import Path

from spreadsearch.metrics.exact.evaluation import evaluations
from spreadsearch.report.families.distributions import distributions
from spreadsearch.report.plots import rendered

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("families", nargs="+", metavar="TITLE=FAMILY")
parser.add_argument("--doppler", type=float, default=8800, metavar="HZ")
parser.add_argument("--out", type=Path, default=Path(__file__).with_suffix(".png"))
arguments = parser.parse_args()

titles, sources = zip(*(text.split("=", 1) for text in arguments.families), strict=True)
measured = evaluations(sources, doppler=arguments.doppler, chip_rate=1.023e6)
figure = distributions(dict(zip(titles, measured, strict=True)), moving=True)
arguments.out.write_bytes(rendered(figure, "png"))
