import csv

import numpy as np
import pytest

from spreadsearch import InputError, generate, load_family
from spreadsearch.codes.loading import load_labelled
from spreadsearch.codes.signals.gnss import SIGNALS, signals_of_length
from spreadsearch.codes.signals.in_use import codes_in_use

# The codes summed, and the start of their SHA-256, from PocketSDR, GNSS-DSP-tools and NavIC's draft specification.
CHECKSUMS = {
    "gps-l1ca": (210, "bd81c7186925a951"),
    "gps-l1c-pilot": (210, "bc31b3c842dfe01b"),
    "gps-l1c-data": (210, "6a06dbe80af410cb"),
    "gps-l1c-overlay": (210, "adc9107fea1f961c"),
    "beidou-b1c-overlay": (63, "68e9c02e1384b99d"),
    "beidou-b1i": (63, "11855f7da3a70c99"),
    "navic-l1-pilot": (64, "04b73e658aa4637d"),
    "navic-l1-data": (64, "75402668e770677a"),
    "navic-l1-overlay": (64, "a4c5091ccdc00cea"),
    "gps-l5i": (63, "9f41694ff42b47df"),
    "gps-l5q": (63, "d859e49d1a0dbbfd"),
    "galileo-e5a-i": (50, "03fd7216fe3a0d65"),
    "galileo-e5a-q": (50, "e9a6d0a158b9047d"),
    "beidou-b2a-data": (63, "1901038582693485"),
    "beidou-b2a-pilot": (63, "9c29c17e53a1f7be"),
}
USUAL_SIZES = {"gps-l1ca": 32, "gps-l5i": 32} | {
    f"{s}1c-{c}": 63 for s in ("gps-l", "beidou-b") for c in ("pilot", "data")
}
FIRST, LAST = slice(24), slice(-24, None)


def load(source):
    return load_labelled([source])[0]


def number(chips):
    return int("".join("1" if chip < 0 else "0" for chip in chips), 2)


@pytest.mark.parametrize("name", CHECKSUMS)
def test_signals_have_the_checksums_of_other_generators(name):
    size, checksum = CHECKSUMS[name]
    assert load(f"{name}:size={size}").checksum.startswith(checksum)


def test_every_signal_of_the_reference_is_among_them(reference):
    rows = csv.DictReader((reference / "data/deployed.csv").read_text().splitlines())
    assert {(int(row["size"]), row["sha256"]) for row in rows} == set(CHECKSUMS.values())


@pytest.mark.parametrize("name", USUAL_SIZES)
def test_signals_equal_their_tables(name, reference):
    family = generate(name)
    lines = (reference / "data/codes" / f"{name.replace('-', '_')}.txt").read_text().split()
    assert [number(code) << 4 * len(lines[0]) - len(code) for code in family] == [int(line, 16) for line in lines]


@pytest.mark.parametrize(
    ("name", "prn", "chips", "value"),
    [
        ("gps-l1ca", 1, slice(32), 0xC83949E5),  # inverted polarity would show here
        ("gps-l5i", 1, LAST, 0o65654756),  # and a register restarted at the wrong period here
        ("gps-l1c-pilot", 1, FIRST, 0o05752067),
        ("gps-l1c-pilot", 1, LAST, 0o20173742),
        ("gps-l1c-data", 1, FIRST, 0o77001425),
        ("gps-l1c-data", 1, LAST, 0o52231646),
        ("gps-l1c-overlay", 1, slice(11), 0o3266),
        ("beidou-b1c-pilot", 1, FIRST, 0o71676756),
        ("beidou-b1c-pilot", 1, LAST, 0o13053205),
        ("beidou-b1c-data", 1, FIRST, 0o53773116),
        ("beidou-b1c-data", 1, LAST, 0o42711657),
        ("beidou-b2a-data", 1, FIRST, 0o26771056),
        ("beidou-b2a-data", 1, LAST, 0o42646672),
        ("beidou-b2a-pilot", 1, FIRST, 0o26772435),
        ("beidou-b2a-pilot", 1, LAST, 0o05133452),
        ("beidou-b2a-pilot-overlay", 1, FIRST, 0o32063050),
        ("beidou-b2a-pilot-overlay", 1, LAST, 0o65322167),
        ("galileo-e5a-i", 1, FIRST, 0x3CEA9D),
        ("galileo-e5a-q", 1, FIRST, 0x515537),
        ("navic-l1-data", 1, FIRST, 0o46555656),
        ("navic-l1-data", 1, LAST, 0o37436405),
        ("navic-l1-data", 16, FIRST, 0o57305474),
        ("navic-l1-data", 16, LAST, 0o01701545),
        ("navic-l5", 1, slice(10), 0o130),
        ("navic-s", 1, slice(10), 0o1420),
    ],
)
def test_the_specifications_check_chips(name, prn, chips, value):
    assert number(load_family(name, prn=prn)[0, chips]) == value


@pytest.mark.parametrize("name", SIGNALS)
def test_a_name_gives_its_usual_codes_unless_more_are_asked_for(name):
    usual, whole = load(name), load(f"{name}:prn=all")
    size, length = whole.chips.shape
    assert len(usual.chips) == USUAL_SIZES.get(name, len(usual.chips))
    assert length == SIGNALS[name].length
    assert np.array_equal(usual.chips, whole.chips[: len(usual.chips)])
    assert np.array_equal(generate(name, size=size), whole.chips)
    assert np.array_equal(load_family(f"{name}:prn={size}"), whole.chips[-1:])
    assert len({code.tobytes() for code in whole.chips}) == size - (name == "gps-l1ca")  # PRN 37 is PRN 34
    for option in ("size", "prn"):
        with pytest.raises(InputError, match=str(size)):
            load(f"{name}:{option}={size + 1}")
    usual.chips[:] = 1
    assert (load(name).chips < 0).any()


@pytest.mark.parametrize("name", [name for name in SIGNALS if name.endswith("-overlay")])
def test_an_overlay_has_a_chip_for_each_period_of_its_code(name):
    stem = name.removesuffix("-overlay")
    overlay, family = load(name), load(stem if stem in SIGNALS else f"{stem}-pilot")
    assert overlay.chip_rate * family.chips.shape[1] == family.chip_rate
    assert overlay.prns in (family.prns, (1,))


def test_the_signals_of_a_length():
    found = {signal.name: (len(signal.prns), signal.chip_rate) for signal in signals_of_length(1023)}
    assert found == {"gps-l1ca": (210, 1.023e6), "navic-l5": (14, 1.023e6), "navic-s": (14, 1.023e6)}
    assert [codes_in_use(length).shape for length in (2046, 20)] == [(63, 2046), (0, 20)]
