"""Family files with PRNs and a record, as release 0.3.0 wrote them, still open whole."""

from pathlib import Path

import pytest

from spreadsearch.codes.loading import load_labelled

FOLDER = Path(__file__).parents[1] / "released/2"
COMMAND = "spreadsearch generate gold --delays 2,5 --delays 2,3,4,5 --size 4"


def m_sequence(*delays):
    bits = [1] * 5
    while len(bits) < 31:
        bits.append(sum(bits[-delay] for delay in delays) % 2)
    return bits


@pytest.mark.parametrize("suffix", ["toml", "mem", "coe", "vhd", "h", "txt", "bits", "parquet", "mat", "csv"])
def test_a_released_file_opens_whole(suffix):
    (family,) = load_labelled([FOLDER / f"pairs.{suffix}"])
    u, v = m_sequence(2, 5), m_sequence(2, 3, 4, 5)
    assert family.chips.tolist() == [[1 - 2 * (u[t] ^ v[t - delay]) for t in range(31)] for delay in range(4)]
    assert family.prns == (201, 201, 202, 202)
    if suffix != "csv":  # which has no room for a record
        assert (family.chip_rate, str(family.modulation)) == (2_046_000, "boc(1,1)")
        assert family.provenance == {"command": COMMAND, "seed": "7", "release": "0.3.0"}
    if suffix == "toml":
        assert (family.table.generator.name, [row["delay"] for row in family.table.rows]) == ("gold", [0, 1, 2, 3])
