"""The constructions have their known correlation values, and their tables read back."""

import tomllib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spreadsearch import InputError, generate, load_family, measure, write_family
from spreadsearch.codes.catalogue import generator_table
from spreadsearch.codes.constructions.registry import CONSTRUCTIONS, variants
from spreadsearch.codes.constructions.table import GeneratorTable
from spreadsearch.codes.constructions.weil import PaddedWeil, TruncatedWeil
from spreadsearch.codes.formats.generator_table import read_table, table_text
from spreadsearch.codes.labelled import LabelledFamily
from spreadsearch.codes.loading import load_labelled
from tests.manual_generators import built_by_the_manual

GPS = """
generator = "gold"
length = 1023
delays = [[3, 10], [2, 3, 6, 8, 9, 10]]
codes = [
  { prn = 1, delay = 5, first = "1440" },
  { prn = 2, delay = 6, first = "1620" },
  { prn = 5, delay = 17, first = "1133" },
]
"""


def even_values(family):
    spectra = np.fft.fft(family)
    values = np.rint(np.fft.ifft(spectra[:, None] * spectra.conj()).real).astype(int)
    values[range(len(family)), range(len(family)), 0] = values[0, 0, 1]
    return set(np.unique(values).tolist())


@pytest.mark.parametrize("degree", [4, 6, 8])
def test_kasami_codes_have_three_values_and_the_large_set_five(degree):
    length, root = 2**degree - 1, 2 ** (degree // 2)
    small, large = generate("kasami", length), generate("large-kasami", length)
    assert (len(small), len(large)) == (root, root**3)
    assert np.array_equal(large[:root], small)
    assert even_values(small) == {-1, root - 1, -root - 1}
    some = large[np.random.default_rng(0).permutation(len(large))[:100]]
    assert even_values(some) == {-1, root - 1, -root - 1, 2 * root - 1, -2 * root - 1}


@pytest.mark.parametrize(
    ("name", "size", "length", "peak"),
    [
        ("z4", 16, 62, 10),
        ("z4", 256, 1022, 34),
        ("z4", 100, 2046, 66),
        ("z4", 40, 4094, 66),
        ("sidelnikov", 63, 1800, 88),
        ("sidelnikov", 100, 4092, 132),
        ("large-kasami", 100, 4095, 129),
    ],
)
def test_even_peaks_are_the_known_ones(name, size, length, peak):
    figures = measure(generate(name, length, size))
    assert max(figures["peak_even_auto"], figures["peak_even_cross"]) == peak


def test_walsh_codes_are_sylvesters_rows():
    matrix = np.kron(np.kron(two := np.array([[1, 1], [1, -1]]), two), two)
    assert np.array_equal(generate("walsh", 8), matrix)


def test_refitted_weil_codes_are_those_of_gps_l1c_and_beidou_b1c():
    padded, truncated = variants("padded-weil", 10230)[-1], variants("truncated-weil", 10230)[-1]
    assert padded == PaddedWeil(length=10230, prime=10223, padding="0110100")
    assert truncated == TruncatedWeil(length=10230, prime=10243)
    for generator, row, first, last in [
        (padded, "index = 5111, insertion = 412", "05752067", "20173742"),
        (truncated, "index = 796, truncation = 7575", "71676756", "13053205"),
    ]:
        head = table_text(GeneratorTable.of(generator, [0])).partition("codes = ")[0]
        code = read_table(f'{head}codes = [{{ {row}, first = "{first}", last = "{last}" }}]').chips[0]
        assert generator.in_use
        assert generator.makes(code)


@pytest.mark.parametrize("name", CONSTRUCTIONS)
@given(st.integers(0, 2**32))
def test_any_table_reads_back_and_the_manual_builds_it(name, seed):
    random = np.random.default_rng(seed)
    length = int(random.choice([length for length in range(2, 260) if CONSTRUCTIONS[name].exists(length)]))
    generator = (found := variants(name, length))[random.integers(len(found))]
    members = [0, generator.count - 1, int(random.integers(generator.count))]
    points = random.integers(generator.points, size=3)
    text, codes = table_text(GeneratorTable.of(generator, members, points)), generator.codes(members, points)
    assert np.array_equal(read_table(text).chips, codes)
    assert table_text(read_table(text).table) == text
    assert built_by_the_manual(tomllib.loads(text)) == (codes < 0).tolist()


@pytest.mark.parametrize(
    ("name", "length"),
    [("gold", 511), ("kasami", 255), ("large-kasami", 255), ("sidelnikov", 330), ("z4", 254), ("truncated-gold", 300)],
)
def test_a_generator_knows_its_own_codes(name, length):
    own, other = variants(name, length)[1], variants(name, length)[0]
    code = own.codes([7], 45)[0]
    assert own.makes(code)
    assert own.makes(-code)
    assert not other.makes(code)


def test_a_table_keeps_its_labels(tmp_path):
    table, provenance = generator_table("z4", 62, 3), {"a key": 'a "text" \\ on\ntwo lines, é\x7f'}
    write_family(LabelledFamily("", table.chips(), (7, 8, 9), 1e6, None, provenance, table=table), tmp_path / "a.toml")
    (family,) = load_labelled([f"{tmp_path}/a.toml:prn=9+{tmp_path}/a.toml:prn=7"])
    assert (family.prns, family.chip_rate, family.provenance) == ((9, 7), 1e6, provenance)
    assert family.table == table.take([2, 0])
    assert np.array_equal(family.chips, generate("z4", 62)[[2, 0]])
    with pytest.raises(InputError, match="have none"):
        write_family(family.chips, tmp_path / "b.toml")


@pytest.mark.parametrize(
    "text",
    [
        GPS,
        "\ufeff" + GPS.replace("\n", "\r\n\r\n"),
        GPS.upper(),
        GPS.replace('"', "“"),
        GPS.replace("1440", "1 440"),
    ],
)
def test_a_table_typed_from_the_specification_of_gps_is_its_codes(tmp_path, text):
    (tmp_path / "GPS.TOML").write_bytes(text.encode())
    assert np.array_equal(load_family(tmp_path / "GPS.TOML"), generate("gps-l1ca")[[0, 1, 4]])


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("delay = 6", "delay = 7", "PRN 2: its parameters give first = 1710, not 1620"),
        ("delay = 6", "delay = 1023", "from 0 to 1022"),
        ("delay = 6", "dely = 6", "use delay"),
        ("delay = 6", 'delay = 6, states = ["1111111111", "1111111111"]', "give the states"),
        ("delay = 6", 'states = ["1111111111", "111"]', "10 bits"),
        ('"1620"', "1620", "in quotes"),
        ("prn = 2", 'prn = "two"', "whole number"),
        ('"gold"', '"silver"', "no generator"),
        ("1023", "1000", "length 511 or 1023"),
        ("1023", "99999999999", "length must be"),
        ("[3, 10]", "[7, 10]", "not a preferred pair"),
        ("[3, 10]", "[]", "positive integers"),
        ("codes =", "rows =", "needs `generator`"),
        ("length", "spreadsearch_generator = 2\nlength", "upgrade"),
        ("},\n]", "", "not valid TOML"),
    ],
)
def test_a_faulty_table_is_refused(tmp_path, right, wrong, message):
    (tmp_path / "gps.toml").write_text(GPS.replace(right, wrong))
    with pytest.raises(InputError, match=message):
        load_family(tmp_path / "gps.toml")
