"""Codes that are the same but for inversion or a cyclic shift. A receiver cannot tell them apart."""

import numpy as np

from spreadsearch.codes.family import Family

COMPARED_LAGS = 24


def exact_repeats(family: Family) -> list[tuple[int, int]]:
    """(first, later) for each code that equals an earlier one or its inverse, with no shift."""
    firsts: dict[bytes, int] = {}
    pairs = [(firsts.setdefault((code * code[0]).tobytes(), row), row) for row, code in enumerate(family)]
    return [(first, row) for first, row in pairs if first != row]


def repeats(family: Family, earlier: Family | None = None) -> list[tuple[int, int]]:
    """(first, later) for each code of `family` that repeats one before it. Codes of `earlier` count from below 0."""
    before = 0 if earlier is None else len(earlier)
    codes = np.concatenate([earlier, family]) if earlier is not None and before else family
    # Such codes have the same autocorrelation, and a few lags of that tell nearly all others apart.
    suspects, labels = np.arange(len(codes)), np.zeros(len(codes), np.uint64)
    for lags in np.split(np.arange(1, COMPARED_LAGS + 1) % codes.shape[1], range(4, COMPARED_LAGS, 4)):
        twice = np.tile(codes[suspects] < 0, 2)
        for lag in lags:
            changes = np.packbits(twice[:, : codes.shape[1]] ^ twice[:, lag : lag + codes.shape[1]], 1)
            labels = labels * np.uint64(1_000_003) + np.bitwise_count(changes).sum(1, np.uint64)
        if len(set(labels.tolist())) == len(labels):
            return []
        _, groups, counts = np.unique(labels, return_inverse=True, return_counts=True)
        suspects, labels = suspects[counts[groups] > 1], labels[counts[groups] > 1]
    found: list[tuple[int, int]] = []
    firsts: dict[int, list[tuple[int, bytes]]] = {}
    for index, label in zip(suspects.tolist(), labels.tolist(), strict=True):
        changes = (codes[index] != np.roll(codes[index], 1)).tobytes()  # the same for a code and its inverse
        first = next((other for other, twice in firsts.setdefault(label, []) if changes in twice), None)
        if first is None:
            firsts[label].append((index, 2 * changes))
        elif index >= before:
            found.append((first - before, index - before))
    return found
