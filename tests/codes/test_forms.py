"""A random family, written in each form that people keep, comes back or is refused. It never becomes other chips."""

import io
import json
import logging
import textwrap
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat

from spreadsearch import InputError, generate, load_family, write_family
from spreadsearch.codes.loading import load_labelled
from spreadsearch.codes.writing import EXTENSIONS
from spreadsearch.period.recordings.recording import read_recording
from spreadsearch.predict.streams.reading import read_stream


def logic(family):
    return (family < 0).astype(int)


def binary(family):
    return ["".join(map(str, code)) for code in logic(family)]


def hexes(family, unit=4):
    width = -(-family.shape[1] // unit) * unit
    return [f"{int(code.ljust(width, '0'), 2):0{width // 4}X}" for code in binary(family)]


def words(family, bits, spelling="0x{:08x}"):
    return [[spelling.format(int(w, 16)) for w in textwrap.wrap(code, bits // 4)] for code in hexes(family, bits)]


def lines(pattern, rows, separator=", "):
    cells = (row if isinstance(row, str) else separator.join(map(str, row)) for row in rows)
    return "".join(pattern.replace("@", row).replace("$", str(n)) + "\n" for n, row in enumerate(cells, 1))


def wrapped(rows, width, between):
    return [
        between.join(textwrap.wrap(row if isinstance(row, str) else ", ".join(map(str, row)), width)) for row in rows
    ]


def saved(save, *arrays, **named):
    save(buffer := io.BytesIO(), *arrays, **named)
    return buffer.getvalue()


def flat(rows):
    return [cell for row in rows for cell in row]


FORMS = {
    "brackets.txt": lambda f: lines("[@,]", f, ","),
    "lists.txt": lambda f: lines("[@]", f),
    "braces.txt": lambda f: lines("{@},", logic(f)),
    "tuples.txt": lambda f: lines("(@)", f),
    "labelled_lists.txt": lambda f: "Pilot codes, 2026\n" + lines("PRN $: [@]", f),
    "printed.txt": lambda f: np.array2string(f, threshold=10**6),
    "repr.txt": lambda f: "array(" + np.array2string(f, threshold=10**6, separator=", ") + ", dtype=int8)",
    "scalars.txt": lambda f: lines("@", [str(list(code)) for code in f]),
    "nested.json": lambda f: json.dumps(f.tolist(), indent=1),
    "booleans.json": lambda f: json.dumps((f < 0).tolist()),
    "keyed.json": lambda f: json.dumps({f"G{n:02}": code for n, code in enumerate(logic(f).tolist(), 1)}, indent=2),
    "records.json": lambda f: json.dumps(
        {"title": "Codes", "rate": 1023000, "codes": [{"prn": n, "hex": code} for n, code in enumerate(hexes(f))]}
    ),
    "array.py": lambda f: (
        f'"""Codes."""\nimport numpy as np\nN = 3\nC = np.array({f.tolist()}, dtype=np.int8)  # [1]\n'
    ),
    "strings.py": lambda f: "DATA = (\n" + lines("'@',", wrapped(hexes(f), 16, "' +\n'")) + ")\n",
    "dictionary.py": lambda f: "codes = {\n" + lines('    $: "@",', binary(f)) + "}\n",
    "block.py": lambda f: 'codes = """\n' + lines("@", hexes(f)) + '""".split()\n',
    "matrix.m": lambda f: "function t = c\n% 1 0 1\nt = ...\n  [" + lines("@", logic(f), " ") + "];\nt = 1 - 2 * t;\n",
    "continued.m": lambda f: "c = int8([" + lines("@;", wrapped(f, 60, " ...\n")) + "]);\n",
    "assigned.m": lambda f: "c = zeros(6, 128);\n" + lines("c($,:) = [@];", f, " "),
    "cells.m": lambda f: "c = {" + lines("'@'", hexes(f)) + "};\n",
    "one_line.txt": lambda f: "[" + lines("@;", f, " ").replace("\n", " ") + "]",
    "chips.c": lambda f: "#define N 6\nint c[N][128] = {\n" + lines("{@}, // PRN $", wrapped(f, 70, "\n")) + "};\n",
    "flat_chips.c": lambda f: "/* {1, 0} */ int c[] = {" + wrapped([f.ravel()], 70, "\n")[0] + "};\n",
    "strings.h": lambda f: (
        "double R = 2.5e6;\nchar C[6][33] = {\n" + lines('"@",', wrapped(hexes(f), 16, '"\n"')) + "};"
    ),
    "words.dat": lambda f: "unsigned T[6*4] = {\n" + wrapped([flat(words(f, 32))], 60, "\n")[0] + "\n};\n",
    "short_words.h": lambda f: "unsigned T[][4] = {\n" + lines("{@},", words(f, 32, "{:#x}UL")) + "};\n",
    "bytes.h": lambda f: "uint8_t T[][4] = {\n" + lines("{@},", words(f, 8, "{}")) + "};\n",
    "structs.c": lambda f: "struct code T[] = {\n" + lines('{$, "@"},', hexes(f)) + "};\n",
    "rom.v": lambda f: (
        "module rom;\nreg [127:0] c [0:5];\ninitial begin\n"
        + lines(f"c[$] = {f.shape[1]}'h@;", [f"{int(code, 2):x}" for code in binary(f)])
        + "end\nendmodule\n"
    ),
    "case.v": lambda f: "case (prn)\n" + lines(f"4'd$: c <= {f.shape[1]}'b@;", binary(f)) + "default: c <= 9'h0;\n",
    "transposed.m": lambda f: "c = [" + lines("@;", f.T, " ") + "]';\nplot(c(1,:), [1 2]);\n",
    "closed_by_commas.txt": lambda f: lines('"@",', wrapped(hexes(f), 16, '"\n"')),
    "list.sv": lambda f: "localparam [9:0] C [6] = '{" + ", ".join(f"{len(c)}'b{c}" for c in binary(f)) + "};\n",
    "one_row.txt": lambda f: "".join(binary(f)),
    "one_row.hex": lambda f: "".join(hexes(f, 8)),
    "one_row.csv": lambda f: lines("@", [f.ravel()], ","),
    "one_column.dat": lambda f: lines("@", logic(f).reshape(-1, 1)),
    "pandas_column.csv": lambda f: pd.DataFrame(logic(f).ravel()).to_csv(index=False),
    "pandas_series.csv": lambda f: pd.Series(f.ravel()).to_csv(),
    "pandas_columns.csv": lambda f: pd.DataFrame(logic(f).T).to_csv(index=False),
    "pandas_signs.csv": lambda f: pd.DataFrame(f.T).to_csv(index=False),
    "pandas_hex.csv": lambda f: pd.DataFrame({"hex": hexes(f), "delay": 17}).to_csv(),
    "wrapped_chips.txt": lambda f: lines("PRN $\n@", wrapped(f, 60, "\n")),
    "signs.bin": lambda f: f.tobytes(),
    "levels.bin": lambda f: (f < 0).tobytes(),
    "flat.npy": lambda f: saved(np.save, f.ravel()),
    "flat.mat": lambda f: saved(savemat, {"chips": f.ravel()}),
    "archive.npz": lambda f: saved(np.savez_compressed, codes=f, prn=np.arange(len(f)) + 5, rate=1e6),
    "octal.txt": lambda f: lines("$ @", [f"{int(code, 2):0{-(-len(code) // 3)}o}" for code in binary(f)]),
}


def written(folder, name, content):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


@pytest.mark.parametrize("name", FORMS)
@pytest.mark.parametrize("length", [128, 127])
def test_each_form_is_read_given_its_length(tmp_path, name, length):
    family = generate("random", length, 6, seed=4)
    assert np.array_equal(load_family(written(tmp_path, name, FORMS[name](family)), length), family)


@pytest.mark.parametrize("name", FORMS)
@given(size=st.integers(1, 9), length=st.integers(24, 150), seed=st.integers(0, 999), told=st.booleans())
def test_each_form_gives_the_family_or_a_refusal(tmp_path_factory, name, size, length, seed, told):
    family = generate("random", length, size, seed)
    path = written(tmp_path_factory.getbasetemp(), name, FORMS[name](family))
    with suppress(InputError):
        found = load_family(path, length if told else None)
        # With no length, nothing in the file says where codes that stand end to end are cut.
        assert np.array_equal(found, family) or (not told and np.array_equal(found, family.reshape(1, -1)))


FAMILY, OTHER = generate("random", 128, 6, seed=1), generate("random", 128, 6, seed=2)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.h", lambda **tables: "".join(FORMS["strings.h"](f).replace(" C[", f" {n}[") for n, f in tables.items())),
        ("a.dat", lambda **tables: "".join(FORMS["words.dat"](f).replace(" T[", f" {n}[") for n, f in tables.items())),
        ("a.json", lambda **tables: json.dumps({n: dict(enumerate(hexes(f))) for n, f in tables.items()})),
        ("a.csv", lambda **tables: pd.DataFrame({n: hexes(f) for n, f in tables.items()}).to_csv()),
        ("a.npz", lambda **tables: saved(np.savez, **tables)),
    ],
)
def test_several_tables_are_listed_and_one_is_picked(tmp_path, name, write):
    path = written(tmp_path, name, write(table1=FAMILY, table2=OTHER))
    with pytest.raises(InputError, match=r"variable.*table1.*table2"):
        load_family(path, 128)
    assert np.array_equal(load_family(path, 128, variable="table2"), OTHER)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (pd.DataFrame(logic(FAMILY[:1]).T).to_csv(index=False), "pandas"),
        (pd.DataFrame(FAMILY.T, columns=[*"abcdef"]).assign(f="").to_csv(index=False), "line 2, column 6"),
        (pd.DataFrame(FAMILY.T).add_prefix("PRN").assign(PRN5="").to_csv(), "line 2, column 7"),
        (lines("[@", FAMILY), "never closed"),
        (lines("<@>", FAMILY), "line 1, column 1"),
        (np.array2string(FAMILY, threshold=9), "'...'"),
        (lines("[@]", FAMILY).replace(", 1,", ", ,", 1), "line 1"),
        (lines("@ 17", hexes(FAMILY)), "column"),
        ("prn,hex\n1,to come\n" + lines("$,@", hexes(FAMILY)), "line 2"),
        (f"{FAMILY.tolist()}\n{OTHER.tolist()}", "more than one table"),
        (lines("[@]", FAMILY) + "Data\n" + lines("[@]", OTHER), "more than one table"),
        (lines("PRN $: @", hexes(FAMILY)) + lines("PRN $: @", hexes(OTHER)), "'PRN 1' labels more"),
        ("1440\n1620\n1710\n", "digits=octal"),
        (FAMILY.astype(np.int8).clip(0).astype("<i4").tobytes(), "wider"),
    ],
)
def test_a_second_reading_is_never_guessed_away(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        load_family(written(tmp_path, "a.csv", text))


def test_octal_as_the_gps_specification_prints_it(tmp_path):
    path = written(tmp_path, "a.txt", "PRN  First 10 chips\n1 1440\n2 1620\n3 1710\n4 1744\n5 1133\n")
    assert np.array_equal(load_family(f"{path}:digits=octal", 10), generate("gps-l1ca")[:5, :10])


def test_hex_takes_its_length_from_the_other_family(tmp_path):
    family = generate("random", 1023, 20)
    path = written(tmp_path, "a.txt", lines("@", hexes(family)))
    assert np.array_equal(load_labelled([path, "gps-l1ca"])[0].chips, family)
    assert np.array_equal(load_family(f"gps-l1ca+{path}")[32:], family)
    for others in (["weil:length=1031,size=2"], ["gps-l1ca", "random:length=1024,size=2"]):
        with pytest.raises(InputError, match="from 1023 to 1024"):
            load_labelled([path, *others])


@pytest.mark.parametrize(
    ("suffix", "damage"),
    [
        *((suffix, lambda old: old[: old.rindex(b"\n", 0, -1) + 1]) for suffix in (".txt", ".bits")),
        *((suffix, lambda old: old + old.splitlines()[-1][::-1]) for suffix in (".txt", ".bits")),
        (".bits", lambda old: old.replace(b"0\n", b"\n").replace(b"1\n", b"\n")),
        (".csv", lambda old: old.replace(b",-1\n", b"\n").replace(b",1\n", b"\n")),
        (".h", lambda old: old[: old.index(b"{ /* PRN 6")] + old[old.index(b"};") :]),
        (".h", lambda old: old.replace(b"LENGTH 128", b"LENGTH 64")),
        (".npy", lambda old: old.replace(b"(6, 128)", b"(5, 128)")),
    ],
)
def test_a_file_that_disagrees_with_its_own_header_is_refused(tmp_path, suffix, damage):
    write_family(FAMILY, path := tmp_path / f"a{suffix}")
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError):
        load_family(path)


FUZZ_ROUNDS = 15


def mutated(content, random):
    content = bytearray(content)
    for _ in range(random.integers(1, 4)):
        start = random.integers(len(content) + 1) if random.random() < 0.7 else random.integers(30)
        pieces = [*(mark.encode() for mark in "\n,;\"'[]{}()=:#-. 0x9²"), b"", b"", b"1e999", b"PRN 1", random.bytes(2)]
        content[start : start + random.choice([0, 1, 1, 9, 10**6])] = pieces[random.integers(len(pieces))]
    return bytes(content)


@pytest.mark.parametrize("name", [n for n in [*FORMS, *(f"own{suffix}" for suffix in EXTENSIONS)] if ".mat" not in n])
def test_damaged_files_give_a_result_or_an_input_error(tmp_path, caplog, name):
    caplog.set_level(logging.ERROR)
    family, random = generate("random", 32, 3), np.random.default_rng(list(name.encode()))
    path = written(tmp_path, name, FORMS[name](family)) if name in FORMS else tmp_path / name
    if name not in FORMS:
        write_family(family, path)
    original = path.read_bytes()
    for _ in range(FUZZ_ROUNDS):
        path.write_bytes(mutated(original, random))
        for length in (None, 32):
            with suppress(InputError):
                assert set(np.unique(load_family(path, length))) <= {1, -1}
        with suppress(InputError):
            assert read_stream(path).bits.max() <= 1
        with suppress(InputError):
            assert np.isfinite(read_recording(path, "csv", 0, 99).samples).all()
