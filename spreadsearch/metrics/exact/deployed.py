"""A family against the signals in orbit that have its length, to show that it shares no code with them."""

from typing import NamedTuple

from spreadsearch.codes.family import Family
from spreadsearch.codes.signals.gnss import signals_of_length
from spreadsearch.metrics.blocks import BlockMap
from spreadsearch.metrics.correlations.neighbour import Neighbour
from spreadsearch.metrics.exact.neighbours import interference

UNRELATED = 7.0  # times √L: among 10¹⁰ sidelobes of independent codes, one passes this about one time in forty


class Closest(NamedTuple):
    """The worst pair at rest, chip for chip, over even and odd correlation."""

    peak: int
    row: int  # of our code
    prn: int  # of theirs
    related: bool  # higher than independent codes reach


def against_deployed(family: Family, map: BlockMap) -> dict[str, Closest]:
    length, found = family.shape[1], {}
    for signal in (signals := signals_of_length(length)):
        neighbour = Neighbour.of(signal, length, None, None, 0)
        _, curve, pairs, _ = interference(family, neighbour, map, among=len(signals))[0]
        peak, (ours, theirs) = round(curve[0]), pairs[0].tolist()
        found[signal.name] = Closest(peak, ours, signal.prns[theirs], peak > UNRELATED * length**0.5)
    return found
