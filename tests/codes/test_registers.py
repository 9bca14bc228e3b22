import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spreadsearch.codes.registers import is_primitive, m_sequence, primitive_delays, register_bits
from spreadsearch.errors import InputError


def one_bit_at_a_time(delays, state, count):
    bits = list(state)
    while len(bits) < count:
        bits.append(sum(bits[-delay] for delay in delays) % 2)
    return bits[:count]


@given(st.sets(st.integers(1, 70), min_size=1, max_size=6), st.integers(0, 3000), st.integers(0, 99))
def test_blocks_give_the_bits_of_the_recurrence(delays, count, seed):
    state = np.random.default_rng(seed).integers(0, 2, max(delays)).tolist()
    assert register_bits(delays, state, count).tolist() == one_bit_at_a_time(delays, state, count)


@pytest.mark.parametrize(("delays", "expected"), [((1, 3), "1110100"), ((2, 3), "1110010")])
def test_taps_are_read_in_the_right_order(delays, expected):
    assert "".join(map(str, register_bits(delays, [1, 1, 1], 7))) == expected
    assert m_sequence(delays).tolist() == [1 - 2 * int(bit) for bit in expected]


def test_a_polynomial_of_short_period_is_refused():
    with pytest.raises(InputError, match="not primitive"):
        m_sequence((2, 4))


@pytest.mark.parametrize("degree", range(2, 9))
def test_primitive_means_that_every_state_is_visited(degree):
    maximal = set()
    for mask in range(1 << degree - 1):
        delays = (*(delay for delay in range(1, degree) if mask >> delay - 1 & 1), degree)
        bits = one_bit_at_a_time(delays, [1] * degree, 2**degree + degree)
        states = {tuple(bits[start : start + degree]) for start in range(2**degree)}
        assert is_primitive(delays) == (len(states) == 2**degree - 1)
        if is_primitive(delays):
            maximal.add(delays)
    assert sorted(primitive_delays(degree)) == sorted(maximal)


@pytest.mark.parametrize(("degree", "count"), [(10, 60), (13, 630), (16, 2048), (17, 7710)])
def test_there_are_totient_over_degree_polynomials(degree, count):
    polynomials = primitive_delays(degree)
    assert len(set(polynomials)) == count
    assert all(map(is_primitive, polynomials[:: count // 20]))


@pytest.mark.parametrize(
    ("delays", "state"), [((), []), ((0, 3), [1, 1, 1]), ((3, 3), [1, 1, 1]), ((1, 3), [1, 1]), ((1, 3), [1, -1, 1])]
)
def test_a_malformed_register_is_refused(delays, state):
    with pytest.raises(InputError):
        register_bits(delays, state, 10)
