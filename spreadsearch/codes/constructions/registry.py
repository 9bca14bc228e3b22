"""The constructions by name. `generate`, tables, baselines and the generator search all find them here."""

from collections.abc import Sequence
from functools import lru_cache

from spreadsearch.codes.constructions.base import Construction
from spreadsearch.codes.constructions.gold import Gold, TruncatedGold
from spreadsearch.codes.constructions.kasami import Kasami, LargeKasami
from spreadsearch.codes.constructions.m_sequences import MSequences
from spreadsearch.codes.constructions.sidelnikov import Sidelnikov
from spreadsearch.codes.constructions.walsh import Walsh
from spreadsearch.codes.constructions.weil import PaddedWeil, TruncatedWeil, Weil
from spreadsearch.codes.constructions.z4 import Z4

_ALL = (MSequences, Gold, Kasami, LargeKasami, Weil, Sidelnikov, Z4, Walsh, TruncatedGold, PaddedWeil, TruncatedWeil)
CONSTRUCTIONS: dict[str, type[Construction]] = {kind.name: kind for kind in _ALL}


@lru_cache(maxsize=32)
def variants(name: str, length: int) -> Sequence[Construction]:
    """Its generators at this length, the usual one first. There are none if it does not exist there."""
    kind = CONSTRUCTIONS[name]
    return kind.variants(length) if kind.exists(length) else []


@lru_cache(maxsize=32)
def free_variants(name: str, length: int) -> Sequence[Construction]:
    """Those from which no signal in orbit takes its codes."""
    return [each for each in variants(name, length) if not each.in_use]
