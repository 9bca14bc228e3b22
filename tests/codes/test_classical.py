from itertools import combinations

import numpy as np
import pytest

from spreadsearch.codes.constructions.gold import gold_family, preferred_pairs
from spreadsearch.codes.constructions.weil import weil_family
from spreadsearch.codes.primes import is_odd_prime
from spreadsearch.codes.registers import m_sequence, primitive_delays
from spreadsearch.errors import InputError


def correlations(family):
    spectra = np.fft.fft(family)
    return np.rint(np.fft.ifft(spectra[:, None] * spectra.conj()).real).astype(int)


def sidelobe_values(family):
    values = correlations(family)
    main = np.zeros(values.shape, bool)
    main[:, :, 0] = np.eye(len(family))
    return set(values[~main].tolist())


@pytest.mark.parametrize("degree", range(3, 11))
def test_preferred_pairs_are_all_the_three_valued_ones(degree):
    polynomials = sorted(primitive_delays(degree))
    values = correlations(np.array([m_sequence(delays) for delays in polynomials]))
    step = 2 ** ((degree + 2) // 2)
    expected = [
        (polynomials[i], polynomials[j])
        for i, j in combinations(range(len(polynomials)), 2)
        if set(values[i, j].tolist()) <= {-1, step - 1, -step - 1}
    ]
    assert sorted(preferred_pairs(degree)) == expected
    assert bool(expected) == (degree % 4 != 0)


def test_only_a_preferred_pair_makes_a_gold_family():
    family = gold_family(((2, 5), (2, 3, 4, 5)))
    assert family.shape == (33, 31)
    assert sidelobe_values(family) == {-9, -1, 7}
    for second in [(3, 5), (2, 5), (1, 6)]:
        with pytest.raises(InputError, match="not a preferred pair"):
            gold_family(((2, 5), second))


@pytest.mark.parametrize("prime", [3, 13, 67])
def test_weil_codes_follow_eulers_criterion(prime):
    square = [pow(t, prime // 2, prime) == 1 for t in range(prime)]
    expected = [
        [-1 if square[t] != square[(t + w) % prime] else 1 for t in range(prime)] for w in range(1, prime // 2 + 1)
    ]
    assert weil_family(prime).tolist() == expected


def test_primes():
    assert [n for n in range(-1, 30) if is_odd_prime(n)] == [3, 5, 7, 11, 13, 17, 19, 23, 29]
    with pytest.raises(InputError, match="odd prime"):
        weil_family(1023)


@pytest.mark.parametrize(("make", "key"), [(gold_family, ((1, 3), (2, 3))), (weil_family, 19)])
def test_indices_choose_members_and_never_wrap(make, key):
    whole = make(key)
    last = len(whole) - 1
    assert whole.dtype == np.int8
    assert np.array_equal(make(key, [last, 0, 2]), whole[[last, 0, 2]])
    for index in (-1, last + 1):
        with pytest.raises(InputError, match="indices 0 to"):
            make(key, [index])
