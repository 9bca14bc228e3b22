import hashlib
import re
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import loadmat, savemat

from spreadsearch import InputError, generate, load_family, write_family
from spreadsearch.codes.labelled import LabelledFamily
from spreadsearch.codes.loading import load_labelled, load_neighbours
from spreadsearch.codes.modulation import Modulation
from spreadsearch.codes.prns import parse_prns, prns_text
from spreadsearch.codes.writing import EXTENSIONS

CHIPS = generate("random", 128, 4, seed=5)
CHIPS[0, [0, -1]] = -1  # so that no bit could be padding
PRNS = (201, 202, 207, 205)
AWKWARD = 'design "a*/b/*c??/\n\r" ü_SIZE {x}; spreadsearch_family 9 static inline -- PRN 7 \\'
FAMILY = LabelledFamily("mine", CHIPS, PRNS, 2.046e6, Modulation.parse("boc(1,1)"), {"command": AWKWARD, "seed": "3"})
WITH_ROOM = [suffix for suffix in EXTENSIONS if suffix not in (".npy", ".csv")]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def load(source, length=None, **options):
    return load_labelled([source], length, **options)[0]


@pytest.mark.parametrize(
    ("text", "canonical", "sub_chips", "chip_rate"),
    [
        ("BPSK", "bpsk", 1, None),
        ("bpsk( 10 )", "bpsk(10)", 1, 10.23e6),
        ("BOC (1, 1)", "boc(1,1)", 2, 1.023e6),
        ("boc(15.0,2.50)", "boc(15,2.5)", 12, 2.5575e6),
        ("boc(5,2)", "boc(5,2)", 5, 2.046e6),
    ],
)
def test_modulations(text, canonical, sub_chips, chip_rate):
    modulation = Modulation.parse(text)
    assert (str(modulation), modulation.sub_chips, modulation.chip_rate) == (canonical, sub_chips, chip_rate)
    assert {modulation} == {Modulation.parse(canonical)}
    middles = (np.arange(CHIPS.shape[1] * sub_chips) + 0.5) / sub_chips  # in chips
    subcarrier = np.sign(np.sin(np.pi * sub_chips * middles)) if "boc" in canonical else 1
    assert np.array_equal(modulation.waveform(CHIPS), CHIPS[:, middles.astype(int)] * subcarrier)


@pytest.mark.parametrize("text", ["qpsk", "boc", "boc(1,0)", "boc(1,3)", "boc(999,1)", "cboc(6,1,1/11)", "bpsk(0)"])
def test_other_modulations_are_refused(text):
    with pytest.raises(InputError, match="boc"):
        Modulation.parse(text)


@given(st.lists(st.integers(0, 12), min_size=1))
def test_a_list_of_prns_reads_back(prns):
    assert parse_prns(prns_text(prns)) == tuple(prns)


def test_pairs_are_recorded_as_one_range():
    assert prns_text([201, 201, 202, 202, 203, 203, 204, 7, 7]) == "201-203x2,204,7x2"


@pytest.mark.parametrize("suffix", WITH_ROOM)
def test_labels_read_back(suffix, monkeypatch):
    write_family(FAMILY, f"a{suffix}")
    read = load(f"a{suffix}")
    assert read.checksum == hashlib.sha256(CHIPS.tobytes()).hexdigest()
    assert (read.prns, read.chip_rate, read.modulation) == (PRNS, 2.046e6, FAMILY.modulation)
    assert read.provenance == FAMILY.provenance
    monkeypatch.setattr(time, "asctime", lambda: "another day")
    write_family(read, f"again/a{suffix}")
    assert Path(f"again/a{suffix}").read_bytes() == Path(f"a{suffix}").read_bytes()


@pytest.mark.parametrize("suffix", [*WITH_ROOM, ".csv"])
def test_pairs_keep_their_shared_prns_when_numbered_anew(suffix):
    write_family(LabelledFamily("pairs", CHIPS, (7, 7, 9, 9)), f"a{suffix}", first_prn=0)
    assert load(f"a{suffix}").prns == (0, 0, 1, 1)
    assert np.array_equal(load_family(f"a{suffix}:prn=1"), CHIPS[2:])


def test_other_programs_read_our_files_as_they_always_have():
    for suffix in (".csv", ".bits", ".parquet", ".mat"):
        write_family(FAMILY, f"a{suffix}")
    assert np.array_equal(pd.read_csv("a.csv", index_col="prn").loc[list(PRNS)], CHIPS)
    assert tuple(pd.read_parquet("a.parquet")["prn"]) == tuple(loadmat("a.mat")["prn"].ravel()) == PRNS
    assert np.loadtxt("a.bits", str).tolist() == Path("a.bits").read_text().splitlines()[1:]


def test_a_changed_chip_is_refused_unless_it_is_meant():
    write_family(FAMILY, "a.bits")
    Path("a.bits").write_text(Path("a.bits").read_text().replace("\n1", "\n0", 1))
    with pytest.raises(InputError, match=r"a\.bits:checksum=ignore"):
        load("a.bits")
    meant = load("a.bits:checksum=ignore")
    assert (meant.chips[0, 0], meant.prns, meant.provenance) == (1, PRNS, {})


def test_a_file_that_was_cut_by_hand(caplog):
    write_family(FAMILY, "a.txt")
    heading, *lines = Path("a.txt").read_text().splitlines(keepends=True)
    Path("a.txt").write_text("".join([heading, *lines[2:]]))
    with pytest.raises(InputError, match="correct the header"):
        load("a.txt")
    Path("a.txt").write_text(Path("a.txt").read_text().replace("4 codes", "2 codes"))
    assert (load("a.txt").prns, load("a.txt").chip_rate) == ((1, 2), 2.046e6)
    assert "numbered from 1" in caplog.text
    Path("a.txt").write_text(Path("a.txt").read_text().replace("201-202,", ""))
    assert load("a.txt").prns == PRNS[2:]

    write_family(FAMILY, "a.parquet")
    pq.write_table(pq.read_table("a.parquet").slice(2), "a.parquet")
    assert (load("a.parquet").prns, load("a.parquet").provenance) == (PRNS[2:], {})


def test_files_that_were_put_end_to_end_keep_their_prns():
    write_family(CHIPS[:3], "a.txt", first_prn=11)
    write_family(CHIPS[3:], "b.txt", first_prn=30)
    Path("both.txt").write_text(Path("a.txt").read_text() + Path("b.txt").read_text())
    assert load("both.txt").prns == (11, 12, 13, 30)


def hexed(code):
    return np.packbits(code < 0).tobytes().hex()


def listed(code, separator=","):
    return separator.join(map(str, code))


def as_bytes(code):
    return ", ".join(f"0x{byte}" for byte in re.findall("..", hexed(code)))


@pytest.mark.parametrize(
    ("name", "top", "row", "bottom"),
    [
        ("a.txt", "", lambda prn, code: f"PRN {prn}: {hexed(code)}", ""),
        ("a.txt", "Codes of PRN 201 to 207\n", lambda prn, code: f"{prn} {hexed(code)}", ""),
        ("a.txt", "", lambda prn, code: f"E1B Code No {prn}\n{hexed(code)[:16]}\n{hexed(code)[16:]}\n", ""),
        ("a.txt", "", lambda prn, code: f"# PRN {prn}\n{hexed(code)}", ""),
        ("a.txt", "", lambda prn, code: f"{hexed(code)}  # PRN {prn}", ""),
        ("a.txt", "", lambda prn, code: f"SV{prn} = {listed(code, ' ')}", ""),
        ("a.csv", "SVN;PRN;code\n", lambda prn, code: f"{prn - 150};{prn};{hexed(code)}", ""),
        ("a.csv", "code,prn\n", lambda prn, code: f"{hexed(code)},{prn}", ""),
        ("a.csv", "", lambda prn, code: f"{prn},{listed(code)}", ""),
        ("a.csv", "", lambda prn, code: f"G{prn},{listed(code)}", ""),
        ("a.csv", "", lambda prn, code: f"PRN_{prn},{listed(code)}", ""),
        ("a.h", "uint8_t t[4][16] = {\n", lambda prn, code: f"/* PRN {prn} */\n{{{as_bytes(code)}}},", "};"),
        ("a.h", "uint8_t t[4][16] = {\n", lambda prn, code: f"{{{as_bytes(code)}}}, // PRN {prn}", "};"),
        ("a.h", "", lambda prn, code: f"const int8_t prn{prn}[128] = {{{listed(code)}}};", ""),
        ("a.h", "", lambda prn, code: f'#define E1B_CODE_{prn} "{hexed(code)}"', ""),
        ("a.py", "codes = {\n", lambda prn, code: f'  {prn}: "{hexed(code)}",', "}"),
        ("a.json", "{", lambda prn, code: f'"G{prn}": [{listed(code)}],', '"note": "none"}'),
        ("a.json", "[", lambda prn, code: f'{{"prn": {prn}, "code": "{hexed(code)}"}},', "{}]"),
    ],
)
def test_other_peoples_labels_are_kept(name, top, row, bottom):
    Path(name).write_text(top + "\n".join(map(row, PRNS, CHIPS)) + "\n" + bottom)
    assert load(name).prns == PRNS
    assert np.array_equal(load_family(name, prn=[205, 201]), CHIPS[[3, 0]])


def test_labels_of_tables_and_arrays_are_kept():
    pd.DataFrame(CHIPS.T, columns=[f"PRN{prn}" for prn in PRNS]).to_csv("columns.csv")
    pd.DataFrame(CHIPS, index=pd.Index(PRNS, name="PRN")).to_csv("rows.csv")
    pd.DataFrame({"sv": PRNS, "code": list(CHIPS)}).to_parquet("a.parquet")
    savemat("a.mat", {"c": CHIPS.T, "PRNs": PRNS, "delay": [1, 2, 3, 4]})
    np.savez("a.npz", codes=CHIPS, prn=PRNS)
    np.savetxt("exponents.txt", np.column_stack([PRNS, CHIPS]))
    for name in ("exponents.txt", "columns.csv", "rows.csv", "a.parquet", "a.mat", "a.npz"):
        assert np.array_equal(load_family(name, prn=PRNS), CHIPS)


@pytest.mark.parametrize("cell", ["", "NaN", "#REF!", "about 202", "202.5"])
def test_a_stray_prn_does_not_number_the_codes_from_one(cell):
    write_family(FAMILY, "a.csv")
    Path("a.csv").write_text(Path("a.csv").read_text().replace("202,", f"{cell},"))
    with pytest.raises(InputError, match=f"code 2 has '{cell}' under prn"):
        load("a.csv")


def test_prns_pick_from_the_whole_of_a_construction():
    assert np.array_equal(load_family("m-sequence:prn=all", 31), generate("m-sequence", 31, 6))
    (u,), (v,) = load_family("gold:prn=16384", 16383), load_family("gold:prn=16385", 16383)
    assert np.array_equal(load_family("gold:prn=9001", 16383)[0], u * np.roll(v, 9000))
    for prn in (0, 34):
        with pytest.raises(InputError, match=f"no PRN {prn} at length 31: choose from 1-33"):
            load(f"gold:prn={prn}", 31)


@pytest.mark.parametrize("source", [("gold:prn=33,4",), ("gold:prn=2-3", "--delays", "3,5", "--delays", "1,2,3,5")])
def test_a_construction_is_written_as_its_parameters(cli, source):
    for out in ("a.toml", "a.npy"):
        assert cli("generate", *source, "--length", 31, "--first-prn", 201, "--out", out)[0] == 0
    Path("a.toml").write_text('chip_rate = "2.046 MHz"\n' + Path("a.toml").read_text() + "reviewed = 2\n")
    read = load("a.toml")
    assert np.array_equal(read.chips, np.load("a.npy"))
    assert (read.prns, read.chip_rate, read.provenance["reviewed"]) == ((201, 202), 2.046e6, "2")


def test_an_index_or_another_column_is_no_prn():
    pd.DataFrame(CHIPS).to_csv("index.csv")
    pd.DataFrame({"delay": PRNS, "code": map(hexed, CHIPS)}).to_csv("delays.csv", index=False)
    assert load("index.csv").prns == load("delays.csv").prns == (1, 2, 3, 4)


@pytest.mark.parametrize(
    "options",
    [
        "prn=5-8,12,chip_rate=2.046e+6,modulation=boc(1,1)",
        "modulation=BOC(1, 1):chip-rate=2.046 Mchip/s:prn=5-8,12",
        "PRN=5,6,7,8,12,13, size=5:modulation=boc(1,1),chip_rate=2046kHz",
    ],
)
def test_options_follow_one_another(options):
    write_family(gold := generate("gold", 31), "c++/a:b=c.npy")
    for source in ("gold", "c++/a:b=c.npy"):
        family = load(f"{source}:{options}", 31)
        assert (family.prns, family.chip_rate, str(family.modulation)) == ((5, 6, 7, 8, 12), 2.046e6, "boc(1,1)")
        assert np.array_equal(family.chips, gold[[4, 5, 6, 7, 11]])
        assert load_family(f"{source}:{options}+{source}:size=2", 31).shape == (7, 31)


def test_a_modulation_gives_a_chip_rate_only_where_there_is_none():
    assert load(CHIPS, modulation="boc(10,5)").chip_rate == 5.115e6
    assert load(FAMILY, modulation="boc(1,1)").chip_rate == 2.046e6
    assert load(FAMILY, modulation="bpsk(10)").chip_rate == 10.23e6


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("prn=1-999999999999", "too much"),
        ("prn=8-5", "rising"),
        ("prn=", "whole numbers"),
        ("prn=3,201", "no PRN 3: choose from 201-202,205,207"),
        ("chip_rate=fast", "not a frequency"),
        ("chip_rate=-1", "greater than 0"),
        ("chip_rate=inf", "finite"),
        ("modulation=qam", "give bpsk"),
    ],
)
def test_bad_options_are_refused(options, message):
    write_family(FAMILY, "a.txt")
    with pytest.raises(InputError, match=message):
        load(f"a.txt:{options}")


def test_joined_families_count_on_unless_they_have_prns():
    assert load("gold:size=2+m-sequence", 31).prns == (1, 2, 3)
    assert load("gps-l1c-pilot:size=2+gps-l1c-data:size=2").prns == (1, 2, 1, 2)


def test_neighbours_keep_their_own_lengths():
    Path("a.txt").write_text("\n".join(map(hexed, CHIPS)))
    neighbours = load_neighbours(["gps-l5i:size=2+gold:size=3", "a.txt:modulation=boc(1,1)"], 31)
    assert [each.chips.shape for each in neighbours] == [(2, 10230), (3, 31), (4, 128)]
    assert [each.chip_rate for each in neighbours] == [10.23e6, None, 1.023e6]
    for one in (CHIPS, CHIPS.tolist(), list(CHIPS), [CHIPS], [CHIPS.tolist()]):
        assert [each.chips.shape for each in load_neighbours(one)] == [(4, 128)]
    Path("padded.txt").write_text("\n".join(hexed(code) + "0" for code in CHIPS))
    with pytest.raises(InputError, match=r"padded\.txt:length=N"):
        load_neighbours(["padded.txt"], 31)
