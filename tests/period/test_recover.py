import numpy as np
import pytest
from scipy import signal

from spreadsearch import generate, load_family
from spreadsearch.codes.registers import m_sequence, primitive_pair
from spreadsearch.period.chips.extraction import extract
from spreadsearch.period.chips.naming import Identity, identities
from spreadsearch.period.recover import recover_codes
from spreadsearch.period.scenes import Emitter, simulate_scene

CODES = np.random.default_rng(0).choice([-1, 1], (3, 127))
GPS_REGISTERS = ((3, 10), (2, 3, 6, 8, 9, 10))
TIME = np.arange(30_000)


def wrong(chips, code):
    """By plain sums over every phase."""
    chips = np.where(chips < 0, -1, 1)
    return (1 - max(abs(np.roll(chips, shift) @ code) for shift in range(len(code))) / len(code)) / 2


@pytest.mark.parametrize("periods_per_symbol", [1, 20])
@pytest.mark.parametrize("carriers", [(-0.004, 0.0013, 0.007), (0, 0, 0)])
def test_three_codes_of_equal_power_come_apart(periods_per_symbol, carriers):
    emitters = [Emitter(code, 3.5, -15, shift, periods_per_symbol) for code, shift in zip(CODES, carriers, strict=True)]
    found = extract(simulate_scene(emitters, 120 * 445), 444.5)
    assert len(found) == 3
    assert all(min(wrong(each.log_ratios, code) for each in found) < 0.02 for code in CODES)


def test_each_transmitter_is_measured_and_a_strong_one_does_not_hide_a_weak_one():
    emitters = [Emitter(CODES[0], 4, -8, -0.0023, 20), Emitter(CODES[1], 4, 12, 0.011, 20)]
    strong, weak = recover_codes(simulate_scene(emitters, 30_000), rate=4e6, identify=False).transmitters
    assert [wrong(strong.chips, CODES[1]), wrong(weak.chips, CODES[0])] == [0, 0]
    assert [strong.carrier_offset, weak.carrier_offset] == pytest.approx([44_000, -9200], abs=10)
    assert [strong.chip_rate, weak.chip_rate] == pytest.approx([1e6, 1e6], rel=1e-4)
    assert [strong.snr_db, weak.snr_db] == pytest.approx([12, -8], abs=1)
    assert weak.cn0_dbhz == pytest.approx(-8 + 66, abs=1.5)


def test_the_expected_share_of_wrong_chips_is_true():
    code = generate("random", 2000, 1)[0]
    (found,) = extract(simulate_scene([Emitter(code, 2, -15, 0.001, 20)], 100_000), 4000)
    assert 0.02 < found.wrong < 0.08
    assert wrong(found.log_ratios, code) == pytest.approx(found.wrong, abs=0.015)


def one(samples_per_chip, snr_db, carrier, **options):
    return simulate_scene([Emitter(CODES[0], samples_per_chip, snr_db, carrier)], len(TIME), **options)


RECEIVERS = {
    "one sample a chip": (lambda: one(1, -5, 0.1), 127),
    "across the band's edge": (lambda: one(2.3, 30, 0.4), 292.1),
    "one bit at a real IF": (lambda: np.sign(one(6, -5, 0.2, real=True)), 762),
    "real baseband": (lambda: np.tile(np.repeat(CODES[0], 4), 30).astype(np.float32), 508),
    "filtered": (lambda: signal.lfilter(*signal.butter(5, 0.27), one(8, 25, 0.001)).astype(np.complex64), 1016),
    "jammed": (lambda: (one(4, -6, 0.001) + 30 * np.exp(0.3j * TIME) + 50).astype(np.complex64), 508),
}


@pytest.mark.parametrize("name", RECEIVERS)
def test_a_code_comes_back_once_from_any_receiver(name):
    draw, period = RECEIVERS[name]
    (found,) = extract(draw(), period)
    assert wrong(found.log_ratios, CODES[0]) == 0


@pytest.mark.parametrize("seed", [9, 19, 22, 116, 129, 130])
def test_as_many_transmitters_as_periods_give_no_code_that_is_partly_inverted_or_anothers(seed):
    random = np.random.default_rng([seed, 9])
    count = int(random.integers(3, 10))
    periods, codes = int(random.integers(max(3, count - 2), count + 5)), random.choice([-1, 1], (count, 255))
    snr_db, symbol = random.uniform(-3, 12), int(random.choice([1, 20]))
    emitters = [Emitter(code, 3, snr_db + random.uniform(0, 6), random.uniform(-5, 5) / 765, symbol) for code in codes]
    found = extract(simulate_scene(emitters, periods * 765, seed), 765)
    assert len(found) >= count / 3 or periods < 5
    assert all(min(wrong(each.log_ratios, code) for code in codes) < 0.02 for each in found)


def test_half_chips_are_joined():
    (found,) = extract(simulate_scene([Emitter(np.outer(CODES[0], [1, -1]).ravel(), 3, -5, 0.002)], 30_000), 762)
    assert (found.split_chips, wrong(found.log_ratios, CODES[0])) == (True, 0)


NO_CHIPS = {
    "noise": lambda noise: noise,
    "coloured noise": lambda noise: signal.lfilter([1], [1, -0.95], noise),
    "tone": lambda noise: noise + np.exp(0.3j * TIME),
    "chirp": lambda noise: noise + np.exp(1j * np.pi * (TIME % 100) ** 2 / 100),
    "repeated noise": lambda noise: noise + noise[TIME % 100],
    "square wave": lambda noise: noise + np.sign(TIME % 100 - 49.5),
}


@pytest.mark.parametrize("name", NO_CHIPS)
def test_what_is_no_code_gives_no_chips_even_at_its_own_period(name):
    assert extract(NO_CHIPS[name](simulate_scene([], len(TIME))).astype(np.complex64), 100) == []


def test_codes_of_two_periods_go_to_two_files(tmp_path):
    emitters = [Emitter(CODES[0], 2, -6), Emitter(CODES[1, :100], 3, 5, 0.02)]
    paths = recover_codes(simulate_scene(emitters, 20_000), identify=False).write_chips(tmp_path / "codes.txt")
    assert [path.name for path in paths] == ["codes.txt", "codes-127.txt"]
    assert [wrong(load_family(paths[0])[0], CODES[1, :100]), wrong(load_family(paths[1])[0], CODES[0])] == [0, 0]


def test_a_noisy_code_is_named_by_its_signal_or_its_registers():
    clean = -np.roll(generate("gps-l1ca")[16], 300)
    soft = clean + 0.5 * np.random.default_rng(0).standard_normal(1023)
    errors = int(np.count_nonzero(soft * clean < 0))
    assert list(identities([soft], deployed=True)) == [Identity("gps-l1ca", 17, differing_chips=errors)]
    gold, maximal = identities([soft, m_sequence((4, 9)) * 3.0], deployed=False)
    assert (gold.gold_taps, gold.differing_chips) == (GPS_REGISTERS, errors)
    assert (maximal.describe(), maximal.gold_taps) == ("1 + x^4 + x^9", None)


@pytest.mark.parametrize(("name", "prn"), [("gps-l1ca", 194), ("navic-l5", 3), ("gps-l1c-data", 150)])
def test_every_prn_of_a_deployed_signal_is_named(name, prn):
    (code,) = load_family(f"{name}:prn={prn}")
    assert list(identities([-3.0 * np.roll(code, 77)], deployed=True)) == [Identity(name, prn, differing_chips=0)]


def test_a_short_code_is_not_named_for_resembling_an_overlay():
    two_chips_off_neuman_hofman = np.array([3.0 - 6 * int(bit) for bit in "10000100110101001111"])
    assert next(identities([two_chips_off_neuman_hofman], deployed=True)).signal is None


def test_only_a_product_of_two_primitive_polynomials_splits():
    product = np.convolve(*(np.bincount((0, *taps)) for taps in GPS_REGISTERS)) % 2
    assert primitive_pair(np.flatnonzero(product)[1:]) == GPS_REGISTERS
    assert [primitive_pair(taps) for taps in [(3, 20), (6, 20), (3, 31)]] == [None] * 3


def test_a_gps_recording_gives_its_satellites(reference):
    found = recover_codes(reference / "data/captures/gps_l1_4msps_100ms.ci8", rate=4e6)
    table = load_family(reference / "data/codes/gps_l1ca.txt", length=1023).astype(int)
    by_prn = {each.identity.prn: each for each in found.transmitters}
    assert {130, 143, 184, 194} <= by_prn.keys()  # of SBAS and QZSS, which correlation with replicas finds too
    assert None not in by_prn
    for prn in (16, 26, 29, 31):
        assert wrong(by_prn[prn].chips, table[prn - 1]) < 0.05
        assert by_prn[prn].chip_rate == pytest.approx(1.023e6, abs=10)
