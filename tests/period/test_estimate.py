import numpy as np
import pytest
from scipy import signal

from spreadsearch import InputError, estimate_period
from spreadsearch.codes.registers import m_sequence
from spreadsearch.period.scenes import Emitter, simulate_scene
from spreadsearch.period.simulate import PAPER_LENGTHS, Scenario, simulate, stream

TIME = np.arange(8192)


def record(length, snr_db, **settings):
    scenario = Scenario(**{"lengths": (length,), "snrs_db": (snr_db,), "codes": "random"} | settings)
    return simulate(scenario, 1, seed=length).samples[0]


def noise(seed=0):
    return np.random.default_rng(seed).standard_normal(2 * len(TIME)).view(complex)


def tone(frequency):
    return np.exp(2j * np.pi * frequency * TIME)


def repeated(length, periods_a_bit):
    random = np.random.default_rng(length)
    return random.choice([-1, 1], length)[TIME % length] * random.choice([-1, 1], 999)[TIME // length // periods_a_bit]


@pytest.mark.parametrize("length", [16, 100, 777, 2048])
@pytest.mark.parametrize("snr_db", [-11, 30])
def test_any_period_is_found_through_a_carrier_offset(length, snr_db):
    found = estimate_period(record(length, snr_db, carrier_offset=0.4), rate=1e6)
    assert (found.period, found.seconds) == (length, length / 1e6)
    assert found.confidence > 0.99


@pytest.mark.parametrize(("length", "periods_a_bit"), [(13, 9999), (24, 20), (300, 9999)])
def test_a_code_with_slow_data_or_none_gives_no_multiple(length, periods_a_bit):
    samples = repeated(length, periods_a_bit) * tone(0.11) + 0.01 * noise()
    assert estimate_period(samples).period == length
    assert estimate_period(samples, candidates=[length, 2 * length, 4 * length, 500]).period == length


@pytest.mark.parametrize(
    ("chips", "samples_per_chip", "periods_per_symbol", "snr_db"),
    [
        ("--++---+--+-+-+++---+--+--", 4, 1, 18),  # its halves differ in two chips
        ("++-++--++-", 2, 20, 17),
        ("---++-+-+++-+-++", 1, 20, 10),
        ("----+-+-+--", 4.19, 1000, 21),  # nine periods are nearly a whole number of samples
        ("--++++-----++--+++---+++++--+-", 2.69, 1000, 20),
        ("++++-+------", 3.48, 1000, 8),  # its second half is nearly the inverse of its first
        ("-----+-", 1, 1, 22),  # nearly an unspread pulse
        ("+++---+", 9.26, 20, 6),
        ("+++++++--++++---+----+", 1, 1, 19),
    ],
)
def test_a_short_codes_tall_sidelobe_is_not_its_period(chips, samples_per_chip, periods_per_symbol, snr_db):
    emitter = Emitter([1 if chip == "+" else -1 for chip in chips], samples_per_chip, snr_db, 0.07, periods_per_symbol)
    assert estimate_period(simulate_scene([emitter], 4096)).periods == pytest.approx(
        [len(chips) * samples_per_chip], abs=0.1
    )


@pytest.mark.parametrize(("length", "seed"), [(1360, 2), (16, 41), (16, 80)])
def test_a_weak_lone_code_is_not_lost_to_doubt_about_multiples(length, seed):
    scenario = Scenario(lengths=(length,), snrs_db=(-12,), codes="random", carrier_offset=0.5)
    assert estimate_period(simulate(scenario, 1, seed).samples[0]).period == length


def test_signals_that_fall_into_step_every_fourth_period_give_no_multiple():
    random = np.random.default_rng(0)
    turns = [0.02, 0.27, 0.52, 0.02, 0.77, 0.27, 0.02]  # of each carrier, in one period
    signals = [random.choice([-1, 1], 1000)[TIME % 1000] * tone(turn / 1000) for turn in turns]
    assert estimate_period(sum(signals) + 4 * noise()).period == 1000


def test_short_records_of_upsampled_noise_have_no_period():
    assert {estimate_period(signal.resample_poly(noise(seed)[:125], 16, 1)).period for seed in range(8)} == {None}


def test_the_edges_of_a_wide_band_are_not_a_short_code():
    records = (signal.resample_poly(noise(seed)[:1900], 4, 1) for seed in range(30))
    assert {estimate_period(samples).period for samples in records} == {None}


@pytest.mark.parametrize(("length", "samples_per_chip"), [(127, 1.5), (63, 3.37), (150, 16)])
def test_periods_are_counted_in_samples_and_a_chip_is_not_one(length, samples_per_chip):
    found = estimate_period(record(length, 0, samples_per_chip=samples_per_chip, carrier_offset=0.01))
    assert found.period == pytest.approx(length * samples_per_chip, abs=0.03)


@pytest.mark.parametrize("carrier", [0, 0.23])
def test_real_samples_at_baseband_or_an_if(carrier):
    samples = (record(127, -6, samples_per_chip=3, random_phase=False) * tone(carrier)).real
    assert estimate_period(samples).period == 381
    assert estimate_period(samples, candidates=[200, 381, 500]).period == 381


def test_a_code_is_found_under_a_jammer_an_offset_and_coloured_noise():
    samples = signal.lfilter([1], [1, -0.9], record(255, -8)) + 300 * tone(0.2345) + 1000
    assert estimate_period(samples).period == 255
    assert estimate_period(samples, candidates=PAPER_LENGTHS).period == 255


NO_CODE = {
    "noise": noise(),
    "coloured": signal.lfilter([1], [1, -0.98], noise()),
    "band-limited": signal.sosfilt(signal.butter(8, 0.2, output="sos"), noise().real),
    "tone in noise": 10 * tone(0.0371) + noise(),
    "pure tone": tone(0.01),
    "rounded tone": np.round(100 * tone(0.0123)),
    "three tones": tone(0.1) + tone(0.15) + tone(-0.31) + 0.1 * noise(),
    "square wave": 9 * sum(np.sin(2 * np.pi * odd * TIME / 116) / odd for odd in range(1, 58, 2)) + noise(),
    "clicks": noise() + 500 * np.isin(TIME, [1000, 3000]),
    "silence": 0 * TIME,
    "brief": noise()[:64].real,
}


@pytest.mark.parametrize("name", NO_CODE)
def test_there_is_no_period_without_a_code_unless_candidates_insist(name):
    assert estimate_period(NO_CODE[name]).period is None
    assert estimate_period(NO_CODE[name], candidates=[17, 31]).period in (17, 31)


def unspread(kind, samples_per_symbol):
    data = np.random.default_rng(1).choice([-1, 1], (2, len(TIME)))[:, (TIME / samples_per_symbol).astype(int)]
    shapes = {
        "bpsk": data[0],
        "qpsk": data[0] + 1j * data[1],
        "on-off": data[0] + 1,
        "fsk": np.exp(1j * np.pi * np.cumsum(data[0]) / samples_per_symbol),
    }
    return shapes[kind] * tone(0.13) + 0.1 * noise()


@pytest.mark.parametrize(("kind", "symbol"), [("bpsk", 62), ("qpsk", 166.5), ("on-off", 19), ("fsk", 41.55)])
def test_the_symbols_of_an_unspread_signal_are_no_period(kind, symbol):
    assert estimate_period(unspread(kind, symbol)).period is None
    assert estimate_period(unspread(kind, symbol).real).period is None


def test_an_unspread_signal_is_mentioned():
    found = estimate_period(unspread("bpsk", 62))
    assert found.unspread_symbol == 62
    assert "unspread signal with 62 samples a symbol" in found.describe()


@pytest.mark.parametrize(
    ("method", "snr_db"), [("default", -15), ("bank", -18), ("reprocessing", -6), ("cepstrum", -6)]
)
def test_every_method_tells_the_papers_lengths_apart(method, snr_db):
    for samples, length, _ in stream(Scenario(snrs_db=(snr_db,)), 2):
        assert estimate_period(samples, candidates=PAPER_LENGTHS, method=method).period == length


@pytest.mark.parametrize("method", ["reprocessing", "cepstrum"])
def test_classical_methods_also_search(method):
    assert estimate_period(record(300, 0), method=method).period == 300
    assert estimate_period(noise(), method=method).period is None


@pytest.mark.parametrize(("carrier", "noise_level"), [(0, 4), (0.3, 1)])
def test_the_bank_names_the_polynomial(carrier, noise_level):
    data = np.random.default_rng(0).choice([-1, 1], 20)[(TIME + 99) // 511]
    samples = m_sequence((4, 9))[(TIME + 99) % 511] * data * tone(carrier) + noise_level * noise()
    found = estimate_period(samples[:6000], method="bank")
    assert (found.period, found.taps) == (511, (4, 9))


def test_the_bank_names_no_polynomial_for_another_code():
    samples = record(127, 20)[:2000]
    assert estimate_period(samples, method="bank").period is None
    assert estimate_period(samples, method="bank", candidates=[127, 255]).taps is None


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"candidates": [5000]}, "too short"),
        ({"skip": 8190}, "too short"),
        ({"candidates": [0]}, "candidates"),
        ({"candidates": [100], "method": "bank"}, "m-sequence lengths"),
        ({"method": "magic"}, "unknown method"),
        ({"rate": 0}, "rate"),
    ],
)
def test_mistakes_are_named(options, cause):
    with pytest.raises(InputError, match=cause):
        estimate_period(noise(), **options)


@pytest.mark.parametrize("name", ["gps_l1_4msps_100ms.ci8", "gps_l1_4msps_4ms.cf32"])
def test_gps_recordings(reference, name):
    assert estimate_period(reference / "data/captures" / name).period == 4000


def test_a_gps_recording_resampled_to_a_real_if(reference):
    counts = np.fromfile(reference / "data/captures/gps_l1_4msps_100ms.ci8", np.int8, 320_000)
    samples = signal.resample_poly(counts.astype(float).view(complex), 16, 7)
    found = estimate_period((samples * np.exp(0.5j * np.pi * np.arange(len(samples)))).real)
    assert found.period == pytest.approx(4000 * 16 / 7, abs=0.1)
