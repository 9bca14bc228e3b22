import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from spreadsearch.codes.loading import load_labelled
from spreadsearch.errors import InputError
from spreadsearch.store.export import pack_chips, stored_family, unpack_chips


@given(arrays(np.int8, array_shapes(min_dims=2, max_dims=2, max_side=20), elements=st.sampled_from([-1, 1])))
def test_chips_survive_packing(family):
    again = unpack_chips(pack_chips(family), *family.shape)
    assert again.dtype == np.int8
    assert np.array_equal(again, family)


def test_logic_one_is_a_set_bit_and_each_code_starts_a_byte():
    assert pack_chips(np.int8([[-1, 1, 1], [1, -1, -1]])) == bytes([0b10000000, 0b01100000])


def test_a_run_is_found_by_the_start_of_its_id(folder, results, entry):
    results.commit([entry(1, run_id="abc1"), entry(2, run_id="abd2")])
    results.publish()
    assert pack_chips(stored_family(folder, " ABD")) == entry(2)["chips"]
    for run_id, cause in [("ab", "several"), ("f", "no finished run")]:
        with pytest.raises(InputError, match=cause):
            stored_family(folder, run_id)


def test_export_replaces_a_file_only_when_told_to(cli, folder, results, entry, tmp_path):
    results.commit([entry(1), entry(2)])
    results.publish()
    out = tmp_path / "family.npy"
    for number, force, status, kept in [(1, [], 0, 1), (2, [], 2, 1), (2, ["--force"], 0, 2)]:
        assert cli("export", folder, "--run", entry(number)["run_id"], "--out", out, *force)[0] == status
        assert pack_chips(np.load(out)) == entry(kept)["chips"]


def test_an_exported_file_says_how_its_codes_were_made(cli, folder, results, entry, tmp_path):
    results.commit([entry(7, version="0.3.0", chip_rate=1.023e6, modulation="boc(1,1)")])
    results.publish()
    assert cli("export", folder, "--run", "0", "--out", tmp_path / "family.txt", "--first-prn", 201)[0] == 0
    (family,) = load_labelled([tmp_path / "family.txt"])
    assert (family.prns, family.chip_rate, str(family.modulation)) == ((201, 202, 203), 1.023e6, "boc(1,1)")
    assert family.provenance.items() >= {"objective": "p6", "seed": "7", "release": "0.3.0"}.items()
