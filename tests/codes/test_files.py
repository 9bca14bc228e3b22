import pickle
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.io import savemat

from spreadsearch import InputError, generate, load_family, write_family
from spreadsearch.codes.loading import load_labelled
from spreadsearch.codes.writing import EXTENSIONS

FAMILY = generate("random", 126, 4, seed=3)
BITS = (FAMILY < 0).astype(np.uint8)


@pytest.mark.parametrize("suffix", EXTENSIONS)
@given(size=st.integers(1, 12), length=st.integers(2, 70), ones=st.sampled_from([0, 0.1, 0.5, 1]))
@example(size=1, length=2, ones=0.5)
@example(size=2, length=2, ones=0)
@example(size=12, length=64, ones=0)
def test_what_we_write_reads_back_with_no_options(tmp_path_factory, suffix, size, length, ones):
    family = np.where(np.random.default_rng(size).random((size, length)) < ones, -1, 1)
    path = tmp_path_factory.getbasetemp() / f"family{suffix}"
    write_family(family, path, overwrite=True)
    assert np.array_equal(load_family(path), family)


@pytest.mark.skipif(not shutil.which("cc"), reason="no C compiler")
def test_a_c_program_reads_the_header(tmp_path):
    write_family(FAMILY, tmp_path / "2 <b>*.h")
    (tmp_path / "main.c").write_text(
        '#include <stdio.h>\n#include "2 <b>*.h"\nint main(void) {'
        "for (int k = 0; k < FAMILY_2_B_SIZE; k++) for (int n = 0; n < FAMILY_2_B_LENGTH; n++)"
        '  printf("%d ", family_2_b_chip(k, n));\nreturn 0; }\n'
    )
    subprocess.run(["cc", "-std=c99", "-Wall", "-Werror", "main.c", "-o", "main"], cwd=tmp_path, check=True)
    assert list(map(int, subprocess.check_output([tmp_path / "main"]).split())) == FAMILY.ravel().tolist()


def test_writing_never_replaces_a_file_unasked(tmp_path):
    write_family(FAMILY, tmp_path / "a.NPY")
    with pytest.raises(InputError, match="overwrite=True"):
        write_family(-FAMILY, tmp_path / "a.NPY")
    assert np.array_equal(np.load(tmp_path / "a.NPY"), FAMILY)
    with pytest.raises(InputError, match="extension"):
        write_family(FAMILY, tmp_path / "a.json")


@pytest.mark.parametrize("array", [FAMILY, FAMILY.astype(float), BITS, BITS.astype(bool), BITS.astype(np.uint64)])
def test_arrays_of_any_type(tmp_path, array):
    np.save(tmp_path / "a.npy", array)
    savemat(tmp_path / "a.mat", {"whatever": array.T, "rate": 1.023e6, "prn": [1, 2, 3, 4], "note": "text"})
    for source in (array, tmp_path / "a.npy", tmp_path / "a.mat"):
        assert np.array_equal(load_family(source), FAMILY)


def test_npy_is_always_one_code_a_row(tmp_path):
    np.save(tmp_path / "a.npy", FAMILY.T)
    assert load_family(tmp_path / "a.npy").shape == (126, 4)


def test_mat_asks_for_the_variable_and_the_orientation(tmp_path):
    savemat(tmp_path / "a.mat", {"pilot": FAMILY[:, :9], "data": -FAMILY})
    with pytest.raises(InputError, match="variable pilot or data"):
        load_family(tmp_path / "a.mat")
    with pytest.raises(InputError, match="codes_in"):
        load_family(tmp_path / "a.mat", variable="pilot")
    assert np.array_equal(load_family(f"{tmp_path}/a.mat:variable=pilot,codes-in=rows"), FAMILY[:, :9])


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame(FAMILY),
        pd.DataFrame(BITS.T.astype(bool), columns=list("wxyz")),
        pd.DataFrame(BITS, index=pd.Index([7, 8, 9, 10], name="PRN")),
        pd.DataFrame({"name": list("wxyz"), "code": list(BITS)}),
        pd.DataFrame({"prn": range(4), "code": ["".join(map(str, code)) for code in BITS]}),
    ],
)
def test_parquet_as_pandas_writes_it(tmp_path, frame):
    frame.rename(columns=str).to_parquet(tmp_path / "a.parquet")
    assert np.array_equal(load_family(tmp_path / "a.parquet"), FAMILY)


class Trap:
    def __reduce__(self):
        return pytest.fail, ("a pickle was run",)


@pytest.mark.parametrize("name", ["a.pkl", "a.npy", "a.txt", "a.mat", "a.parquet", "objects.npy"])
def test_pickles_are_refused(tmp_path, name):
    (tmp_path / name).write_bytes(pickle.dumps(Trap()))
    np.save(tmp_path / "objects.npy", np.array([Trap()]), allow_pickle=True)
    with pytest.raises(InputError, match=name):
        load_family(tmp_path / name)


@pytest.mark.parametrize("suffix", [".npy", ".mat", ".parquet", ".txt", ".bits", ".csv"])
@pytest.mark.parametrize("share", [0, 0.8])
def test_a_cut_file_is_refused(tmp_path, suffix, share):
    write_family(FAMILY, tmp_path / f"a{suffix}")
    content = (tmp_path / f"a{suffix}").read_bytes()
    (tmp_path / f"a{suffix}").write_bytes(content[: int(share * len(content))])
    with pytest.raises(InputError):
        load_family(tmp_path / f"a{suffix}")


def test_a_later_format_is_refused(tmp_path):
    (tmp_path / "a.txt").write_text("# spreadsearch_family 2\nABCD\n")
    with pytest.raises(InputError, match="upgrade"):
        load_family(tmp_path / "a.txt")


@pytest.mark.parametrize(
    ("array", "message"),
    [
        ([[1, -1, 1], [1, 2, -1]], "row 2, column 2"),
        ([[1, -1, 0], [1, -1, -1]], "row 1, column 3"),
        ([[1, np.nan, -1]], "row 1, column 2"),
        ([[1, -1], [1]], "differ in length"),
        ([[1j, 1]], "real numbers"),
        (np.ones((2, 2, 2)), "one code a row"),
    ],
)
def test_stray_values_are_refused_with_their_place(array, message):
    with pytest.raises(InputError, match=message):
        load_family(array)


def test_a_repeated_code_is_pointed_out(caplog):
    load_family(np.vstack([FAMILY, FAMILY[1], -FAMILY[0]]))
    assert "code 5 repeats code 2, code 6 repeats code 1" in caplog.text


def test_joins_and_options_of_each_source():
    joined, other = (each.chips for each in load_labelled(["gold:size=2+m-sequence", "gps-l1ca:size=3"], 31))
    assert np.array_equal(joined, np.vstack([generate("gold", 31, 2), generate("m-sequence", 31)]))
    assert other.shape == (3, 1023)
    for source, message in [
        ("gps-l1ca", "length is 31"),
        ("gps-l1ca+gold", "one length"),
        ("gold:sise=3", "use size"),
        ("missing.txt", "check the path"),
    ]:
        with pytest.raises(InputError, match=message):
            load_family(source, 31)
