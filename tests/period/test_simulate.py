import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spreadsearch.codes.registers import m_sequence, primitive_delays
from spreadsearch.errors import InputError
from spreadsearch.period.simulate import Scenario, polynomial_set, simulate


def one(seed=0, **settings):
    return simulate(Scenario(**{"lengths": (127,), "snrs_db": (200,), "samples": 2032} | settings), 1, seed).samples[0]


def test_the_papers_setting_is_one_m_sequence_times_real_data():
    symbols = one(polynomials="fixed", random_timing=False, random_phase=False).reshape(16, 127)
    symbols = np.round(symbols * m_sequence(polynomial_set(7, "fixed")[0]), 3)
    assert (symbols == symbols[:, :1]).all()
    assert set(symbols[:, 0]) == {-1, 1}


def test_qpsk_has_four_symbols_and_chips_last_several_samples():
    record = one(modulation="qpsk", random_phase=False, random_timing=False, samples_per_chip=4, samples=8192)
    assert len(set(np.round(record, 3))) == 4
    assert np.allclose(record[::4], record[3::4])


@given(st.floats(-20, 20), st.sampled_from(["m-sequence", "gold", "random"]), st.integers(0, 99))
def test_noise_has_the_stated_power(snr_db, codes, seed):
    clean, noisy = (one(seed, codes=codes, snrs_db=(snr,), carrier_offset=0.2) for snr in (200, snr_db))
    assert np.allclose(np.abs(clean), 1, atol=1e-5)
    assert -10 * np.log10(np.mean(np.abs(noisy - clean) ** 2)) == pytest.approx(snr_db, abs=0.4)


def test_a_carrier_offset_turns_the_square_at_twice_its_frequency():
    squares = [one(seed, carrier_offset=0.1) ** 2 for seed in range(20)]
    offsets = np.angle([square[1:] * square[:-1].conj() for square in squares]) / (4 * np.pi)
    assert offsets.std(axis=1).max() < 1e-5
    assert 0.07 < np.abs(offsets).max() <= 0.1


def test_gold_codes_have_three_valued_autocorrelations():
    code = one(codes="gold", random_phase=False, random_timing=False)[:127].real.round()
    assert {code @ np.roll(code, lag) for lag in range(1, 127)} == {-17, -1, 15}


def test_records_follow_the_seed():
    assert np.array_equal(one(3), one(3))
    assert not np.array_equal(one(3), one(4))


@pytest.mark.parametrize("degree", [7, 8, 9, 10])
def test_held_out_polynomials_share_no_sequence_even_backwards(degree):
    parts = [polynomial_set(degree, part) for part in ("training", "validation", "test")]
    assert sorted(taps for part in parts for taps in part) == sorted(primitive_delays(degree))
    for part in parts:
        cycles = [np.tile(m_sequence(taps), 2).tobytes() for taps in part]
        assert all(any(m_sequence(taps)[::-1].tobytes() in cycle for cycle in cycles) for taps in part)


@pytest.mark.parametrize(("settings", "cause"), [({"lengths": [100]}, "2\\^n - 1"), ({"codes": "gold"}, "no Gold")])
def test_codes_that_do_not_exist_are_refused(settings, cause):
    with pytest.raises(InputError, match=cause):
        Scenario.parse(settings)
