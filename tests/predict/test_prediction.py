import json
from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest

from spreadsearch import InputError, generate, predict_bits, write_family
from spreadsearch.codes.registers import register_bits
from spreadsearch.codes.writing import EXTENSIONS
from spreadsearch.predict.recovery import search as recovery
from spreadsearch.predict.recovery.decoding import decode
from spreadsearch.predict.recovery.evidence import weigh
from spreadsearch.predict.recovery.massey import berlekamp_massey
from spreadsearch.predict.recovery.parity import parity_search
from spreadsearch.predict.recovery.soft import decisions, equal_weights
from spreadsearch.predict.recovery.triples import triple_correlation
from spreadsearch.predict.recovery.windows import sliding, whole_stream
from spreadsearch.predict.streams.reading import bit_text, read_stream

DENSE_20 = (1, 2, 3, 5, 7, 9, 10, 11, 13, 14, 17, 20)
CRC_32 = (1, 2, 4, 5, 7, 8, 10, 11, 12, 16, 22, 23, 26, 32)
GPS_CA = (2, 5, 8, 11, 16, 18, 19, 20)  # the product of its two registers
LONG_DENSE = berlekamp_massey(register_bits((1, 127), np.ones(127), 300_000)[::1001]).taps  # of degree 127
PATIENT = 600  # seconds; so that no result depends on the machine's speed


def stream(taps, length, noise=0.0, seed=0, inverted=False):
    """The noisy stream, and the clean one with 40 bits more."""
    random = np.random.default_rng(seed)
    clean = register_bits(taps, random.integers(2, size=taps[-1]), length + 40) ^ inverted
    return clean[:length] ^ (random.random(length) < noise), clean


@pytest.mark.parametrize("inverted", [False, True])
@pytest.mark.parametrize(
    ("taps", "length", "noise"),
    [
        ((3, 31), 100, 0),
        ((6, 7), 200, 0.1),
        (LONG_DENSE, 1000, 0),
        ((3, 31), 10_000, 0.25),
        ((13, 31), 100_000, 0.35),
        (DENSE_20, 10_000, 0.2),
        (GPS_CA, 10**6, 0.45),
        (CRC_32, 10**5, 0.1),
        ((1, 127), 5000, 0.2),
    ],
)
def test_the_exact_register_with_no_hints(taps, length, noise, inverted):
    noisy, clean = stream(taps, length, noise, inverted=inverted)
    found = predict_bits(noisy, 40, seconds=PATIENT)
    assert (found.taps, found.inverted, found.state) == (taps, inverted, bit_text(clean[: taps[-1]] ^ inverted))
    assert found.corrected + found.next == bit_text(clean)
    assert found.noise == np.mean(noisy != clean[:length])


@pytest.mark.parametrize(
    ("method", "taps", "length", "noise"),
    [
        (whole_stream, LONG_DENSE, 20_000, 0.005),
        (sliding, CRC_32, 10**5, 0.12),
        (parity_search, (1, 2, 5, 61), 10_000, 0.15),
        (triple_correlation, DENSE_20, 10_000, 0.25),
    ],
)
def test_each_method_alone(method, taps, length, noise):
    noisy, clean = stream(taps, length, noise, seed=1, inverted=True)
    found = next(
        guess for guess in method(noisy, equal_weights(noisy)) if guess and weigh(guess, noisy).evidence > 1000
    )
    assert np.array_equal(found.bits(len(clean)), clean)


def test_a_gold_code_is_not_taken_for_one_of_its_two_registers(monkeypatch):
    first, second = (register_bits(taps, np.ones(10), 200_000) for taps in ((3, 10), (2, 3, 6, 8, 9, 10)))
    gold = first ^ np.roll(second[:1023], 5)[np.arange(200_000) % 1023]
    halves = [recovery.register_through((3, 10), first, shift) for shift in range(1023)]
    half = max(halves, key=lambda register: abs((register.bits(1023) ^ gold[:1023]).mean() - 0.5))
    inverted = bool((half.bits(1023) ^ gold[:1023]).mean() > 0.5)
    decoy = recovery.Register(half.taps, half.state, inverted)
    assert weigh(decoy, gold).evidence > 100
    monkeypatch.setattr(recovery, "_METHODS", {"decoy": lambda *stream: iter([decoy])} | recovery._METHODS)
    assert predict_bits(gold, seconds=PATIENT).taps == GPS_CA


@pytest.mark.parametrize("change", ["slip", "inversion", "other register"])
def test_the_next_bits_follow_the_end_of_a_stream_that_changes(change):
    noisy, clean = stream((3, 31), 6000, 0.05)
    head = {"slip": noisy[1:4001], "inversion": noisy[:4000] ^ 1, "other register": stream((5, 23), 4000, 0.05)[0]}
    found = predict_bits(np.concatenate([head[change], noisy[4000:]]), 40, seconds=PATIENT)
    assert (found.taps, found.next) == ((3, 31), bit_text(clean[6000:]))
    assert abs(found.start - 4000) < 30


def test_nothing_is_predicted_after_the_register_has_stopped():
    bits = np.concatenate([stream((3, 31), 1000)[0], np.random.default_rng(1).integers(2, size=80)])
    found = predict_bits(bits, seconds=PATIENT)
    assert (found.taps, found.next) == ((3, 31), None)
    assert abs(found.stop - 1000) < 10


def test_a_stream_longer_than_the_search_is_corrected_throughout(monkeypatch):
    monkeypatch.setattr(recovery, "_SEARCHED", 2000)
    noisy, clean = stream((3, 31), 9000, 0.05)
    assert predict_bits(noisy, seconds=PATIENT).corrected == bit_text(clean[:9000])


@pytest.mark.parametrize("share", [0, 0.05, 0.3, 0.5])
@pytest.mark.parametrize("length", [1, 2, 13, 20, 40, 70, 200])
def test_coin_tosses_give_no_register(length, share):
    found = predict_bits(np.random.default_rng(length).random(length) < share, seconds=PATIENT)
    assert (found.taps, found.next, found.timed_out) == (None, None, False)


@pytest.mark.parametrize("seed", range(3))
def test_long_runs_give_no_register(seed):
    assert predict_bits(np.cumsum(np.random.default_rng(seed).random(300) < 0.05) % 2, seconds=PATIENT).taps is None


def test_the_pattern_of_text_is_not_taken_for_a_register():
    letters = np.random.default_rng(0).integers(ord("a"), ord("z"), 150, dtype=np.uint8)
    assert predict_bits(np.unpackbits(letters), seconds=PATIENT).taps is None


def test_the_search_stops_at_its_deadline(monkeypatch):
    clock = count()
    monkeypatch.setattr(recovery, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    assert recovery.find_register(np.random.default_rng(0).integers(2, size=50_000, dtype=np.uint8), 100) == (
        None,
        None,
        True,
    )
    assert next(clock) < 105


@pytest.mark.parametrize("options", [{"next": -1}, {"seconds": 0}, {"seconds": float("nan")}, {"length": 9}])
def test_bad_options(options):
    with pytest.raises(InputError, match=next(iter(options))):
        predict_bits("0110", **options)


def test_the_command(cli, tmp_path):
    noisy, clean = stream((3, 31), 2000, 0.1)
    path, fixed = tmp_path / "bits.txt", tmp_path / "fixed.npy"
    path.write_text(bit_text(noisy))
    status, out, _ = cli("predict", path, "0110", "--next", 40, "--json")
    first, second = map(json.loads, out.splitlines())
    assert (status, first["taps"], first["next"], second["taps"]) == (0, [3, 31], bit_text(clean[2000:]), None)
    assert "b[n] = b[n-3] xor b[n-31]" in cli("predict", path, "--corrected", fixed)[1]
    assert np.array_equal(read_stream(fixed).bits, clean[:2000])
    assert cli("predict", path, "--corrected", fixed)[0] == 2
    assert cli("predict", tmp_path / "missing.txt")[0] == 2


@pytest.mark.parametrize("order", ["big", "little"])
def test_packed_bits_give_their_register_in_either_order(tmp_path, order):
    bits = register_bits((18, 23), np.random.default_rng(0).integers(2, size=23), 4032)
    np.packbits(bits[:4000], bitorder=order).tofile(tmp_path / "a.bin")
    found = predict_bits(tmp_path / "a.bin")
    assert (found.taps, found.next) == ((18, 23), "".join(map(str, bits[4000:])))


def soft_stream(taps, length, deviation, seed=0):
    clean = stream(taps, length, seed=seed)[1]
    return 1 - 2.0 * clean[:length] + deviation * np.random.default_rng(seed).standard_normal(length), clean


@pytest.mark.parametrize("scale", [1e-9, 1, 300])
def test_soft_values_of_any_scale(scale):
    values, clean = soft_stream((6, 7), 500, 0.8)
    found = predict_bits(scale * values, 40, seconds=PATIENT)
    assert (found.taps, found.inverted, found.corrected + found.next) == ((6, 7), False, bit_text(clean))


def test_soft_values_decode_what_their_signs_cannot():
    def wins(taps, length, deviation):
        for seed in range(8):
            values, clean = soft_stream(taps, length, deviation, seed)
            bits, weights = decisions(values)
            guesses = (filter(None, decode(taps, bits, each)) for each in (equal_weights(bits), weights))
            yield [any(np.array_equal(guess.bits(len(clean)), clean) for guess in each) for each in guesses]

    for case in [(DENSE_20, 100, 1.6), ((1, 127), 1500, 1.8)]:  # by the transform, and by belief propagation
        hard, soft = np.sum(list(wins(*case)), axis=0)
        assert soft >= hard + 2, (case, hard, soft)


def test_a_zero_is_an_erasure():
    clean = stream((3, 31), 3000)[1]
    values = (2 - 4.0 * clean[:3000]) * (np.random.default_rng(1).random(3000) < 0.5)
    assert predict_bits(values, 40, seconds=PATIENT).next == bit_text(clean[3000:])


PN9 = register_bits((5, 9), np.ones(9), 1640)


@pytest.mark.parametrize("order", ["big", "little"])
@pytest.mark.parametrize("write", [lambda octets: octets.tobytes().hex(), lambda octets: ", ".join(map(str, octets))])
def test_the_bit_order_of_bytes_in_text_is_found(tmp_path, order, write):
    (tmp_path / "a.txt").write_text(write(np.packbits(PN9[:1600], bitorder=order)))
    found = predict_bits(tmp_path / "a.txt", 40, seconds=PATIENT)
    assert (found.taps, found.step, found.next) == ((5, 9), 1, bit_text(PN9[1600:]))
    assert ("lowest bit first" in (found.note or "")) == (order == "little")


def test_the_bit_order_of_words_is_found(tmp_path):
    words = np.packbits(PN9[:1600], bitorder="little").view("<u4")
    (tmp_path / "a.c").write_text(f"uint32_t pn9[] = {{{', '.join(map(hex, words))}}};")
    found = predict_bits(tmp_path / "a.c", 40, seconds=PATIENT)
    assert (found.taps, found.next) == ((5, 9), bit_text(PN9[1600:]))


def test_hex_as_an_argument(cli):
    assert "taps       5, 9" in cli("predict", np.packbits(PN9[:64]).tobytes().hex(), "--format", "hex")[1]


@pytest.mark.parametrize(("hold", "noise"), [(2, 0), (3, 0.05), (5, 0), (8, 0), (40, 0.3)])
@pytest.mark.parametrize("inverted", [False, True])
def test_held_bits_give_the_register_itself(hold, noise, inverted):
    clean = np.repeat(stream((3, 31), 600, inverted=inverted)[1], hold)[1:]
    known = clean[: 600 * hold]
    found = predict_bits(known ^ (np.random.default_rng(0).random(len(known)) < noise), 40, seconds=PATIENT)
    assert (found.taps, found.step, found.held, found.inverted) == ((3, 31), hold, True, inverted)
    assert found.next == bit_text(clean[len(known) :][:40])
    assert f"held {hold} times" in found.note


def test_a_register_that_steps_once_a_byte():
    states = np.lib.stride_tricks.sliding_window_view(register_bits((2, 3, 4, 8), np.ones(8), 212), 8)
    found = predict_bits(np.packbits(states[:200]).tobytes(), 40, seconds=PATIENT)
    assert (found.taps, found.step, found.held) == ((2, 3, 4, 8), 8, False)
    assert (found.next, "once a byte" in found.note) == (bit_text(states[200:].ravel()), True)


@pytest.mark.parametrize("suffix", EXTENSIONS)
def test_one_code_of_a_family(tmp_path, cli, suffix):
    family = generate("m-sequence", delays=[(5, 9), (4, 9)])
    write_family(family, both := tmp_path / f"both{suffix}")
    write_family(family[0], one := tmp_path / f"one{suffix}")
    assert (predict_bits(one).taps, predict_bits(one).length, predict_bits(both, code=2).taps) == ((5, 9), 511, (4, 9))
    for choice in ((), ("--code", 0), ("--code", 3)):
        status, _, error = cli("predict", both, *choice)
        assert (status, "--code" in error) == (2, True)


def test_a_family_by_name():
    assert predict_bits("gps-l1ca", code=7, seconds=PATIENT).taps == GPS_CA
    assert predict_bits("m-sequence", length=127).taps == predict_bits("m-sequence:length=127").taps == (1, 7)
