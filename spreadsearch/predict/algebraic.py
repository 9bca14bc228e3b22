"""The algebraic next-bit predictor: learn the taps from the facts, then decode each new fact before stepping on.

Belief propagation ranks the bits. The codewords near its surest ones then vote on the next bit, each by its likelihood
(ordered statistics: Fossorier and Lin, 1995), which comes close to the best that any predictor can do.
"""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from spreadsearch.codes.polynomials import Bits, Delays
from spreadsearch.codes.words import ONE, ZERO, Words, ones, pack
from spreadsearch.compiled import kernel
from spreadsearch.predict.facts import generator_matrix
from spreadsearch.predict.recovery.beliefs import Beliefs
from spreadsearch.predict.recovery.evidence import errors_cost
from spreadsearch.predict.recovery.massey import berlekamp_massey
from spreadsearch.predict.recovery.parity import biased_checks, common_taps, delayed_rows

_SWEEPS = 3
_BATCH = 1024  # facts decoded together
_COMPARED_FACTS = 100  # facts on which candidate taps are compared


@dataclass(frozen=True)
class Rule:
    taps: Delays
    noise: float

    def next_bits(self, windows: Bits) -> Bits:
        """The likelier bit after each row of `windows`."""
        return np.concatenate(
            [self._decode(windows[start : start + _BATCH])[0] for start in range(0, len(windows), _BATCH)]
        )

    def _decode(self, windows: Bits) -> tuple[Bits, NDArray[np.int64]]:
        """The next bits, and each window's distance from its nearest codeword."""
        length = windows.shape[1]
        beliefs = Beliefs(self.taps, windows, self.noise)
        for _ in range(_SWEEPS):
            beliefs.sweep()
        # A codeword has the next bit in a word of its own, where it counts towards no distance.
        generator = generator_matrix(self.taps, length + 1)
        rows = np.column_stack([pack(generator[:, :-1]), generator[:, -1]])
        likelihoods = (self.noise / (1 - self.noise)) ** np.arange(length + 1)
        return _vote(rows, pack(windows), beliefs.bits, np.argsort(beliefs.doubt, axis=1), likelihoods)


def learn_rule(facts: Bits) -> Rule | None:
    """The taps and noise rate that describe `facts` (one a row) most briefly, with no hints. None if nothing does."""
    length, compared = facts.shape[1], facts[:_COMPARED_FACTS]
    best, least = None, float(compared.size)
    for taps in sorted(_candidates(facts) - {()}):
        errors = int(Rule(taps, 0.1)._decode(compared)[1].sum())
        cost = (len(compared) + 1) * taps[-1] + errors_cost(compared.size, errors)
        if cost < least and taps[-1] < length:
            best, least = Rule(taps, max(errors / compared.size, 0.001)), cost
    return best


def _candidates(facts: Bits) -> set[Delays]:
    """Sparse taps from a parity search, and any taps that Berlekamp–Massey finds in more than one fact."""
    length, found = facts.shape[1], set()
    for count, degree in {
        (count, min(degree, length - 1)) for count in (2, 3, 4) for degree in (length // 3, 2 * length // 3, length - 1)
    }:
        if count <= degree and math.comb(degree, count) <= 5e6:
            hits = biased_checks(*delayed_rows(facts, degree, 1 << 16), count)
            found.add(common_taps([hit for hit in hits if hit]))
    for size in {length // 4, length // 2, 3 * length // 4, length}:
        votes = Counter(berlekamp_massey(fact[:size]).taps for fact in facts[:5000])
        found |= {taps for taps, count in votes.most_common(3) if count > 1 and taps and taps[-1] < length}
    return found


@kernel
def _vote(
    generator: Words, received: Words, decided: Bits, orders: NDArray[np.int64], likelihoods: NDArray[np.float64]
) -> tuple[Bits, NDArray[np.int64]]:
    degree, words = len(generator), received.shape[1]
    answers, nearest = np.zeros(len(received), np.uint8), np.full(len(received), len(likelihoods))
    errors, partial = np.empty(words + 1, np.uint64), np.empty(words + 1, np.uint64)
    for fact in range(len(received)):
        rows = np.zeros((degree + 3, words + 1), np.uint64)  # three rows of zeros stand for "no flip"
        for row in range(degree):
            for word in range(words + 1):
                rows[row, word] = generator[row, word]
        pivots = _eliminate(rows[:degree], orders[fact])
        for word in range(words + 1):
            errors[word] = received[fact, word] if word < words else ZERO
            for row in range(degree):
                errors[word] ^= rows[row, word] * np.uint64(decided[fact, pivots[row]])
        # Every codeword that differs from the decisions in at most three pivots, once each.
        lead = 0.0
        for first in range(degree + 1):
            for second in range(first + 1, max(degree + 1, first + 2)):
                for word in range(words + 1):
                    partial[word] = errors[word] ^ rows[first, word] ^ rows[second, word]
                for third in range(second + 1, max(degree + 1, second + 2)):
                    distance = 0
                    for word in range(words):
                        distance += int(np.int64(ones(partial[word] ^ rows[third, word])))
                    lead += likelihoods[distance] * (2.0 * (partial[words] ^ rows[third, words]) - 1)
                    nearest[fact] = min(nearest[fact], distance)
        answers[fact] = lead > 0
    return answers, nearest


@kernel
def _eliminate(rows: Words, order: NDArray[np.int64]) -> NDArray[np.int64]:
    """Give each row a position that it alone holds, as early in `order` as can be. Returns those positions."""
    pivots = np.full(len(rows), -1)
    for position in order:
        column, mask = position // 64, ONE << np.uint64(position % 64)
        for row in range(len(rows)):
            if pivots[row] < 0 and rows[row, column] & mask:
                pivots[row] = position
                for other in range(len(rows)):
                    if other != row and rows[other, column] & mask:
                        for word in range(rows.shape[1]):
                            rows[other, word] ^= rows[row, word]
                break
    return pivots
