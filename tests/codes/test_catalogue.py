import numpy as np
import pytest

from spreadsearch import InputError, generate, load_family
from spreadsearch.cli.family_options import NAMES as NAMES_IN_HELP
from spreadsearch.codes.catalogue import NAMES
from spreadsearch.codes.repeats import exact_repeats

CLASSICAL = [("m-sequence", 63, 6), ("gold", 31, 33), ("kasami", 63, 8), ("weil", 31, 15), ("random", 5, 16)]


@pytest.mark.parametrize(("name", "length", "count"), CLASSICAL)
def test_every_family_ends_where_its_codes_do_and_repeats_none(name, length, count):
    family = generate(name, length, count)
    assert family.dtype == np.int8
    assert len(family) == count
    assert (np.abs(family) == 1).all()
    assert exact_repeats(family) == []
    assert np.array_equal(generate(name, length, 2), family[:2])
    for size in (count + 1, 0, -1):
        with pytest.raises(InputError, match="size"):
            generate(name, length, size)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("gold", 15), "no gold codes exist.*multiple of 4"),
        (("gold", 255), "no gold codes exist.*length 127 or 511"),
        (("gold", 4095), "no gold codes exist"),
        (("gold", 131071), "size"),
        (("gold",), "length"),
        (("kasami", 127), "even n"),
        (("weil", 1023), "1021 or 1031"),
        (("weil", 10**30), "length must be"),
        (("m-sequence", 1000), "511 or 1023"),
        (("random", 63), "size"),
        (("random", 63, 2, -1), "seed"),
        (("gps-l1ca", 1024), "has 1023 chips"),
        (("galileo-e1b",), "your own copy"),
        (("gps-l1c",), "gps-l1c-data"),
        (("m-sequence", None, None, 0, [(2, 4)]), "not primitive"),
        (("m-sequence", None, None, 0, [(2, 5), (5, 2)]), "twice"),
        (("m-sequence", 63, None, 0, [(2, 5)]), "one degree"),
        (("gold", None, None, 0, [(2, 5), (3, 5)]), "not a preferred pair"),
        (("gold", None, None, 0, [(2, 5)]), "two registers"),
    ],
)
def test_families_that_do_not_exist_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        generate(*arguments)


def test_random_codes_follow_the_seed():
    assert np.array_equal(generate("random", 63, 4, seed=1), load_family("random:length=63,size=4,seed=1"))
    assert not np.array_equal(generate("random", 63, 4, seed=1), generate("random", 63, 4))


def test_names_are_forgiving_and_the_help_has_no_others():
    assert np.array_equal(generate("GPS L1 C/A"), generate("gps_l1ca"))
    assert set(NAMES_IN_HELP.partition(" and more")[0].split(", ")) <= set(NAMES)
